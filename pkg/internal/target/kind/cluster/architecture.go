package cluster

import (
	"context"
	"fmt"
	"strings"
)

// Architecture returns that of the engine's machine, which need not be ours, as images name it.
func (e *Engine) Architecture(ctx context.Context) (string, error) {
	format := "{{.Architecture}}"
	if e.program == "podman" {
		format = "{{.Host.Arch}}"
	}
	out, err := e.run(ctx, "info", "--format", format)
	if err != nil {
		return "", fmt.Errorf("asking %s for its architecture: %w", e.program, err)
	}
	// Docker and nerdctl use the kernel's names.
	return strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(strings.TrimSpace(out)), nil
}
