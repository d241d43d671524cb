package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// Start brings a cluster back as it was, or as the pass's snapshot has it, and waits until it is healthy.
// It reads no package and applies nothing, so any release can start any other's cluster.
func (p *Pass) Start(ctx context.Context) (*Result, error) {
	return p.holding(ctx, func(ctx context.Context, r Run, cluster target.Target, held *lock.Lock, result *Result) error {
		if r.Snapshot != nil {
			if err := r.restore(ctx, cluster, func(*record.State) error { return nil }); err != nil {
				return err
			}
		}
		r.Recreate, r.Existing = false, true
		return r.outlastRestarts(ctx, cluster, func(r Run) error { return r.resume(ctx, cluster, held, result) })
	})
}

// resume starts the nodes if they are stopped, and reads what is to be waited for.
func (r Run) resume(ctx context.Context, cluster target.Target, held *lock.Lock, result *Result) error {
	starting := beginRow(r.Reporter, clusterRow)
	found, err := r.inspect(ctx, cluster, held, &inputs{}, starting.say)
	if err == nil && found.recorded.Format == 0 {
		err = noPlatformYet(r.Name)
	}
	if starting.end(err) != nil {
		return err
	}
	installed, err := planOf(&found.recorded)
	if err != nil {
		return err
	}
	change := target.Change{
		Intent: target.Intent{Recorded: found.recorded, Before: found.settings, After: found.settings},
		Plan:   installed, Credentials: found.recorded.Credentials,
	}
	result.Running, result.Links = true, installedLinks(installed, found.recorded.Record)
	return untilRestart(ctx, cluster, func(ctx context.Context) error {
		return r.besideChores(ctx, cluster, change, func(ctx context.Context) error {
			return r.awaitRecorded(ctx, found, change, result)
		})
	})
}

// awaitRecorded is deploy with nothing to apply.
func (r Run) awaitRecorded(ctx context.Context, found inspected, change target.Change, result *Result) error {
	env, rec := r.env, found.recorded.Record
	if err := env.Attach(ctx, found.Client); err != nil {
		return err
	}
	monitor := wait.NewMonitor(env.Cluster, r.Grace)
	applications := wait.NewApplications(env.Client, monitor, r.Reporter, wait.Known(change.Plan), found.Restarts)
	err := inOrder(
		func() error { return wait.Restart(ctx, monitor, found.Restarts) },
		func() error { return wait.Core(ctx, env.Client, monitor, r.Reporter, rec) },
		func() error { return env.Cluster.FollowArgoCD(ctx) },
		func() error { return applications.Recorded(ctx, rec) },
	)
	result.Applications = applications.States()
	err = monitor.Explain(ctx, env.Client, r.began, err)
	if err = r.conclude(ctx, found.store, &rec, change.Plan, result, err); err != nil {
		return err
	}
	probe(ctx, env.Target, found.Status, change, r.Reporter)
	r.warnOfWhatIsLeft(ctx, change, rec, scope{}, nil, result)
	return context.Cause(ctx)
}
