package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	clusterLabel = "io.x-k8s.kind.cluster"
	// ownerMount marks a node as ours. kind cannot label a container, and a mount is there from its creation.
	ownerMount = "/idpbuilder-owned"
	// The finished mark is written last, in the first control-plane node.
	finishedDir  = "/kind"
	finishedFile = "idpbuilder.json"
)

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

// finished is the content of the finished mark.
type finished struct {
	Platform settings.Platform `json:"platform"`
	Node     settings.Node     `json:"node"`
	// IngressNode names the container that holds the ingress's ports.
	IngressNode string `json:"ingressNode"`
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
		Networks map[string]struct {
			IPAddress, GlobalIPv6Address     string
			IPPrefixLen, GlobalIPv6PrefixLen int
		}
	}
}

func (c container) ours() bool {
	return slices.ContainsFunc(c.Mounts, func(m struct{ Destination string }) bool { return m.Destination == ownerMount })
}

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
		ids := strings.Fields(out)
		if err != nil || len(ids) == 0 {
			return nil, err
		}
		if out, err = e.run(ctx, append([]string{"container", "inspect"}, ids...)...); err != nil {
			return nil, err
		}
		var found []container
		if err := json.Unmarshal([]byte(out), &found); err != nil {
			return nil, fmt.Errorf("reading the output of %s inspect: %w", e.program, err)
		}
		for i := range found {
			found[i].Name = strings.TrimPrefix(found[i].Name, "/")
		}
		return found, nil
	})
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

// Inspect returns the state of the named cluster. A mark that cannot be read is an error, never HalfBuilt.
func (e *Engine) Inspect(ctx context.Context, name string) (State, error) {
	state, _, _, err := e.inspect(ctx, name)
	return state, err
}

func (e *Engine) inspect(ctx context.Context, name string) (state State, nodes []container, mark *finished, err error) {
	state, err = retry(ctx, func() (State, error) {
		if nodes, err = e.containers(ctx, name); err != nil || len(nodes) == 0 {
			return Absent, err
		}
		if !slices.ContainsFunc(nodes, container.ours) {
			return Foreign, nil
		}
		if mark, err = e.readMark(ctx, name, nodes); err != nil || mark == nil {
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

// readMark returns the finished mark, or nil when it is certain that there is none.
func (e *Engine) readMark(ctx context.Context, name string, nodes []container) (*finished, error) {
	at := slices.IndexFunc(nodes, func(c container) bool { return c.Name == controlPlane(name) })
	if at < 0 {
		return nil, nil
	}
	var content string
	var err error
	switch node := nodes[at]; node.State.Status {
	case "removing", "dead":
		return nil, nil
	case "running":
		content, err = e.run(ctx, "exec", node.Name, "sh", "-c", `[ ! -e "$0" ] || cat "$0"`, finishedDir+"/"+finishedFile)
	default:
		content, err = e.copyMark(ctx, node.Name)
	}
	if err != nil || content == "" {
		return nil, err
	}
	mark := &finished{}
	if err := json.Unmarshal([]byte(content), mark); err != nil {
		return nil, fmt.Errorf("reading %s/%s in its node: %w", finishedDir, finishedFile, err)
	}
	return mark, nil
}

// copyMark reads the mark of a node that is not running. It copies the directory,
// which every node has, so that a missing file is not confused with a failed copy.
func (e *Engine) copyMark(ctx context.Context, node string) (string, error) {
	dir, err := os.MkdirTemp("", "idpbuilder-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if _, err := e.run(ctx, "cp", node+":"+finishedDir, filepath.Join(dir, "copy")); err != nil {
		return "", err
	}
	content, err := os.ReadFile(filepath.Join(dir, "copy", finishedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// finishedCluster returns the nodes and the mark of a cluster of ours that was made to the end.
func (e *Engine) finishedCluster(ctx context.Context, name string) ([]container, *finished, error) {
	state, nodes, mark, err := e.inspect(ctx, name)
	if err == nil && state != Running && state != Stopped {
		err = fmt.Errorf("cluster %s is %s: make it with create", name, state)
	}
	return nodes, mark, err
}

// Settings returns what the cluster was made with.
func (e *Engine) Settings(ctx context.Context, name string) (settings.Platform, settings.Node, error) {
	_, mark, err := e.finishedCluster(ctx, name)
	if err != nil {
		return settings.Platform{}, settings.Node{}, err
	}
	return mark.Platform, mark.Node, nil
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
