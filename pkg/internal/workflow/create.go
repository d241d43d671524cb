package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// Execute brings the cluster to the plan. If its error is a problem.List, nothing was changed.
func (r Run) Execute(ctx context.Context) (*Result, error) {
	if r.began = time.Now(); r.env == nil {
		r.env = &environment.Environment{}
		defer r.env.Close()
	}
	if r.Cache == nil {
		r.Cache = render.NewCache()
		defer r.Cache.Close()
	}
	result := &Result{}

	planning := beginRow(r.Reporter, planRow)
	in, err := r.readAndWatch(ctx)
	if err != nil {
		return result, planning.end(err)
	}
	cluster, err := r.openCluster(ctx)
	if err != nil {
		return result, planning.end(err)
	}
	ctx, held, err := acquire(ctx, cluster, planning.say)
	if err != nil {
		return result, planning.end(err)
	}
	defer held.Release()

	restored := false
	if r.Snapshot != nil {
		if restored, err = r.restoreFirst(ctx, cluster, in); err != nil {
			return result, planning.end(err)
		}
		r.Recreate = false
	}
	var about scope
	err = r.outlastRestarts(ctx, cluster, func(r Run) error {
		ready, err := r.prepare(ctx, cluster, held, in, result)
		if planning.end(err) != nil {
			return err
		}
		if ready.change.Plan, ready.built, err = r.build(ctx, cluster, ready.planned); err != nil {
			return err
		}
		if result.change = ready.change; !r.resumed { // A later attempt finds the record that the first has written.
			about = r.scope(in, ready.change)
		}
		return r.carryOut(ctx, cluster, held, ready, about, result)
	})
	if restored && isBadInput(err) { // It is not wrapped, since that would say that nothing has changed.
		err = fmt.Errorf("the snapshot is restored, and nothing has been applied to it: %s", err.Error())
	}
	return result, cmp.Or(held.Lost(), err)
}

// prepared is all that a run has worked out before it changes anything.
type prepared struct {
	found inspected
	// change has the plan as it will be applied.
	change   target.Change
	planned  planned
	supplied supplied
	built    builds
}

// prepare inspects, plans and checks. It writes nothing to the cluster but the Lease.
func (r Run) prepare(
	ctx context.Context, cluster target.Target, held *lock.Lock, in *inputs, result *Result,
) (prepared, error) {
	say := beginRow(r.Reporter, planRow).say
	found, err := r.inspect(ctx, cluster, held, in, say)
	if err != nil {
		return prepared{}, err
	}
	result.Running = found.State == target.Running
	var attaching errgroup.Group
	starting, cancel := context.WithCancel(ctx)
	defer cancel()
	if result.Running { // The watches fill while the plan is made.
		attaching.Go(func() error { return r.env.Attach(starting, found.Client) })
	}
	ready, err := r.planAndCheck(ctx, cluster, in, found, say)
	if err = r.report(ready, err, result); err != nil {
		cancel()
	}
	return ready, cmp.Or(err, attaching.Wait())
}

func (r Run) planAndCheck(
	ctx context.Context, cluster target.Target, in *inputs, found inspected, say func(string),
) (ready prepared, err error) {
	if in, err = in.retryWithAuthorities(ctx, found.recorded.Credentials.Network.ExtraCA); err != nil {
		return ready, err
	}
	change, said, err := r.plan(ctx, cluster, in, found, say)
	if err == nil {
		err = r.watchSources(change.Plan)
	}
	if err != nil {
		return ready, err
	}
	ready = prepared{found: found, change: change, planned: said}
	if found.Client != nil || change.New { // A snapshot may have the values.
		if ready.supplied, err = r.supply(ctx, found.Client, change.Plan); err != nil {
			return ready, err
		}
	}
	written := change
	written.Plan = said.written
	problems, err := preflight(ctx, cluster, found.Client, in, written)
	ready.planned.problems = slices.Concat(
		in.ignore.Filter(said.problems), r.checkBuilds(cluster, change.Plan), ready.supplied.problems, problems).Sorted()
	return ready, err
}

// carryOut ensures the cluster, writes the plan to its record, and applies it.
// The record comes first, so that a later run knows of all that this one may have made.
func (r Run) carryOut(
	ctx context.Context, cluster target.Target, held *lock.Lock, ready prepared, about scope, result *Result,
) error {
	change := ready.change
	ctx, cancel := context.WithCancel(ctx) // Ensure leaves the copying of images running.
	defer cancel()

	ensuring := beginRow(r.Reporter, clusterRow)
	status, err := cluster.Ensure(ctx, change, r.Reporter, ensuring.say)
	if err == nil && change.New {
		ready.found, err = recall(ctx, cluster, status, held, ensuring.say)
	}
	if err != nil {
		return ensuring.end(err)
	}
	result.Running = true
	if err := r.deliver(ctx, cluster, ready.built); err != nil {
		return ensuring.end(err)
	}
	recorded, err := r.record(ctx, ready.found.store, change)
	if ensuring.end(err) != nil {
		return err
	}

	err = untilRestart(ctx, cluster, func(ctx context.Context) error {
		return r.besideChores(ctx, cluster, change, func(ctx context.Context) error {
			return r.deploy(ctx, ready, &recorded, about, result)
		})
	})
	if err == nil || isUnhealthy(err) { // After any other end, the next run does it.
		err = cmp.Or(err, ready.found.store.Collect(ctx, recorded))
	}
	return err
}
