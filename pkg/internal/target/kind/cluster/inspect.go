package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const clusterLabel = "io.x-k8s.kind.cluster"

// State says what stands under a cluster's name.
type State int

// The states.
const (
	Absent State = iota
	// Foreign is a kind cluster that something else made.
	Foreign
	// HalfBuilt is a cluster of ours whose creation or deletion was cut short.
	HalfBuilt
	// Stopped is a cluster of ours with a node that is not running.
	Stopped
	Running
)

func (s State) String() string {
	return [...]string{"absent", "foreign", "half-built", "stopped", "running"}[s]
}

// container is the part of an engine's inspect output that Docker, Podman and nerdctl share.
type container struct {
	Name       string
	Created    string
	State      struct{ Status, StartedAt string }
	Config     struct{ Labels map[string]string }
	Mounts     []struct{ Destination string }
	HostConfig struct {
		PortBindings map[string][]struct{ HostPort string }
	}
	NetworkSettings struct {
		Ports    map[string][]struct{ HostIP, HostPort string }
		Networks map[string]struct {
			IPAddress, GlobalIPv6Address     string
			IPPrefixLen, GlobalIPv6PrefixLen int
		}
	}
}

func (c container) ours() bool {
	return slices.ContainsFunc(c.Mounts, func(m struct{ Destination string }) bool { return m.Destination == ownerMount })
}

func (c container) isWorker() bool { return c.Config.Labels["io.x-k8s.kind.role"] == "worker" }

func (c container) isUp() bool { return c.State.Status == "running" || c.State.Status == "paused" }

func (c container) cluster() string { return c.Config.Labels[clusterLabel] }

func controlPlane(name string) string { return name + "-control-plane" }

// containers returns the containers of the named cluster, or of every kind cluster when the name is empty.
func (e *Engine) containers(ctx context.Context, name string) ([]container, error) {
	filter := "label=" + clusterLabel
	if name != "" {
		filter += "=" + name
	}
	// A container may be listed while it is still being made or removed, and then cannot be inspected.
	return retry(ctx, func() ([]container, error) {
		out, err := e.run(ctx, "ps", "--all", "--quiet", "--filter", filter)
		if err != nil {
			return nil, err
		}
		return e.describe(ctx, strings.Fields(out))
	})
}

// describe returns the containers with some names or IDs. One that is gone is an error.
func (e *Engine) describe(ctx context.Context, names []string) (found []container, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := e.run(ctx, append([]string{"container", "inspect"}, names...)...)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(out), &found); err != nil {
		return nil, fmt.Errorf("reading the output of %s inspect: %w", e.program, err)
	}
	for i := range found {
		found[i].Name = strings.TrimPrefix(found[i].Name, "/")
	}
	return found, nil
}

// retry is for reading what the orphans of a killed run may be changing.
func retry[T any](ctx context.Context, read func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := read()
		if err == nil || attempt == 4 || errors.Is(err, context.DeadlineExceeded) || pause(ctx) != nil {
			return result, err
		}
	}
}

// Description is all that one inspection tells of a cluster.
type Description struct {
	State State
	Boots Boots
	// Platform and Node are what a finished cluster was made with.
	Platform settings.Platform
	Node     settings.Node
	// Snapshot is the ID of the one that it was last restored from.
	Snapshot string
	// Access is the administrator's, if it was to be had for nothing. Trusts is the digest of TrustRegistry's last work.
	Access *rest.Config
	Trusts string
}

// Inspect describes the named cluster. A mark that cannot be read is an error, never HalfBuilt.
func (e *Engine) Inspect(ctx context.Context, name string) (Description, error) {
	state, nodes, mark, err := e.inspect(ctx, name)
	found := Description{State: state, Boots: bootsOf(nodes)}
	if mark != nil {
		found.Platform, found.Node, found.Snapshot = mark.Platform, mark.Node, mark.Snapshot
		found.Access, found.Trusts = e.accessOf(name, nodes, mark.adminConf), mark.trusts
		if mark.Snapshot != "" {
			found.Boots.markRestored()
		}
	}
	return found, err
}

// inspect gives no mark for a cluster that is not finished, or whose mark cannot be read until it runs.
func (e *Engine) inspect(
	ctx context.Context, name string,
) (state State, nodes []container, mark *finished, err error) {
	state, err = retry(ctx, func() (State, error) {
		if nodes, err = e.containers(ctx, name); err != nil || len(nodes) == 0 {
			return Absent, err
		}
		if !slices.ContainsFunc(nodes, container.ours) {
			return Foreign, nil
		}
		if mark, err = e.readMark(ctx, name, nodes); errors.Is(err, errUnreadable) {
			return Stopped, nil // It may be half-built, but that verdict would have it deleted.
		} else if err != nil || mark == nil {
			return HalfBuilt, err
		}
		if slices.ContainsFunc(nodes, func(c container) bool { return c.State.Status != "running" }) {
			return Stopped, nil
		}
		return Running, nil
	})
	if err != nil {
		return Absent, nil, nil, fmt.Errorf("looking for cluster %s: %w", name, err)
	}
	return state, nodes, mark, nil
}

// runningCluster returns the nodes and the mark of a cluster of ours, or an error if it does not run.
func (e *Engine) runningCluster(ctx context.Context, name string) ([]Node, *finished, error) {
	state, containers, mark, err := e.inspect(ctx, name)
	if err == nil && state != Running {
		err = NotRunning(name, state)
	}
	return e.nodesAmong(containers), mark, err
}

// NotRunning is the error of a command that needs a running cluster.
func NotRunning(name string, state State) error {
	command := "create"
	if state == Stopped {
		command = "start"
	}
	return fmt.Errorf("the cluster %s is %s: `idpbuilder %s --name %[1]s` brings it up", name, state, command)
}

// List returns the names of our clusters, sorted.
func (e *Engine) List(ctx context.Context) ([]string, error) {
	nodes, err := e.containers(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("listing clusters: %w", err)
	}
	var names []string
	for _, node := range nodes {
		if node.ours() {
			names = append(names, node.cluster())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
