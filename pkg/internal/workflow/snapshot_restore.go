package workflow

import (
	"context"
	"errors"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// maxRecord is several times what etcd can hold of the largest packages.
const maxRecord = 1 << 30

// restore replaces the cluster by the run's snapshot, once that is known to be whole and check has passed its record.
func (r Run) restore(ctx context.Context, cluster target.Target, check func(*record.State) error) error {
	from := r.Snapshot
	if r.Context != "" {
		return problem.New("a snapshot makes a kind cluster, so it cannot go with --kube-context")
	} else if r.Name != from.Cluster() {
		return problem.New("%s is a snapshot of the cluster %s, whose name is in its nodes and certificates, so it cannot "+
			"become %s: give --name %[2]s", from.Path, from.Cluster(), r.Name)
	}
	return progress.Step(r.Reporter, "restore", func(say func(string)) error {
		say("checking " + from.Path)
		if err := from.Verify(ctx); err != nil {
			return err
		}
		text, err := from.ReadFile(snapshot.RecordFile, maxRecord)
		if err != nil {
			return err
		}
		state, err := record.Decode(text)
		if err != nil {
			return problem.New("%s: %v", from.Path, err)
		}
		if err := check(state); err != nil {
			return err
		}
		snapshots, err := able[target.Snapshotter](ctx, cluster)
		if err != nil {
			return err
		}
		return snapshots.Restore(ctx, from, state, r.Reporter, say)
	})
}

// restoreFirst is --from-snapshot. It replaces a cluster only when asked to, and reports whether it has restored.
func (r Run) restoreFirst(ctx context.Context, cluster target.Target, in *inputs) (bool, error) {
	if snapshots, ok := cluster.(target.Snapshotter); ok && !r.Recreate && r.Name == r.Snapshot.Cluster() {
		switch exists, id, err := snapshots.RestoredFrom(ctx); {
		case err != nil:
			return false, err
		case id == r.Snapshot.ID: // So the same command finishes the job.
			r.Reporter.Note("the cluster came from this snapshot, and is kept as it is now: --recreate restores it again")
			return false, nil
		case exists:
			return false, problem.New("the cluster %s exists: give --recreate to replace it by the snapshot, "+
				"or leave out --from-snapshot", r.Name)
		}
	}
	err := r.restore(ctx, cluster, func(state *record.State) error { return r.checkAgainst(ctx, cluster, in, state) })
	return err == nil, err
}

// checkAgainst returns what the run would refuse on a cluster that remembers state.
func (r Run) checkAgainst(ctx context.Context, cluster target.Target, in *inputs, state *record.State) error {
	r.Recreate = false
	found := inspected{recorded: *state, settings: target.Recorded(state.Record), foreseen: true}
	found.State = target.Running
	ready, err := r.planAndCheck(ctx, cluster, in, found, func(string) {})
	return errors.Join(ready.planned.problems.Err(), err)
}
