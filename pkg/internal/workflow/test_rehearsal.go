package workflow

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/suite"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
)

// Rehearsal deploys a revision to a new cluster, moves that to the working copy, and runs the tests.
// The cluster is then deleted, unless the test has Keep.
type Rehearsal struct {
	Test
	// Before is the request as it was at Base.
	Before Request
	Base   *Base
	// FixedPort refuses to take another port when that of the request is in use.
	FixedPort bool
}

// RehearsalName returns a name that no cluster has.
func RehearsalName() string { return "rehearsal-" + strings.ToLower(rand.Text()[:6]) }

// Revision names the revision that the rehearsal starts from.
func (r Rehearsal) Revision() string {
	var names []string
	for _, commit := range r.Base.Commits {
		names = append(names, commit.String())
	}
	return strings.Join(names, " and ")
}

// Execute returns what Test.Execute does.
func (r Rehearsal) Execute(ctx context.Context) (results []TestResult, err error) {
	r.Problems.Add(r.checkFlags())
	if len(r.Base.Commits) == 0 {
		r.Problems.Errorf(problem.Place{File: "--from"}, "no package or file that is named is under Git's control, "+
			"so there is no upgrade to rehearse: name one with -p or --repo")
	}
	first, second := r.passes()
	// Bad input on either side is found before minutes have gone into a cluster.
	if err := second.checkForNewCluster(ctx); err != nil {
		return nil, err
	}
	if err := first.checkForNewCluster(ctx); isBadInput(err) {
		return nil, fmt.Errorf("%s cannot be deployed, so there is no upgrade to rehearse: %w", r.Revision(), err)
	} else if err != nil {
		return nil, err
	}
	if !r.Keep {
		defer func() {
			if results != nil || !isBadInput(err) { // or else none was made
				err = errors.Join(err, r.deleteCluster(ctx))
			}
		}()
	}
	start, began, err := r.deployBefore(ctx, first)
	if err != nil {
		return nil, err
	} else if !began {
		return []TestResult{start}, nil
	}
	results, err = second.deployAndTest(ctx, "upgrade to the working copy")
	if problems, refused := errors.AsType[problem.List](err); refused {
		// The working copy is valid by itself, so it is the step from the revision that is refused.
		results, err = []TestResult{{
			Name: "upgrade to the working copy", Outcome: suite.Failed, Message: "it is refused", Details: problems.Error(),
		}}, nil
	}
	return append([]TestResult{start}, results...), err
}

// checkForNewCluster returns what create would refuse. It also keeps a rehearsal from deploying to, and then
// deleting, a cluster that it has not made.
func (t Test) checkForNewCluster(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	run := t.Run
	run.env, run.Reporter, run.Existing = &environment.Environment{}, progress.Silent(), false
	run.Cache, run.Snapshot = render.NewCache(), nil
	defer run.Cache.Close()
	in, err := run.read(ctx)
	if err != nil {
		return err
	}
	cluster, err := run.openCluster(ctx)
	if err != nil {
		return err
	}
	if status, err := cluster.Inspect(ctx); isBadInput(err) || err == nil && status.State != target.Absent {
		return problem.New("--from makes a cluster of its own, and %s exists: delete that, or leave out what names it",
			t.Name)
	} else if err != nil {
		return err
	}
	ctx, held, err := acquire(ctx, cluster, run.Reporter.Note)
	if err != nil {
		return err
	}
	defer held.Release()
	_, err = run.prepare(ctx, cluster, held, in, &Result{})
	return err
}

// passes returns the two deployments. Each has its own flags and no others, where a cluster would keep what a flag
// has once given it. Only what cannot change in a cluster is the working copy's in both.
func (r Rehearsal) passes() (first, second Test) {
	base := target.Defaults(r.Name)
	if r.Snapshot != nil { // Its nodes and ports cannot change.
		base.Node, base.Platform.Port = r.Snapshot.Node, r.Snapshot.Platform.Port
		base.Platform.Protocol = r.Snapshot.Platform.Protocol
	}
	before, earlierFaults := r.Before.settle(base)
	after, faults := r.settle(base)
	if !r.FixedPort && r.Snapshot == nil {
		after.Platform.Port = freePort(after.Node.ListenAddress, after.Platform.Port)
	}
	before.Node, before.Platform.Port, before.Platform.Protocol = after.Node, after.Platform.Port, after.Platform.Protocol

	with := func(request Request, settings Settings) Test {
		test, pass := r.Test, *r.Pass
		pass.Request, pass.OrInstalled, pass.unlisted = request, false, !r.Keep
		pass.Edits = []func(*Settings){func(s *Settings) { *s = settings }}
		test.Pass = &pass
		return test
	}
	first, second = with(r.Before, before), with(r.Request, after)
	first.Name, first.Network = r.Name, r.Network
	first.Problems, second.Problems = slices.Concat(first.Problems, earlierFaults), slices.Concat(second.Problems, faults)
	second.Existing, second.Prune, second.afresh, second.Snapshot = true, true, true, nil
	// What the snapshot has beyond the revision would otherwise be removed as a part of the upgrade.
	if r.Snapshot != nil {
		first.Prune, first.afresh = true, true
	}
	return first, second
}

// freePort returns the wanted port if it is free, since manifests may have it written out.
func freePort(address string, wanted int) int {
	for _, port := range []int{wanted, 0} {
		if listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port))); err == nil {
			_, text, _ := net.SplitHostPort(listener.Addr().String())
			port, _ = strconv.Atoi(text)
			_ = listener.Close() // Nothing has connected.
			return port
		}
	}
	return wanted // The check of the cluster says what is wrong.
}

// deployBefore reports whether there is anything to upgrade from. A revision that is not healthy is no failure:
// the change may be what mends it, and production would take the same step.
func (r Rehearsal) deployBefore(ctx context.Context, first Test) (result TestResult, began bool, err error) {
	first.env = &environment.Environment{}
	defer first.env.Close()
	deployed, result, err := first.deploy(ctx, "deploy "+r.Revision())
	if err != nil {
		return result, false, err
	}
	for _, name := range r.Base.Unversioned {
		first.Reporter.Warn(name + " is not under Git's control, so it is the same before and after the upgrade")
	}
	hasFailed := func(app Application) bool { return app.State == assess.Failed }
	if result.Outcome == suite.Failed && slices.ContainsFunc(deployed.Applications, hasFailed) {
		result.Outcome, result.Message = suite.Skipped, "the upgrade starts from a broken platform: "+result.Message
	}
	return result, result.Outcome != suite.Failed, nil
}

// deleteCluster goes on after Ctrl-C. A second one ends the process.
func (r Rehearsal) deleteCluster(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	if _, err := (Removal{Name: r.Name, Reporter: r.Stage("delete the cluster " + r.Name)}).Execute(ctx); err != nil {
		return fmt.Errorf("the cluster is left, and `idpbuilder delete %s` deletes it: %s", r.Name, err.Error())
	}
	return nil
}
