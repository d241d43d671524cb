package kind

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// RestoredFrom implements target.Snapshotter.
func (t *Target) RestoredFrom(ctx context.Context) (exists bool, id string, _ error) {
	found, err := t.engine.Inspect(ctx, t.name)
	return found.State != cluster.Absent && found.State != cluster.HalfBuilt, found.Snapshot, err
}

// Restore keeps nodes that were made as the snapshot's were, and with them their unpacked images.
func (t *Target) Restore(
	ctx context.Context, from *snapshot.Snapshot, state *record.State, reporter progress.Reporter, say func(string),
) error {
	found, config, err := t.checkRestore(ctx, from.Manifest)
	if err != nil {
		return err
	}
	if keepsNodes(found, from.Manifest) {
		err = t.engine.Start(ctx, t.name)
	} else if err = t.freeName(ctx, config, true, reporter, say); err == nil {
		err = t.engine.CreateNodes(ctx, config, say)
	}
	if err != nil {
		return err
	}
	var nodes []cluster.Node
	for _, part := range from.Nodes {
		nodes = append(nodes, t.engine.Node(part.Name))
	}
	defer tidy(ctx, nodes, reporter)
	say("copying the state")
	if err := t.stage(ctx, from, state, nodes, reporter); err != nil {
		return err
	}
	if !keepsNodes(found, from.Manifest) {
		if err := t.engine.TrustRegistryAhead(ctx, config, nodes, state.Platform, state.Credentials.CACert); err != nil {
			return err
		}
	}
	if err := t.engine.OrderBoot(ctx, config); err != nil {
		return err
	}
	say("restarting")
	t.running, t.kubeconfigWritten = running{}, false
	if err := t.engine.Swap(ctx, config, nodes, from.ID); err != nil {
		return err
	}
	return t.engine.Start(ctx, t.name)
}

func keepsNodes(found cluster.Description, m snapshot.Manifest) bool {
	return found.Platform == m.Platform && reflect.DeepEqual(found.Node, m.Node)
}

// checkRestore returns a problem.List for all that would keep a snapshot from running here.
func (t *Target) checkRestore(
	ctx context.Context, m snapshot.Manifest,
) (found cluster.Description, config *cluster.Config, err error) {
	if config, err = configure(target.Settings{Platform: m.Platform, Node: m.Node}); err != nil {
		return found, nil, err
	}
	architecture, err := t.Architecture(ctx)
	if err != nil {
		return found, nil, err
	}
	switch found, err = t.engine.Inspect(ctx, t.name); {
	case err != nil:
	case found.State == cluster.Foreign:
		err = problem.New("a kind cluster called %s exists, and this idpbuilder did not make it: "+
			"`idpbuilder delete %[1]s --force` deletes it", t.name)
	case !slices.Equal(config.NodeNames(), m.NodeNames()):
		err = problem.New("the snapshot is damaged: its nodes are not those that its settings make")
	case architecture != m.Architecture:
		err = problem.New("the snapshot is of a cluster on %s, and this engine runs %s: make one here",
			m.Architecture, architecture)
	case time.Now().After(m.Expires):
		err = problem.New("the certificates of the snapshot's cluster ran out on %s, so it cannot start: "+
			"make the cluster anew", m.Expires.Format(time.DateOnly))
	case !keepsNodes(found, m):
		err = t.engine.Preflight(ctx, config, true)
	}
	return found, config, err
}

// stage gives the nodes all that they need for their next boot. What a running cluster would notice comes last.
func (t *Target) stage(
	ctx context.Context, from *snapshot.Snapshot, state *record.State, nodes []cluster.Node, reporter progress.Reporter,
) error {
	var receivers []imagecache.Node
	for i, node := range nodes {
		receivers = append(receivers, node)
		err := from.Read(from.Nodes[i].State, func(in io.Reader, size int64) error { return node.Stage(ctx, in, size) })
		if err != nil {
			return err
		}
	}
	network := state.Credentials.Network
	if err := t.engine.ConfigureNetwork(ctx, t.name, network); err != nil {
		return err
	}
	for i, node := range nodes {
		if err := importLoaded(ctx, from, node, from.Nodes[i].Loaded); err != nil {
			return err
		}
	}
	if t.cache.Dir != "" {
		restoration := t.cacheFor(state.Node, network).Restore(ctx, receivers, nil, from.Images, reporter.Debug)
		restoration.Wait()
		restoration.Stop()
	}
	return context.Cause(ctx)
}

func importLoaded(ctx context.Context, from *snapshot.Snapshot, node cluster.Node, images []snapshot.Image) error {
	present, err := node.LoadedImages(ctx)
	if err != nil {
		return err
	}
	for _, image := range images {
		if present[image.Name] == image.ID {
			continue
		}
		send := func(in io.Reader, _ int64) error { return node.Import(ctx, image.Name, image.Name, in) }
		if err := from.Read(image.File, send); err != nil {
			return fmt.Errorf("copying the image %s to %s: %w", image.Name, node.Name, err)
		}
	}
	return nil
}

// tidy frees the disk after Ctrl-C too. What it leaves goes with the next restore, or with the node.
func tidy(ctx context.Context, nodes []cluster.Node, reporter progress.Reporter) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	for _, node := range nodes {
		if err := node.Tidy(ctx); err != nil {
			reporter.Debug(fmt.Sprintf("deleting the unused state in %s: %v", node.Name, err))
		}
	}
}
