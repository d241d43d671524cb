// Package environment is an open platform: its client, its watches, the way to its Gitea, and what is known
// to be current in it. A run opens one, and `dev` keeps it from one pass to the next.
package environment

import (
	"context"
	"crypto/sha256"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Environment serves one run at a time. Its zero value has no cluster yet.
type Environment struct {
	// Target is the cluster that the runs name, and Name how they name it.
	Target target.Target
	Name   string

	// The rest is set by Attach.
	Client  *kube.Client
	Cluster *observe.Observer
	Gitea   *Gitea
	Current Current
	stop    context.CancelFunc
}

// Current is what this process has applied and seen to work, and so need not apply again.
type Current struct {
	// Core is a digest of the core's objects.
	Core [sha256.Size]byte
	// Specs has the spec of each package whose Secrets and accounts have been made.
	Specs map[string]any
	// Directories has a digest of what the last pass had for each directory's repository.
	Directories map[string][sha256.Size]byte
	// Warnings have been given, and are still true.
	Warnings []string
}

// Attach starts to watch the cluster, unless it is doing so through that client. The context bounds only the start.
// A target gives another client when a node has restarted, and nothing is then known to be current.
func (e *Environment) Attach(ctx context.Context, client *kube.Client) error {
	if e.Client == client {
		return nil
	}
	e.Close()
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	cluster, err := observe.Start(ctx, life, client)
	if err != nil {
		stop()
		return err
	}
	e.Client, e.Cluster, e.Gitea, e.stop = client, cluster, newGitea(client), stop
	return nil
}

// Close ends the watches and the tunnel.
func (e *Environment) Close() {
	if e.Client != nil {
		e.stop()
		e.Gitea.close()
	}
	*e = Environment{Target: e.Target, Name: e.Name}
}
