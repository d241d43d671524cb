package workflow

import (
	"context"
	"path/filepath"

	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// acquire keeps this user's other runs away from the cluster.
func acquire(ctx context.Context, cluster target.Target, say func(string)) (context.Context, *lock.Lock, error) {
	dir, err := cacheDir()
	if err != nil {
		return nil, nil, err
	}
	return lock.Acquire(ctx, filepath.Join(dir, "locks"), cluster.LockName(), say)
}

// inspected is a cluster as a run has found it. One that is absent has only the default settings.
type inspected struct {
	target.Status
	store    *record.Store
	recorded record.State
	// settings hold until flags change them.
	settings Settings
	// foreseen says that no node has this state yet, so none can be asked anything.
	foreseen bool
}

// inspect finds the cluster, starts it if it is stopped, and reads what it remembers.
func (r Run) inspect(
	ctx context.Context, cluster target.Target, held *lock.Lock, in *inputs, say func(string),
) (inspected, error) {
	found := inspected{settings: target.Defaults(r.Name)}
	if r.Recreate { // Nothing of the old cluster counts, and it may be past reading.
		return found, nil
	}
	status, err := cluster.Inspect(ctx)
	if starter, ok := cluster.(target.Starter); ok && err == nil && status.State == target.Stopped {
		status, err = r.start(ctx, starter, in)
	}
	if err == nil && status.State == target.Running {
		if r.env.Client != nil && r.env.Client != status.Client && len(status.Restarts) > 0 && !r.resumed {
			r.Reporter.Warn("the cluster has restarted since the last pass: waiting for all of the platform again")
		}
		found, err = recall(ctx, cluster, status, held, say)
	}
	// With no record, a cluster of ours has still been asked for. Another's has not.
	_, shared := cluster.(target.Shared)
	if err == nil && r.Existing && (status.State == target.Absent || shared && found.recorded.Format == 0) {
		err = status.NoPlatform
	}
	return found, err
}

// start starts a stopped cluster, whose record planning needs. Input that is known to be bad starts nothing.
func (r Run) start(ctx context.Context, cluster target.Starter, in *inputs) (status target.Status, err error) {
	if err := in.problems.Err(); err != nil && !in.lacksOnlyAuthorities() {
		return status, err
	}
	err = progress.Step(r.Reporter, "start", func(say func(string)) error {
		say("starting the cluster's stopped node")
		status, err = cluster.Start(ctx)
		return err
	})
	return status, err
}

// recall takes the Lease of a running cluster, and reads what it remembers.
func recall(
	ctx context.Context, cluster target.Target, status target.Status, held *lock.Lock, say func(string),
) (inspected, error) {
	if err := held.Lease(ctx, status.Client, say); err != nil {
		return inspected{}, err
	}
	store := record.NewStore(status.Client)
	state, err := store.Read(ctx)
	if err != nil {
		return inspected{}, err
	}
	settings, err := cluster.Settings(ctx, state.Record)
	return inspected{Status: status, store: store, recorded: *state, settings: settings}, err
}
