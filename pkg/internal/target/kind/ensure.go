package kind

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// Ensure makes a new cluster, and gives the nodes of any the network's settings and the cached images.
func (t *Target) Ensure(
	ctx context.Context, change target.Change, reporter progress.Reporter, say func(string),
) (target.Status, error) {
	prepare := func() error { return t.prepareNodes(ctx, change, reporter) }
	if !change.New {
		err := prepare()
		return t.status(target.Running), err
	}
	config, err := configure(change.After)
	if err != nil {
		return target.Status{}, err
	}
	// The API server's heap grows with the CRDs, of which the core has three.
	config.SmallHeaps = !change.After.Selection.CoreOnly
	if err := t.freeName(ctx, config, change.Recreate, reporter, say); err != nil {
		return target.Status{}, err
	}
	if err := t.engine.Create(ctx, config, say, prepare); err != nil {
		return target.Status{}, err
	}
	err = t.adopt(ctx, config, change)
	return t.status(target.Running), err
}

// freeName deletes what stands under the cluster's name, once all that the new cluster is made from is at hand.
func (t *Target) freeName(
	ctx context.Context, config *cluster.Config, recreate bool, reporter progress.Reporter, say func(string),
) error {
	found, err := t.engine.Inspect(ctx, t.name)
	switch {
	case err == nil && found.State == cluster.Absent:
		return nil
	case recreate: // Whatever is there goes, even if it cannot be read.
	case err != nil:
		return err
	case found.State != cluster.HalfBuilt:
		return fmt.Errorf("something else has made a kind cluster called %s meanwhile: run this again", t.name)
	}
	if err := t.engine.FetchNodeImages(ctx, config, say); err != nil {
		return fmt.Errorf("the cluster %s was not deleted, since it cannot be replaced: %w", t.name, err)
	}
	say("deleting the old cluster")
	return t.delete(ctx, found.State, reporter)
}

// adopt connects to a cluster that has just been made, and gives it its volumes.
func (t *Target) adopt(ctx context.Context, config *cluster.Config, change target.Change) error {
	made := running{made: change.After}
	var volumes []*unstructured.Unstructured
	group, calls := errgroup.WithContext(ctx)
	group.Go(func() (err error) { made.client, err = t.newClient(calls); return err })
	group.Go(func() error { return t.engine.OrderBoot(calls, config) })
	group.Go(func() (err error) { made.boots, err = t.engine.Boots(calls, t.name); return err })
	group.Go(func() (err error) { volumes, err = t.makeVolumes(calls, config, change.Plan); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	t.running = made
	for _, volume := range volumes {
		if _, err := made.client.Apply(ctx, volume); err != nil {
			return err
		}
	}
	return nil
}

// prepareNodes readies the nodes' containerd. It comes before the record is written, so a run that is killed between
// the two does it again.
func (t *Target) prepareNodes(ctx context.Context, change target.Change, reporter progress.Reporter) error {
	if network := change.Credentials.Network; !sameNetwork(network, change.Recorded.Credentials.Network) {
		if err := t.engine.ConfigureNetwork(ctx, t.name, network); err != nil {
			return err
		}
	}
	if err := t.restoreImages(ctx, change, reporter.Debug); err != nil && ctx.Err() == nil {
		reporter.Warn(fmt.Sprintf("images will be pulled, and not taken from the cache: %v", err))
	}
	return nil
}

// sameNetwork compares what would be stored, in which an empty list and none are the same.
func sameNetwork(a, b settings.Network) bool {
	first, _ := json.Marshal(a) // Strings, and lists and maps of them, cannot fail.
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}
