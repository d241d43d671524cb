package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const startTimeout = 3 * time.Minute

//go:embed node.sh
var nodeScript string

// call runs one of the functions of node.sh.
func (n Node) call(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	command := []string{
		"exec", "-i", n.Name, "unshare", "--mount", "--propagation", "private", "bash", "-c", nodeScript, "node.sh",
	}
	return n.engine.stream(ctx, in, out, append(command, args...)...)
}

// Stop ends the pods in order, and then the nodes: the workers while the control plane still answers.
// A node that does not take part is stopped all the same.
func (e *Engine) Stop(ctx context.Context, name string) error {
	nodes, err := e.containers(ctx, name)
	if err != nil {
		return err
	}
	for _, workers := range []bool{true, false} {
		var group errgroup.Group
		for _, node := range nodes {
			if node.isWorker() == workers && node.isUp() {
				group.Go(func() error { return e.stopNode(ctx, node) })
			}
		}
		if err := group.Wait(); err != nil {
			return fmt.Errorf("stopping cluster %s: %w", name, err)
		}
	}
	return nil
}

func (e *Engine) stopNode(ctx context.Context, node container) error {
	if node.State.Status == "paused" {
		if _, err := e.run(ctx, "unpause", node.Name); err != nil {
			return err
		}
	}
	if node.ours() {
		orderly, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		// Its success may kill it before it can say so.
		if err := e.Node(node.Name).call(orderly, nil, nil, "stop"); err != nil && e.debug != nil {
			e.debug(fmt.Sprintf("stopping the pods of %s: %v", node.Name, err))
		}
	}
	_, err := e.run(ctx, "stop", node.Name)
	return err
}

// Start starts the nodes that are stopped or paused.
func (e *Engine) Start(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	nodes, err := e.containers(ctx, name)
	if err != nil {
		return err
	}
	// The engine hands out addresses in turn, so in this order the nodes are likeliest to get theirs again.
	slices.SortFunc(nodes, func(a, b container) int { return strings.Compare(a.Created, b.Created) })
	for _, node := range nodes {
		switch node.State.Status {
		case "running":
		case "paused":
			_, err = e.run(ctx, "unpause", node.Name)
		default:
			_, err = e.run(ctx, "start", node.Name)
		}
		if err != nil {
			return fmt.Errorf("starting cluster %s: %w%s", name, err, advice(err))
		}
	}
	return nil
}

// AwaitAPI waits until the API server is ready, and returns the administrator's access, which it reads if that is nil.
func (e *Engine) AwaitAPI(ctx context.Context, name string, config *rest.Config) (*rest.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	var cause error
	for began := time.Now(); ; {
		var err error
		// Reading it takes eight of the engine's processes, which would slow the node's start. But its port may change.
		if config == nil || time.Since(began) > 20*time.Second {
			config, err = e.RESTConfig(ctx, name)
		}
		if err == nil {
			err = apiReady(ctx, *config)
		}
		if err == nil {
			return config, nil
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if err := pause(ctx); errors.Is(err, context.Canceled) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("the API server of cluster %s is not ready; make the cluster anew with --recreate: %w",
				name, cause)
		}
	}
}

func apiReady(ctx context.Context, config rest.Config) error {
	config.Timeout = 5 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(&config)
	if err != nil {
		return err
	}
	// Anyone may read /readyz. The second request passes only once the roles are loaded.
	if err := client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		return err
	}
	return client.RESTClient().Get().AbsPath("/api/v1/namespaces/kube-system").Do(ctx).Error()
}
