//go:build e2e

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// process is an idpbuilder that is still running.
type process struct {
	command *exec.Cmd
	lines   chan string
}

func (c *cluster) start(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{command: c.command(args...), lines: make(chan string, 10000)}
	stderr, err := p.command.StderrPipe()
	if err == nil {
		p.command.Stdout = p.command.Stderr
		err = p.command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.command.Process.Kill() })
	go func() {
		defer close(p.lines)
		for scanner := bufio.NewScanner(stderr); scanner.Scan(); {
			p.lines <- scanner.Text()
		}
	}()
	return p
}

// await reads both streams up to the next line that has the text, and returns what it read.
func (p *process) await(t *testing.T, text string) string {
	t.Helper()
	read, deadline := "", time.After(10*time.Minute)
	for {
		select {
		case line, open := <-p.lines:
			if read += line + "\n"; !open {
				t.Fatalf("it ended before printing %q:\n%s", text, read)
			} else if strings.Contains(line, text) {
				return read
			}
		case <-deadline:
			t.Fatalf("it did not print %q:\n%s", text, read)
		}
	}
}

// signal signals the process, and returns its exit code.
func (p *process) signal(t *testing.T, signal os.Signal) int {
	t.Helper()
	if err := p.command.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	return p.wait()
}

func (p *process) wait() int {
	_ = p.command.Wait() // the exit code says it all
	return p.command.ProcessState.ExitCode()
}
