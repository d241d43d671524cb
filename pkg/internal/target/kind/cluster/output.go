package cluster

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	kindexec "sigs.k8s.io/kind/pkg/exec"
	"sigs.k8s.io/kind/pkg/log"
)

const excerptLines = 12

// logger passes kind's log to debug, and the steps that it announces to status.
type logger struct {
	mutex         sync.Mutex
	debug, status func(string)
}

func (l *logger) mute() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.debug, l.status = nil, nil
}

func (l *logger) Info(message string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	message = strings.TrimSpace(message)
	if l.debug != nil {
		l.debug(message)
	}
	if step, ok := strings.CutPrefix(message, "• "); ok && l.status != nil {
		l.status(strings.TrimRightFunc(step, func(r rune) bool { return r > unicode.MaxASCII || r == ' ' || r == '.' }))
	}
}

func (l *logger) Infof(format string, args ...any)  { l.Info(fmt.Sprintf(format, args...)) }
func (l *logger) Warn(message string)               { l.Info(message) }
func (l *logger) Warnf(format string, args ...any)  { l.Infof(format, args...) }
func (l *logger) Error(message string)              { l.Info(message) }
func (l *logger) Errorf(format string, args ...any) { l.Infof(format, args...) }
func (l *logger) Enabled() bool                     { return true }

// V drops kind's deeper levels, which hold the cluster's bootstrap token.
func (l *logger) V(level log.Level) log.InfoLogger {
	if level > 1 {
		return log.NoopInfoLogger{}
	}
	return l
}

// withOutput replaces the long command line in one of kind's errors by the end of what the command wrote.
func withOutput(err error) error {
	failed := kindexec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	message := strings.Replace(err.Error(), failed.Error(), fmt.Sprintf("%s: %v", failed.Command[0], failed.Inner), 1)
	return fmt.Errorf("%s%s", message, excerpt(string(failed.Output)))
}

// excerpt returns the last lines of a command's output, indented, without kubeadm's trace log and stack.
func excerpt(output string) string {
	noise := regexp.MustCompile(`^(\s*$|I\d{4} |(k8s\.io|github\.com)/\S+$|(runtime|main)\.\w+$|\s+\S+\.(go|s):\d+)`)
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); !noise.MatchString(line) {
			lines = append(lines, "\n  "+line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-excerptLines):], "")
}
