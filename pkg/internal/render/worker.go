package render

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
)

// worker is a process of this executable that runs Helm, kustomize and ApplicationSets' templates, within limits.
type worker struct {
	command *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
	stderr  strings.Builder
	// temp is its temporary directory. It is removed from here, since a killed worker cannot.
	temp    string
	stopped bool
}

func startWorker() (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{command: exec.Command(self, workerArgument)}
	if w.temp, err = filepath.Abs(filepath.Join(os.TempDir(), "idpbuilder-render-"+rand.Text())); err != nil {
		return nil, err
	}
	w.command.Env = append(os.Environ(), "TMPDIR="+w.temp, "TMP="+w.temp)
	w.command.Stderr = &w.stderr
	stdin, err := w.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := w.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.encoder, w.decoder = gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return w, w.command.Start()
}

// exchange sends a message, hands over what the worker wants of the trees, and returns its next other reply.
// After an error the worker has stopped.
func (w *worker) exchange(
	ctx context.Context, message any, trees map[string]*memory, subject string,
) (answer reply, err error) {
	watching, done := context.WithCancel(ctx)
	defer done()
	verdict := make(chan string, 1)
	go func() {
		passed := limit.Watch(watching, w.command.Process.Pid)
		if passed != "" || ctx.Err() != nil {
			w.kill()
		}
		verdict <- passed
	}()
	for {
		answer = reply{}
		if err = w.encoder.Encode(message); err == nil {
			err = w.decoder.Decode(&answer)
		}
		if err != nil || answer.Want == nil {
			break
		}
		message = answer.Want.from(trees[answer.Want.TreeID])
	}
	done()
	passed := <-verdict
	if err == nil && passed == "" && ctx.Err() == nil {
		return answer, nil
	}
	ending := w.stop()
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	if passed := cmp.Or(passed, limit.Crashed(w.stderr.String())); passed != "" {
		return answer, overLimit(subject, passed)
	}
	// It has crashed, or the system has killed it for its memory.
	crash := regexp.MustCompile(`(?m)^(panic|fatal error): .*`).FindString(w.stderr.String())
	cause := strings.TrimSpace(fmt.Sprint(ending, " ", crash))
	return answer, limitFault("the process that renders %s has ended: %s", subject, cause)
}

// kill ends a worker that is busy, and the Helm that it may be running.
func (w *worker) kill() {
	limit.KillChildren(w.command.Process.Pid)
	_ = w.command.Process.Kill() // It may have ended already.
}

// stop ends the worker, and returns how it ended.
func (w *worker) stop() error {
	_ = w.command.Process.Kill() // It may have ended already.
	ending := w.command.Wait()
	w.stopped = true
	_ = os.RemoveAll(w.temp)
	return ending
}
