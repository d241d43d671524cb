package workflow

import (
	"context"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// plan settles the settings and the credentials, and makes the plan. Faults in the input are among the remarks,
// and do not stop it, so that one run reports them all.
func (r Run) plan(
	ctx context.Context, cluster target.Target, in *inputs, found inspected, say func(string),
) (target.Change, planned, error) {
	after, problems := in.settle(found.settings)
	problems.Add(in.problems)
	intent := target.Intent{
		New:      found.State == target.Absent,
		Recreate: r.Recreate,
		Upgrade:  r.Upgrade,
		Unlisted: r.unlisted,
		Recorded: found.recorded,
		Before:   found.settings,
		After:    after,
	}
	network, err := cluster.Network(ctx, intent)
	if err != nil {
		return target.Change{}, planned{}, err
	}
	exposed, warnings := exposure(intent, network.Exposed)
	intent.After.Platform.Exposed = exposed
	secrets, faults, err := r.Network.settle(found.recorded.Credentials, intent.After.Platform, network.Proxy)
	if err != nil {
		return target.Change{}, planned{}, err
	}
	problems = slices.Concat(problems, network.Problems, warnings, faults)

	input := in.plan
	input.Platform, input.Selection, input.Credentials = intent.After.Platform, intent.After.Selection, secrets
	input.Stored, input.Overrides = found.recorded.Sources, found.recorded.Stored
	if r.afresh {
		input.Overrides = plan.Overrides{}
	}
	input.Remove, input.Prune, input.Upgrade = r.stillToRemove(found.recorded.Record), r.Prune, r.Upgrade

	// Finding out what the nodes can run may pull an image, which bad input must not. A removal is never held up.
	machine, _ := cluster.(target.Machine)
	if problems.Err() != nil || len(r.Remove) > 0 || found.foreseen {
		machine = nil
	}
	said, err := planFor(ctx, machine, intent, input, say, func(input plan.Input) planned {
		return in.makePlan(ctx, input, in.treeOptions(after.Node.KubeVersion), true)
	})
	said.problems.Add(problems)
	said.notes = slices.Concat(network.Notes, said.notes)
	change := target.Change{Intent: intent, Plan: said.Plan, Credentials: secrets, Reference: input.Catalog.Reference}
	return change, said, err
}

// stillToRemove leaves out the packages that an earlier run has taken off the record.
func (r Run) stillToRemove(recorded record.Record) []string {
	return slices.DeleteFunc(slices.Clone(r.Remove), recorded.WasRemoved)
}

// exposure reports whether the platform is to be closed to visitors with no login.
//
// One that was made open, and can be reached already, stays open until an upgrade: the built-in packages that it
// has stored read Gitea without a login.
func exposure(intent target.Intent, reachable bool) (exposed bool, warnings problem.List) {
	exposed = reachable || intent.After.Platform.ExternalURL != ""
	wasReachable := reachable || intent.Before.Platform.ExternalURL != ""
	if exposed && wasReachable && intent.Recorded.Format > 0 && !intent.Before.Platform.Exposed && !intent.Upgrade {
		warnings.Warnf(problem.Place{}, "other machines may reach this platform, and its Gitea lets anyone sign up "+
			"and read: `idpbuilder create --upgrade` closes it")
		return false, warnings
	}
	return exposed, nil
}
