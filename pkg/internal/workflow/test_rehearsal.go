package workflow

import (
	"cmp"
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
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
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
	r.Before.Name = r.Name
	if err := r.checkBothSides(ctx); err != nil {
		return nil, err
	}
	first, second := r.passes()
	if err := r.refuseExisting(ctx); err != nil {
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

// checkBothSides finds bad input before minutes have gone into a cluster.
func (r Rehearsal) checkBothSides(ctx context.Context) error {
	if err := checkDeployable(ctx, r.Request); err != nil {
		return err
	}
	if len(r.Base.Commits) == 0 {
		return problem.New("--from: no package or file that is named is under Git's control, so there is no upgrade " +
			"to rehearse: name one with -p or --repo")
	}
	if err := checkDeployable(ctx, r.Before); isBadInput(err) {
		return fmt.Errorf("%s cannot be deployed, so there is no upgrade to rehearse: %w", r.Revision(), err)
	} else if err != nil {
		return err
	}
	return nil
}

func checkDeployable(ctx context.Context, request Request) error {
	ctx, cancel := context.WithTimeout(ctx, renderTimeout)
	defer cancel()
	draft, err := request.Draft(ctx)
	if err != nil {
		return err
	}
	options := check.Options{KubeVersion: draft.options.KubeVersion, Deploying: true, Ignore: draft.ignore}
	problems := append(check.Run(draft.Plan, draft.Tree(ctx, false), options).Problems, draft.Problems...)
	return cmp.Or(context.Cause(ctx), problems.Err())
}

// passes returns the two deployments. Each has its own flags and no others, where a cluster would keep what a flag
// has once given it. Only what cannot change in a cluster is the working copy's in both.
func (r Rehearsal) passes() (first, second Test) {
	before, _ := r.Before.settle(target.Defaults(r.Name)) // Both have been checked.
	after, _ := r.settle(target.Defaults(r.Name))
	if !r.FixedPort {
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
	first.Network = r.Network
	second.Existing, second.Prune, second.afresh = true, true, true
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

// refuseExisting keeps a rehearsal from deploying to, and then deleting, a cluster that it has not made.
func (r Rehearsal) refuseExisting(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	clusters, err := Locator{}.list(ctx)
	if err == nil && slices.Contains(clusters.names, r.Name) {
		return problem.New("--from makes a cluster of its own, and %s exists: leave out --name, or delete that", r.Name)
	}
	return err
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
