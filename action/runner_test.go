package action

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/cli"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") { // The release is this executable.
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// release returns an archive whose idpbuilder is the real one, with no container engine in reach.
func release(t *testing.T) []byte {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	program := fmt.Sprintf("#!/bin/sh\nPATH=/nowhere exec '%s' \"$@\"\n", self)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	must(t, files.WriteHeader(&tar.Header{Name: "idpbuilder", Mode: 0o755, Size: int64(len(program))}))
	_, err = files.Write([]byte(program))
	must(t, cmp.Or(err, files.Close(), zipped.Close()))
	return archive.Bytes()
}

// runner stands for GitHub's. It runs the steps of action.yml, with the environment that the file gives them.
type runner struct {
	temp, workspace string
	// context has the values of the expressions, and env the runner's own variables.
	context, env map[string]string
	steps        []step
}

type step struct {
	ID, Name, Run string
	Directory     string `yaml:"working-directory"`
	Env           map[string]string
}

func newRunner(t *testing.T, server *forge) *runner {
	t.Helper()
	for _, program := range []string{"bash", "curl", "git", "jq"} {
		if _, err := exec.LookPath(program); err != nil || runtime.GOOS == "windows" {
			t.Skipf("the action needs a Unix system with %s", program)
		}
	}
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []step }
	}
	must(t, yaml.Unmarshal([]byte(read(t, "action.yml")), &action))
	for _, script := range []string{"install.sh", "check.sh", "comment.sh"} {
		read(t, script) // go test reuses a result until a file that this process has read changes.
	}
	here, err := os.Getwd()
	must(t, err)
	r := &runner{temp: t.TempDir(), workspace: filepath.Join(t.TempDir(), "a checkout"), steps: action.Runs.Steps}
	must(t, os.Mkdir(r.workspace, 0o777))
	r.context = map[string]string{
		"github.event.pull_request.number": "7", "github.event.pull_request.head.sha || github.sha": "c0ffee",
	}
	for name, input := range action.Inputs {
		r.context["inputs."+name] = input.Default
	}
	r.context["inputs.releases-url"], r.context["inputs.token"] = server.URL+"/releases", workflowToken
	r.env = map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "RUNNER_TEMP": r.temp, "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64",
		"GITHUB_ACTION_PATH": here, "GITHUB_API_URL": server.URL, "GITHUB_SERVER_URL": server.URL,
		"GITHUB_REPOSITORY": "org/platform", "GITHUB_RUN_ID": "1", "GITHUB_BASE_REF": "main",
	}
	return r
}

// run runs the step whose name starts with a word, expects an exit code, and returns its log.
func (r *runner) run(t *testing.T, word string, code int) string {
	t.Helper()
	evaluate := func(text string) string {
		return regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(text, func(expression string) string {
			value, known := r.context[expression[4:len(expression)-3]]
			if !known {
				t.Fatalf("%s has no value", expression)
			}
			return value
		})
	}
	var chosen step
	for _, step := range r.steps {
		if strings.HasPrefix(step.Name, word) {
			chosen = step
		}
	}
	var env []string
	for name, value := range chosen.Env {
		env = append(env, name+"="+evaluate(value))
	}
	for _, name := range []string{"GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"} {
		r.env[name] = filepath.Join(r.temp, name)
		must(t, os.WriteFile(r.env[name], nil, 0o666))
	}
	log := r.shell(t, evaluate(chosen.Directory), chosen.Run, code, env...)
	for dir := range strings.Lines(read(t, r.env["GITHUB_PATH"])) {
		r.env["PATH"] = strings.TrimSpace(dir) + ":" + r.env["PATH"]
	}
	for line := range strings.Lines(read(t, r.env["GITHUB_OUTPUT"])) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		r.context["steps."+chosen.ID+".outputs."+name] = value
	}
	return log
}

func (r *runner) shell(t *testing.T, dir, script string, code int, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
	command.Dir, command.Env = filepath.Join(r.workspace, dir), env
	for name, value := range r.env {
		command.Env = append(command.Env, name+"="+value)
	}
	log, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v, want the exit code %d:\n%s", script, err, code, log)
	}
	return string(log)
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}
