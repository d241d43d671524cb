// Package cluster makes, finds and removes kind clusters.
package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	kind "sigs.k8s.io/kind/pkg/cluster"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const (
	providerVariable = "KIND_EXPERIMENTAL_PROVIDER"
	commandTimeout   = 2 * time.Minute
	connectTimeout   = 30 * time.Second
)

// ErrNoEngine means that no container engine is installed.
var ErrNoEngine = errors.New("no container engine found: install Docker, Podman or nerdctl, and put it on PATH")

// Engine is a container engine that answers.
type Engine struct {
	program string
	debug   func(string)
	// cgroupV1 is set when the engine's host has no cgroup v2.
	cgroupV1 bool
}

// Connect returns the engine that KIND_EXPERIMENTAL_PROVIDER names, or else the first that
// is installed, in kind's order. debug, which may be nil, receives kind's log.
func Connect(ctx context.Context, debug func(string)) (*Engine, error) {
	program, err := findProgram(ctx)
	if err != nil {
		return nil, err
	}
	e := &Engine{program: program, debug: debug}
	format := "{{.CgroupVersion}}"
	if program == "podman" {
		format = "{{.Host.CgroupsVersion}}"
	}
	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	out, err := e.run(limited, "info", "--format", format)
	version := strings.TrimPrefix(strings.TrimSpace(out), "v")
	if err == nil && version == "" {
		// Some releases of Docker exit with 0 from a formatted info that reached no daemon.
		_, err = e.run(limited, "ps", "--quiet")
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("%s did not answer within %s: restart it and try again", program, connectTimeout)
	case err != nil && strings.Contains(strings.ToLower(err.Error()), "permission denied"):
		return nil, fmt.Errorf("you are not permitted to use %s: "+
			"join the group that owns its socket and log in again, or run it rootless\n\n%w", program, err)
	case err != nil:
		return nil, fmt.Errorf("%s is installed but not running: start it and try again, "+
			"or choose another engine with %s\n\n%w", program, providerVariable, err)
	}
	e.cgroupV1 = version == "1"
	return e, nil
}

func findProgram(ctx context.Context) (string, error) {
	known := []string{"docker", "nerdctl", "finch", "podman", "nerdctl.lima"}
	if chosen := os.Getenv(providerVariable); chosen != "" {
		if !slices.Contains(known, chosen) {
			return "", problem.New("%s=%s names no container engine%s: use one of %s",
				providerVariable, chosen, problem.Suggest(chosen, known), strings.Join(known, ", "))
		}
		if _, err := exec.LookPath(chosen); err != nil {
			return "", fmt.Errorf(
				"%s names %s, which is not installed: put it on PATH, or unset the variable", providerVariable, chosen)
		}
		return chosen, nil
	}
	for _, program := range known {
		// A docker that is Podman under another name says so here, and is passed over.
		out, err := (&Engine{program: program}).run(ctx, "-v")
		if err == nil && strings.HasPrefix(strings.ToLower(out), strings.TrimSuffix(program, ".lima")) {
			return program, nil
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", ErrNoEngine
}

func (e *Engine) run(ctx context.Context, args ...string) (string, error) {
	return e.runWithInput(ctx, nil, args...)
}

func (e *Engine) runWithInput(ctx context.Context, input []byte, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var out strings.Builder
	if err := e.execute(ctx, bytes.NewReader(input), &out, time.Second, args); err != nil {
		return "", err
	}
	return out.String(), nil
}

// stream runs one of the engine's commands between a reader and a writer, each of which may be nil.
func (e *Engine) stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return e.execute(ctx, in, out, 5*time.Second, args)
}

// execute waits no longer than drain for the output of a command that has ended, which its children may hold open.
func (e *Engine) execute(ctx context.Context, in io.Reader, out io.Writer, drain time.Duration, args []string) error {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, e.program, args...)
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = in, out, &stderr, drain
	switch err := command.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s %s: %w", e.program, args[0], ctx.Err())
	default:
		return fmt.Errorf("%s %s: %w%s", e.program, args[0], err, excerpt(stderr.String()))
	}
}

// withKind runs one of kind's calls. They take no context, so one that is cancelled is left to run on, unheard.
func (e *Engine) withKind(ctx context.Context, status func(string), call func(*kind.Provider) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var engine kind.ProviderOption
	switch e.program {
	case "docker":
		engine = kind.ProviderWithDocker()
	case "podman":
		engine = kind.ProviderWithPodman()
	default:
		engine = kind.ProviderWithNerdctl(e.program)
	}
	log := &logger{debug: e.debug, status: status}
	defer log.mute()
	done := make(chan error, 1)
	go func() { done <- call(kind.NewProvider(engine, kind.ProviderWithLogger(log))) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return withOutput(err)
	}
}

// pause waits before something that cannot be watched is tried again.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(250 * time.Millisecond):
		return nil
	}
}
