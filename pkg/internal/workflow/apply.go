package workflow

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// record writes a change to the cluster's record, and returns that.
func (r Run) record(ctx context.Context, store *record.Store, change target.Change) (record.Record, error) {
	state := change.Recorded
	state.Binary, state.Components, state.Node = r.Binary, core.Versions(), change.RecordedNode()
	state.Credentials, state.Sources, state.Stored = change.Credentials, change.Plan.Sources, change.Plan.Overrides
	state.Adopt(change.Plan, r.Volumes)
	err := store.Write(ctx, &state)
	return state.Record, err
}

// apply applies the plan and waits for it, beside the chores of the target.
func (r Run) apply(
	ctx context.Context, cluster target.Target, found inspected, change target.Change, recorded record.Record,
) ([]deploy.Application, error) {
	// Nothing that is deployed needs this at once, and it would be a good part of a run that changes nothing.
	chores, deploying := errgroup.WithContext(ctx)
	if local, ok := cluster.(target.Local); ok {
		chores.Go(func() error { return local.Connect(ctx, change) })
	}
	finishImages := func() {}
	if keeper, ok := cluster.(target.ImageKeeper); ok {
		finishImages = keeper.KeepImages(ctx, change, r.Reporter)
	}
	defer finishImages()

	coreWasCurrent := r.Session.begin(found.Client, change.Plan)
	applications, err := r.deploy(deploying, found, change, recorded, coreWasCurrent)
	// Applications are tracked only once the core is ready.
	if err == nil || len(applications) > 0 {
		r.Session.coreIsCurrent = true
	}
	if err == nil && !coreWasCurrent {
		probe(deploying, cluster, found.Status, change, r.Reporter)
	}
	// A chore that fails ends the deployment, whose own error then says only that.
	if failure := chores.Wait(); failure != nil && (err == nil || ctx.Err() == nil) {
		err = failure
	}
	return applications, err
}

func (r Run) deploy(
	ctx context.Context, found inspected, change target.Change, recorded record.Record, coreIsCurrent bool,
) ([]deploy.Application, error) {
	job := deploy.Job{
		Client:        found.Client,
		Plan:          change.Plan,
		Credentials:   change.Credentials,
		Store:         found.store,
		Record:        recorded,
		Reporter:      r.Reporter,
		Began:         r.began,
		Grace:         r.Grace,
		NoWait:        r.NoWait,
		Connection:    r.Connection,
		CoreIsCurrent: coreIsCurrent,
	}
	if !coreIsCurrent { // Otherwise an earlier run has waited them out.
		job.Restarts = found.Restarts
	}
	return deploy.Run(ctx, job)
}
