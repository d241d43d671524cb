package workflow

import (
	"cmp"
	"context"
	"fmt"
	"time"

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
		found, change, err := r.prepare(ctx, cluster, held, in, result)
		if planning.end(err) != nil {
			return err
		}
		if !r.resumed { // A later attempt finds the record that the first has written.
			about = r.scope(in, change)
		}
		return r.carryOut(ctx, cluster, held, found, change, about, result)
	})
	if restored && isBadInput(err) { // It is not wrapped, since that would say that nothing has changed.
		err = fmt.Errorf("the snapshot is restored, and nothing has been applied to it: %s", err.Error())
	}
	return result, cmp.Or(held.Lost(), err)
}

// prepare inspects, plans and checks. It writes nothing to the cluster but the Lease.
func (r Run) prepare(
	ctx context.Context, cluster target.Target, held *lock.Lock, in *inputs, result *Result,
) (found inspected, change target.Change, err error) {
	say := beginRow(r.Reporter, planRow).say
	if found, err = r.inspect(ctx, cluster, held, in, say); err != nil {
		return found, change, err
	}
	result.Running = found.State == target.Running
	if in, err = in.retryWithAuthorities(ctx, found.recorded.Credentials.Network.ExtraCA); err != nil {
		return found, change, err
	}
	change, said, err := r.planAndCheck(ctx, cluster, in, found, say)
	return found, change, r.report(change, said, err, result)
}

func (r Run) planAndCheck(
	ctx context.Context, cluster target.Target, in *inputs, found inspected, say func(string),
) (target.Change, remarks, error) {
	change, said, err := r.plan(ctx, cluster, in, found, say)
	if err != nil {
		return change, remarks{}, err
	}
	written := change
	written.Plan = said.written
	problems, err := preflight(ctx, cluster, found.Client, in, written)
	said.problems = append(in.ignore.Filter(said.problems), problems...)
	return change, said.remarks, err
}

// carryOut ensures the cluster, writes the plan to its record, and applies it.
// The record comes first, so that a later run knows of all that this one may have made.
func (r Run) carryOut(
	ctx context.Context, cluster target.Target, held *lock.Lock,
	found inspected, change target.Change, about scope, result *Result,
) error {
	ctx, cancel := context.WithCancel(ctx) // Ensure leaves the copying of images running.
	defer cancel()

	ensuring := beginRow(r.Reporter, clusterRow)
	status, err := cluster.Ensure(ctx, change, r.Reporter, ensuring.say)
	if err == nil && change.New {
		found, err = recall(ctx, cluster, status, held, ensuring.say)
	}
	if err != nil {
		return ensuring.end(err)
	}
	result.Running = true
	recorded, err := r.record(ctx, found.store, change)
	if ensuring.end(err) != nil {
		return err
	}

	return untilRestart(ctx, cluster, func(ctx context.Context) error {
		return r.besideChores(ctx, cluster, change, func(ctx context.Context) error {
			return r.deploy(ctx, found, change, &recorded, about, result)
		})
	})
}
