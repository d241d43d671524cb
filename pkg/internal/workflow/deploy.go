package workflow

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// deploy applies a plan to a running cluster whose record has it, and waits until it is healthy.
func (r Run) deploy(
	ctx context.Context, ready prepared, rec *record.Record, about scope, result *Result,
) error {
	found, change := ready.found, ready.change
	env, p, store := r.env, change.Plan, found.store
	if err := env.Attach(ctx, found.Client); err != nil {
		return err
	}
	coreWasCurrent := apply.CoreIsCurrent(env, p)
	if coreWasCurrent { // An earlier pass has waited them out.
		found.Restarts = nil
	}
	restarted, leaving := len(found.Restarts) > 0, rec.Leaving()
	// What no source asks for is known only once all is synced.
	noWait := r.NoWait && !r.Volumes

	monitor := wait.NewMonitor(env.Cluster, r.Grace)
	applications := wait.NewApplications(env.Client, monitor, r.Reporter, wait.Known(p), found.Restarts)
	removals := apply.Removals{
		Env: env, Monitor: monitor, Reporter: r.Reporter, Store: store, Plan: p, Awaited: about.awaitsRemovalOf,
	}
	packages := apply.Packages{
		Env: env, Monitor: monitor, Reporter: r.Reporter, Applications: applications, NoWait: noWait,
	}
	publish := func(ctx context.Context) (err error) {
		packages.Directories, err = apply.PublishDirectories(ctx, env, r.Reporter, p, change.Recorded.Record)
		return err
	}
	secrets := apply.Secrets{
		Env: env, Store: store, Reporter: r.Reporter, Supplied: ready.supplied.values, Leaving: leaving,
	}
	var readers []*unstructured.Unstructured
	defer r.keepLedger(env)()
	err := inOrder(
		func() error { return wait.Restart(ctx, monitor, found.Restarts) },
		// Before anything changes, since what this run breaks is its failure.
		when(!about.all && !change.New, func() (err error) {
			packages.Excused, err = apply.Excused(ctx, env, p, slices.Concat(about.named, about.implied), rec.Failed, restarted)
			return err
		}),
		when(!coreWasCurrent, func() error { return apply.Core(ctx, env, monitor, r.Reporter, p, publish) }),
		when(coreWasCurrent, func() error { return publish(ctx) }),
		func() error { return volumes.Protect(ctx, env, monitor, *rec) },
		func() error { return removals.Apply(ctx, rec) },
		// What was removed may have taken a claim with it, whose volume the next claim of that name should get.
		when(len(leaving) > 0, func() error { return volumes.Protect(ctx, env, monitor, *rec) }),
		func() (err error) { readers, err = secrets.Apply(ctx, p, change.Credentials); return err },
		when(len(p.Images) > 0 && !r.Building.Push, func() error { return apply.StopPulling(ctx, env, p) }),
		func() error { return packages.PublishRepositories(ctx, p) },
		func() error { return packages.Apply(ctx, p) },
		func() error { return apply.DNS(ctx, env, monitor, p) },
		when(!noWait, func() error { return apply.AwaitRestarts(ctx, env, monitor, r.Reporter, readers) }),
		when(!noWait, func() error { return applications.Confirm(ctx) }),
		when(!noWait, func() error { return applications.ConfirmImages(ctx, p) }),
		when(!noWait, func() error { return apply.DropPlaceholders(ctx, env, p) }),
		when(!noWait, func() error { return volumes.Release(ctx, env, *rec) }),
		when(r.Volumes, func() error { return volumes.Delete(ctx, env, monitor, r.Reporter, *rec, about.deletesVolumesOf) }),
		when(r.Volumes, func() error { return apply.ForgetSecrets(ctx, env, store, *rec, about.gone) }),
	)
	result.Applications = applications.States()
	if err = r.conclude(ctx, store, rec, p, result, monitor.Explain(ctx, env.Client, r.began, err)); err != nil {
		env.Current.Specs = nil // The fault may be a Secret that has gone with its namespace.
		return err
	}
	if len(ready.built.images) > 0 && !noWait {
		r.forgetOldBuilds(ctx, p)
	}
	var probing sync.WaitGroup
	if !coreWasCurrent {
		probing.Go(func() { probe(ctx, env.Target, found.Status, change, r.Reporter) })
	}
	r.warnOfWhatIsLeft(ctx, change, *rec, about, packages.Excused, result)
	probing.Wait()
	return context.Cause(ctx)
}

// keepLedger gives a new client the ledger of the last run on its cluster, and returns what saves this run's.
func (r Run) keepLedger(env *environment.Environment) (save func()) {
	dir, _ := cacheDir() // The run's lock is there.
	file := filepath.Join(dir, "applied", env.Target.LockName()+".json")
	if env.Client.Ledger == nil {
		env.Client.Ledger = kube.ReadLedger(file)
	}
	return func() { _ = env.Client.Ledger.Write(file) } // Without it, the next run applies all.
}

// inOrder does steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// when returns a step that is passed over unless a condition holds.
func when(condition bool, step func() error) func() error {
	if !condition {
		return func() error { return nil }
	}
	return step
}

// record writes a change to the cluster's record, and returns that.
func (r Run) record(ctx context.Context, store *record.Store, change target.Change) (record.Record, error) {
	state := change.Recorded
	state.Record = state.Clone()
	state.Binary, state.Components, state.Node = r.Binary, core.Versions(), change.RecordedNode()
	state.Credentials, state.Sources, state.Stored = change.Credentials, change.Plan.Sources, change.Plan.Overrides
	if r.Volumes {
		state.Purge(r.Remove)
	}
	state.Adopt(change.Plan, r.Volumes)
	err := store.Write(ctx, &state)
	return state.Record, err
}

// besideChores does a step while the target sees to the kubeconfig, the nodes' registry and the image cache.
// Nothing that is deployed needs those at once, and they would be a good part of a run that changes nothing.
func (r Run) besideChores(
	ctx context.Context, cluster target.Target, change target.Change, step func(context.Context) error,
) error {
	chores, running := errgroup.WithContext(ctx)
	if local, ok := cluster.(target.Local); ok {
		chores.Go(func() error { return local.Connect(ctx, change) })
	}
	if keeper, ok := cluster.(target.ImageKeeper); ok {
		defer keeper.KeepImages(ctx, change, r.Reporter)()
	}
	err := step(running)
	// A chore that fails ends the step, whose own error then says only that.
	if failure := chores.Wait(); failure != nil && (err == nil || ctx.Err() == nil) {
		err = failure
	}
	return err
}
