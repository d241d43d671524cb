package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// stagedDir is where node.sh unpacks a state.
const stagedDir = "/var/idpbuilder-staged"

// CheckSnapshots refuses a cluster whose state cannot be restored.
func (c *Config) CheckSnapshots() error {
	if countRole(c.cluster.Nodes, v1alpha4.ControlPlaneRole) > 1 {
		return problem.New("the cluster %s has several control planes, whose etcd members know each other by "+
			"addresses that a restore cannot keep: snapshots need a cluster with one", c.cluster.Name)
	}
	return nil
}

// Frozen does something while no pod of the nodes runs. They go on by themselves if this process is killed.
func Frozen(ctx context.Context, nodes []Node, do func() error) error {
	if len(nodes) == 0 {
		return do()
	}
	// A real pipe, which the system closes when this process ends.
	input, release, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = input.Close(), release.Close() }()
	output, said := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		// Ctrl-C ends it through its input, so that the pods run again by the time that this returns.
		ended <- nodes[0].call(context.WithoutCancel(ctx), input, said, "hold")
		_ = said.Close()
	}()
	defer context.AfterFunc(ctx, func() { _ = release.Close() })()
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		return fmt.Errorf("pausing the pods of %s: %w", nodes[0].Name, cmp.Or(<-ended, err))
	}
	err = Frozen(ctx, nodes[1:], do)
	_, _ = release.WriteString("done\n") // If it has ended already, its own error says why.
	if failure := <-ended; err == nil && failure != nil {
		return fmt.Errorf("the pods of %s did not stay paused: %w", nodes[0].Name, failure)
	}
	return err
}

// Pack writes the node's state as a tar: etcd, the kubelet's directory, the volumes and the keys.
func (n Node) Pack(ctx context.Context, archive io.Writer) error {
	if err := n.call(ctx, nil, archive, "pack"); err != nil {
		return fmt.Errorf("reading the state of %s: %w", n.Name, err)
	}
	return nil
}

// Stage unpacks what Pack wrote, and changes nothing that is in use.
func (n Node) Stage(ctx context.Context, archive io.Reader, size int64) error {
	if err := n.call(ctx, archive, nil, "stage", strconv.FormatInt(size, 10)); err != nil {
		return fmt.Errorf("copying the state to %s: %w", n.Name, err)
	}
	return nil
}

// Tidy deletes a staged state, or the one that it has replaced.
func (n Node) Tidy(ctx context.Context) error { return n.call(ctx, nil, nil, "tidy") }

// Swap gives the nodes the states that they have staged, and leaves them stopped. It takes a moment, and is not
// interrupted. The cluster is then a finished one, which remembers the snapshot's ID.
func (e *Engine) Swap(ctx context.Context, c *Config, nodes []Node, snapshot string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
	defer cancel()
	mark := c.mark
	mark.Snapshot = snapshot
	if err := e.writeMark(ctx, mark, stagedDir); err != nil {
		return err
	}
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error {
			// Its success may kill it. Only a node that goes on running has failed.
			failure := node.call(ctx, nil, nil, "swap")
			ending, cancel := context.WithTimeout(ctx, shutdown)
			defer cancel()
			if _, err := e.run(ending, "wait", node.Name); err != nil {
				return fmt.Errorf("replacing the state of %s: %w: restore it again", node.Name, cmp.Or(failure, err))
			}
			return nil
		})
	}
	return group.Wait()
}

// LoadedImages returns the ID of each image that was copied into the node, and that no registry may have, by its name.
func (n Node) LoadedImages(ctx context.Context) (map[string]string, error) {
	var out bytes.Buffer
	if err := n.shell(ctx, nil, &out, `crictl images --output json`); err != nil {
		return nil, fmt.Errorf("listing the images of %s: %w", n.Name, err)
	}
	return loadedImages(out.Bytes())
}

func loadedImages(listing []byte) (map[string]string, error) {
	var list struct {
		Images []struct {
			ID                    string
			RepoTags, RepoDigests []string
		}
	}
	if err := json.Unmarshal(listing, &list); err != nil {
		return nil, fmt.Errorf("reading the output of crictl images: %w", err)
	}
	loaded := map[string]string{}
	for _, image := range list.Images {
		for _, name := range image.RepoTags {
			repository := name[:max(0, strings.LastIndex(name, ":"))]
			pulled := slices.ContainsFunc(image.RepoDigests, func(d string) bool { return strings.HasPrefix(d, repository+"@") })
			nodesOwn := strings.HasPrefix(name, "registry.k8s.io/") || strings.HasPrefix(name, "docker.io/kindest/")
			if !pulled && !nodesOwn {
				loaded[name] = image.ID
			}
		}
	}
	return loaded, nil
}
