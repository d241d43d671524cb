package kind

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// unreachable is a cluster that no engine can be asked about. It passes for an absent one until it is checked,
// so that a first run reports the missing engine together with every fault in its input.
type unreachable struct{ cause error }

// LockName is no cluster's name, which has no underscore.
func (unreachable) LockName() string { return "no_cluster" }

func (u unreachable) Inspect(context.Context) (target.Status, error) {
	return target.Status{State: target.Absent, NoPlatform: u.cause}, nil
}

func (u unreachable) Settings(context.Context, record.Record) (target.Settings, error) {
	return target.Settings{}, u.cause
}

func (unreachable) Network(context.Context, target.Intent) (network target.Network, _ error) {
	network.ReadEnvironment()
	return network, nil
}

func (u unreachable) Check(_ context.Context, change target.Change) (problem.List, error) {
	_, err := configure(change.After)
	problems, _ := splitProblems(err)
	more, err := splitProblems(u.cause)
	return append(problems, more...), err
}

func (u unreachable) Ensure(context.Context, target.Change, progress.Reporter, func(string)) (target.Status, error) {
	return target.Status{}, u.cause
}

func (u unreachable) Delete(context.Context, bool, progress.Reporter) (bool, error) {
	return false, u.cause
}
