package cluster

import (
	"context"
	"time"
)

const (
	// firstStart is longer than an engine takes from making a container to starting it.
	firstStart = 15 * time.Second
	// recovery is longer than Kubernetes and Argo CD take to correct their statuses after a node's start.
	recovery = 5 * time.Minute
)

// InspectRestarts is Inspect, and also gives the start of each node that has lately been restarted, by anyone.
// A node that is stopped counts as starting now.
func (e *Engine) InspectRestarts(ctx context.Context, name string) (State, map[string]time.Time, error) {
	state, nodes, _, err := e.inspect(ctx, name)
	return state, restarts(nodes, time.Now()), err
}

func restarts(nodes []container, now time.Time) map[string]time.Time {
	found := map[string]time.Time{}
	for _, node := range nodes {
		// A time that an engine leaves out is the zero time.
		created, _ := time.Parse(time.RFC3339, node.Created)
		started, _ := time.Parse(time.RFC3339, node.State.StartedAt)
		if node.State.Status != "running" && node.State.Status != "paused" {
			found[node.Name] = now
		} else if started.Sub(created) > firstStart && now.Sub(started) < recovery {
			found[node.Name] = started
		}
	}
	return found
}
