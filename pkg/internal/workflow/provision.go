package workflow

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

func (b *builder) preflight(ctx context.Context) (err error) {
	b.config, err = cluster.Configure(b.desired.Platform, b.desired.Node)
	if err == nil && b.engine != nil {
		err = b.engine.Preflight(ctx, b.config, b.found != cluster.Absent)
	}
	if problems, ok := errors.AsType[problem.List](err); ok {
		b.in.problems.Add(problems)
		return nil
	}
	return err
}

// cluster makes the cluster if there is none, and writes the plan to its record.
func (b *builder) cluster(ctx context.Context, say func(string)) error {
	if b.config != nil {
		if b.found != cluster.Absent {
			say("deleting the old cluster")
			salvageImages(ctx, b.engine, b.Name, b.found, b.Reporter)
			if err := b.engine.Delete(ctx, b.Name); err != nil {
				return err
			}
		}
		if err := b.engine.CreateWith(ctx, b.config, say, func() error { return b.prepareNodes(ctx) }); err != nil {
			return err
		}
		var err error
		if b.client, err = clientOf(ctx, b.engine, b.Name); err != nil {
			return err
		}
		if err := b.turn.lease(ctx, b.client, say); err != nil {
			return err
		}
		b.store, b.Running = record.NewStore(b.client), true
		b.state.Node = record.Fingerprint(b.desired.Node)
	} else if err := b.prepareNodes(ctx); err != nil {
		return err
	}
	b.state.Binary, b.state.Components = b.Binary, core.Versions()
	b.state.Sources, b.state.Stored = b.plan.Sources, b.plan.Overrides
	b.state.Adopt(b.plan, b.Volumes)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return b.store.Write(ctx, b.state) })
	group.Go(func() error { return b.provideVolumes(ctx) })
	return group.Wait()
}
