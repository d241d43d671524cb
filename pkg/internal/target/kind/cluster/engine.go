// Package cluster makes, finds and removes kind clusters.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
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
	programs, chosen, err := candidates()
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		e := &Engine{program: program, debug: debug}
		var asking errgroup.Group
		asking.Go(func() error { return e.ask(ctx) })
		isEngine := chosen || e.isItself(ctx)
		switch err := asking.Wait(); {
		case isEngine && err != nil:
			return nil, err
		case isEngine:
			return e, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), ErrNoEngine)
}

// candidates returns the programs that may be the engine, and whether the user has chosen the only one.
func candidates() (programs []string, chosen bool, _ error) {
	known, name := []string{"docker", "nerdctl", "finch", "podman", "nerdctl.lima"}, os.Getenv(providerVariable)
	if name == "" {
		return known, false, nil
	}
	if !slices.Contains(known, name) {
		return nil, true, problem.New("%s=%s names no container engine%s: use one of %s",
			providerVariable, name, problem.Suggest(name, known), strings.Join(known, ", "))
	}
	if _, err := exec.LookPath(name); err != nil {
		return nil, true, fmt.Errorf(
			"%s names %s, which is not installed: put it on PATH, or unset the variable", providerVariable, name)
	}
	return []string{name}, true, nil
}

// isItself is false for a program that is not installed, and for a docker that is Podman under another name.
func (e *Engine) isItself(ctx context.Context) bool {
	out, err := e.run(ctx, "-v")
	return err == nil && strings.HasPrefix(strings.ToLower(out), strings.TrimSuffix(e.program, ".lima"))
}

// ask returns why the engine does not answer, or else notes its version of cgroups.
func (e *Engine) ask(ctx context.Context) error {
	program, format := e.program, "{{.CgroupVersion}}"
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
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("%s did not answer within %s: restart it and try again", program, connectTimeout)
	case err != nil && strings.Contains(strings.ToLower(err.Error()), "permission denied"):
		return fmt.Errorf("you are not permitted to use %s: "+
			"join the group that owns its socket and log in again, or run it rootless\n\n%w", program, err)
	case err != nil:
		return fmt.Errorf("%s is installed but not running: start it and try again, "+
			"or choose another engine with %s\n\n%w", program, providerVariable, err)
	}
	e.cgroupV1 = version == "1"
	return nil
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
