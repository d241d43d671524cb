package workflow

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/reach"
)

// Difference is what diff has found.
type Difference = diff.Report

// Comparing says how a request is compared.
type Comparing struct {
	// All renders every Application, also those that the change cannot reach.
	All bool
	// Context is how many unchanged lines are shown around each change.
	Context int
	// Tell is given the notes of planning and, if that has failed, its problems.
	Tell func(notes []string, problems problem.List)
}

// tell returns a draft's errors. Without any, its warnings are findings, and are shown only if they are new.
func (c Comparing) tell(draft *Draft) error {
	err := draft.Problems.Err()
	if err != nil {
		c.Tell(draft.Notes, draft.Problems)
	} else {
		c.Tell(draft.Notes, nil)
	}
	return err
}

// Diff compares what a request deploys with what it deployed at a base. earlier gives the request as it was there.
func (r Request) Diff(
	ctx context.Context, base *Base, earlier func(context.Context) (Request, error), how Comparing,
) (*Difference, error) {
	cache := render.NewCache()
	defer cache.Close()
	before, after := &side{}, &side{}
	var earlierErr error
	var group sync.WaitGroup
	group.Go(func() {
		var then Request
		if then, earlierErr = earlier(ctx); earlierErr == nil {
			earlierErr = before.plan(ctx, then, cache)
		}
	})
	err := after.plan(ctx, r, cache)
	if group.Wait(); err == nil {
		err = cmp.Or(how.tell(after.draft), earlierErr)
	}
	if err != nil {
		return nil, err
	} else if len(base.Commits) == 0 {
		return nil, problem.New("nothing that is given is in a Git repository, so there is no base to compare with: " +
			"name a package with -p or a repository with --repo, or compare with the cluster by --live")
	}
	comparison, err := compareSides(ctx, before, after, how.All)
	if err != nil {
		return nil, err
	}
	var commits []string
	for _, commit := range base.Commits {
		commits = append(commits, commit.String())
	}
	report := comparison.Report(strings.Join(commits, " and "), how.Context)
	for _, name := range base.Unversioned {
		report.Note("%s is not under version control, so it is taken to be the same at the base", name)
	}
	return report, nil
}

// compareSides renders no more of two sides than it takes to find each change and each new finding.
func compareSides(ctx context.Context, before, after *side, all bool) (*diff.Comparison, error) {
	var comparison *diff.Comparison
	// compare renders the Applications that only one side has, and those others that are wanted.
	compare := func(wanted func(reach.Result) bool) error {
		after.render(ctx, func(inputs reach.Result) bool { return !before.inputs[inputs.Digest] || wanted(inputs) })
		before.render(ctx, func(inputs reach.Result) bool { return !after.inputs[inputs.Digest] || wanted(inputs) })
		if err := cmp.Or(context.Cause(ctx), after.limits().Err()); err != nil {
			return err
		}
		old, now := before.deployed(after), after.deployed(before)
		comparison = diff.Compare(old, now, diff.SchemasOf(after.draft.options.KubeVersion, old, now))
		return nil
	}
	// What differs is no work that the sides could share. Once each has been looked at, it is known what that is.
	sideBySide := func(forBefore, forAfter func(reach.Result) bool) {
		var group sync.WaitGroup
		group.Go(func() { before.render(ctx, forBefore) })
		after.render(ctx, forAfter)
		group.Wait()
	}
	sideBySide(before.seemsToDiffer(after), after.seemsToDiffer(before))
	sideBySide(after.lacks(), before.lacks())
	if err := compare(func(reach.Result) bool { return all }); err != nil {
		return nil, err
	}
	// An outside chart may make Applications that read the repository, with no sign of that in the repository.
	unread := sync.OnceValue(func() bool { return hasUnreadChange(before, after) })
	if !all && after.sparesOutside() && unread() {
		if all = true; compare(func(reach.Result) bool { return true }) != nil {
			return nil, cmp.Or(context.Cause(ctx), after.limits().Err())
		}
	}
	partial := !all && comparison.IsContained()
	var found problem.List
	if partial {
		found = after.findings(true)
		partial = !slices.ContainsFunc(found, func(p problem.Problem) bool {
			return mayBeMetElsewhere(p) && comparison.Touches(p.Application)
		})
	}
	if !partial && !all {
		// As in validate, the rest is rendered as far as that needs no network.
		if err := compare(func(inputs reach.Result) bool { return !inputs.Outside }); err != nil {
			return nil, err
		}
	}
	if !partial {
		found = after.findings(false)
	}
	if len(found) > 0 {
		comparison.Findings = diff.NewFindings(before.findings(partial), found)
	}
	comparison.Unaccounted = unread
	return comparison, context.Cause(ctx)
}

// mayBeMetElsewhere reports whether a finding is about a need that an Application out of sight may meet.
// An object that stays where it is has the Namespace that it had.
func mayBeMetElsewhere(p problem.Problem) bool {
	return strings.HasPrefix(p.Rule, "missing-") && p.Rule != "missing-namespace" || p.Rule == "empty-selector"
}
