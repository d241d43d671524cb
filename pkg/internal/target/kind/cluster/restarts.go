package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// firstStart is longer than an engine takes from making a container to starting it.
	firstStart = 15 * time.Second
	// recovery is longer than Kubernetes and Argo CD take to correct their statuses after a node's start.
	recovery = 5 * time.Minute
	// shutdown is longer than an engine waits for a node to stop before it kills it.
	shutdown = 30 * time.Second
)

// Boots has the present start of each running container of a cluster, by name.
type Boots map[string]boot

// boot holds the engine's own text of each time, so that two readings compare equal.
type boot struct {
	created, started string
	// restored says that the node's state is from a snapshot, and so older than any of its starts.
	restored bool
}

func bootsOf(nodes []container) Boots {
	boots := Boots{}
	for _, node := range nodes {
		if node.State.Status == "running" {
			boots[node.Name] = boot{created: node.Created, started: node.State.StartedAt}
		}
	}
	return boots
}

// Restarts returns the start of each node that has lately been restarted, by anyone.
func (b Boots) Restarts(now time.Time) map[string]time.Time {
	found := map[string]time.Time{}
	for name, boot := range b {
		// A time that an engine leaves out is the zero time.
		created, _ := time.Parse(time.RFC3339, boot.created)
		started, _ := time.Parse(time.RFC3339, boot.started)
		if (boot.restored || started.Sub(created) > firstStart) && now.Sub(started) < recovery {
			found[name] = started
		}
	}
	return found
}

func (b Boots) markRestored() {
	for name, one := range b {
		one.restored = true
		b[name] = one
	}
}

func (b Boots) names() []string { return slices.Sorted(maps.Keys(b)) }

// Boots returns those of the named cluster.
func (e *Engine) Boots(ctx context.Context, name string) (Boots, error) {
	nodes, err := e.containers(ctx, name)
	return bootsOf(nodes), err
}

// Rebooted returns a node that is no longer in its boot, or nothing. A node that is gone is an error.
func (e *Engine) Rebooted(ctx context.Context, boots Boots) (string, error) {
	nodes, err := e.describe(ctx, boots.names())
	if err != nil {
		return "", err
	}
	now := bootsOf(nodes)
	for _, name := range boots.names() {
		if now[name].created != boots[name].created || now[name].started != boots[name].started {
			return name, nil
		}
	}
	return "", nil
}

// AwaitReboot returns a node as soon as it has stopped, or nothing when the context ends.
func (e *Engine) AwaitReboot(ctx context.Context, boots Boots) string {
	for ctx.Err() == nil {
		// An error may be the engine's own restart, which the nodes do not survive. The next round tells.
		if node, _ := e.Rebooted(ctx, boots); node != "" {
			return node
		}
		if !e.awaitStop(ctx, boots) {
			_ = pause(ctx) // which the loop's condition sees
		}
	}
	return ""
}

// awaitStop reports whether the engine has told of a container that stopped.
func (e *Engine) awaitStop(ctx context.Context, boots Boots) bool {
	ctx, cancel := context.WithCancel(ctx)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer cancel()
	// Given several containers, the engine would wait for each in turn.
	ended := make(chan error, len(boots))
	for name := range boots {
		waiting.Go(func() { ended <- e.stream(ctx, nil, nil, "wait", name) })
	}
	select {
	case err := <-ended:
		return err == nil
	case <-ctx.Done():
		return false
	}
}

// RebootedOrStopping returns a node that has stopped, or nothing. A node's services end up to seconds before its
// container does, and a run may fail in between. So it waits for a node that is shutting down.
func (e *Engine) RebootedOrStopping(ctx context.Context, boots Boots) string {
	stopping := slices.ContainsFunc(boots.names(), func(node string) bool {
		// The exit code is not zero for a system in which some unit has failed. The load balancer has no systemd.
		state, err := e.run(ctx, "exec", node, "sh", "-c",
			"if [ -d /kind ]; then systemctl is-system-running; else echo running; fi || true")
		up := []string{"initializing", "starting", "running", "degraded"}
		return err != nil || !slices.Contains(up, strings.TrimSpace(state))
	})
	if node, err := e.Rebooted(ctx, boots); node != "" || err == nil && !stopping {
		return node
	}
	ctx, cancel := context.WithTimeout(ctx, shutdown)
	defer cancel()
	return e.AwaitReboot(ctx, boots)
}
