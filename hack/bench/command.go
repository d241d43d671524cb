//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const commandTimeout = 15 * time.Minute

func (b *bench) kubeconfig() string { return filepath.Join(b.dir, "kubeconfig") }

// command keeps a program away from the user's own kubeconfig, image cache and Git settings.
func (b *bench) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env = append(os.Environ(),
		"KUBECONFIG="+b.kubeconfig(),
		"IDPBUILDER_IMAGE_CACHE="+filepath.Join(b.dir, "images"),
		"GIT_CONFIG_GLOBAL="+filepath.Join(b.dir, "gitconfig"),
		"GIT_SSL_CAINFO="+filepath.Join(b.dir, "ca.crt"),
		"GIT_TERMINAL_PROMPT=0",
	)
	// An interrupt, unlike the default kill, lets idpbuilder give up its Lease.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	return command
}

// output runs a program, and returns its standard output.
func (b *bench) output(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stderr bytes.Buffer
	command := b.command(ctx, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	b.noteMemory(command)
	return out, nil
}

// runAll runs programs one after the other, until one fails.
func (b *bench) runAll(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := b.output(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// noteMemory keeps the largest resident size of any idpbuilder that has ended.
func (b *bench) noteMemory(command *exec.Cmd) {
	usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage)
	if !ok || command.Args[0] != b.binary {
		return
	}
	size := float64(usage.Maxrss)
	if runtime.GOOS != "darwin" { // which alone counts bytes
		size *= 1024
	}
	b.peakBytes = max(b.peakBytes, size)
}

// write puts files in the benchmark's directory.
func (b *bench) write(files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(b.dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
