package cluster

import (
	"context"
	"fmt"
	"strings"
)

// Host is the machine that runs the containers, which on macOS and Windows is a virtual one.
type Host struct {
	Program  string
	CgroupV1 bool
	// Memory is in bytes.
	Memory int64
	// Storage is the directory that holds images and volumes there.
	Storage string
}

// Host asks the engine about its machine.
func (e *Engine) Host(ctx context.Context) (Host, error) {
	host := Host{Program: e.program, CgroupV1: e.cgroupV1}
	format := "{{.MemTotal}} {{.DockerRootDir}}"
	if e.program == "podman" {
		format = "{{.Host.MemTotal}} {{.Store.GraphRoot}}"
	} else if e.program != "docker" { // nerdctl does not say where it stores things
		format = "{{.MemTotal}}"
	}
	out, err := e.run(ctx, "info", "--format", format)
	if err != nil {
		return host, err
	}
	memory, storage, _ := strings.Cut(strings.TrimSpace(out), " ")
	host.Storage = storage
	if _, err := fmt.Sscan(memory, &host.Memory); err != nil {
		return host, fmt.Errorf("reading the memory from %s info: %w", e.program, err)
	}
	return host, nil
}
