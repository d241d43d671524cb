package workflow

import (
	"context"
	"maps"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/survey"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// remarks are what the user is told before anything changes.
type remarks struct {
	problems problem.List
	notes    []string
}

// planned is a plan, and what the user is told of it.
type planned struct {
	*plan.Plan
	// written is the same with its repositories and images as their authors wrote them, which is what checks are about.
	written *plan.Plan
	// input makes the Plan.
	input plan.Input
	remarks
}

// makePlan plans for what the input holds. Only rendering tells what a repository holds, so a plan with one is made
// three times: to find the patched files, then as written, and then as it will be published.
func (in *inputs) makePlan(ctx context.Context, input plan.Input, options tree.Options, publish bool) planned {
	var surveyed survey.Result
	if in.needsSurvey(input) {
		bare := input
		bare.Survey, bare.AsWritten = &plan.Survey{}, true
		draft, problems := plan.Make(bare)
		if problems.Add(in.problems); problems.Err() != nil {
			return planned{draft, draft, bare, remarks{problems, draft.Notes}}
		}
		surveyed.Survey = bare.Survey
		if len(draft.Repositories()) > 0 {
			surveyed = survey.Take(in.Network.Trusting(ctx), draft, input.Overrides.Survey, options)
		}
		input.Survey = surveyed.Survey
		if in.Exported != nil { // At an earlier revision, there may have been none yet.
			noRoots := func(p problem.Problem) bool { return p.Rule == survey.NoRootsRule }
			surveyed.Problems = slices.DeleteFunc(surveyed.Problems, noRoots)
		}
	}
	input.AsWritten = true
	written, problems := plan.Make(input)
	displaced := displacedBuiltins(ctx, input, written, options)
	followed, faults := written.Overrides.Followed, problem.List(nil)
	if problems.Err() == nil {
		followed, faults = followedNamespaces(in.Network.Trusting(ctx), written, options)
	}
	if !maps.EqualFunc(displaced, written.Overrides.Displaced, slices.Equal) ||
		!maps.EqualFunc(followed, written.Overrides.Followed, slices.Equal) {
		input.Overrides.Displaced, input.Overrides.Followed = displaced, followed
		written, problems = plan.Make(input)
	}
	problems = slices.Concat(problems, surveyed.Problems, faults, checkSuppliedFiles(written))
	input.AsWritten = false
	result := planned{written, written, input, remarks{problems, slices.Concat(written.Notes, surveyed.Notes)}}
	redirected := publish && len(written.Repositories()) > 0
	if !redirected && len(written.Images) == 0 || result.problems.Err() != nil {
		return result
	}
	published, _ := plan.Make(input) // Its problems are the same.
	if publish {
		result.Plan = published
	}
	if redirected && input.Survey != nil {
		result.problems.Add(survey.Verify(in.Network.Trusting(ctx), published, options).Under(notPublishedRule))
	}
	if len(published.Images) > 0 {
		result.problems.Add(in.checkImages(ctx, published, options))
	}
	return result
}

// displacedBuiltins finds the built-in Applications whose names the given packages use below their roots.
// It renders only if a built-in package is about to be added, or has been left out for that reason.
func displacedBuiltins(
	ctx context.Context, input plan.Input, p *plan.Plan, options tree.Options,
) map[string][]string {
	displaced, names := map[string][]string{}, []string{}
	maps.Copy(displaced, p.Overrides.Displaced)
	var given []*plan.Package
	for _, pkg := range p.Packages {
		isStored := slices.ContainsFunc(input.Stored, func(src *load.Source) bool { return src.ID == pkg.ID })
		if pkg.Builtin && !isStored {
			names = append(names, pkg.Claims()...)
		} else if !pkg.Builtin && !pkg.IsRepo() && slices.Contains(input.Given, pkg.Source) {
			given, names = append(given, pkg), append(names, displaced[pkg.ID]...)
			delete(displaced, pkg.ID)
		}
	}
	if len(names) == 0 || len(given) == 0 {
		return displaced
	}
	options.Plan, options.LocalOnly = p, true
	for _, app := range tree.Render(ctx, given, options) {
		if len(app.Path) > 1 && slices.Contains(names, app.Name()) {
			displaced[app.Package.ID] = append(displaced[app.Package.ID], app.Name())
		}
	}
	return displaced
}

// notPublishedRule names what is wrong only with the published copy of a repository.
const notPublishedRule = "not-runnable"

// needsSurvey reports whether the platform has a repository, and the survey that the cluster holds may be out of date.
func (in *inputs) needsSurvey(input plan.Input) bool {
	isRepository := func(src *load.Source) bool { return src.IsRepository() }
	if !slices.ContainsFunc(slices.Concat(input.Stored, input.Given), isRepository) {
		return false
	}
	usesOwnFiles := slices.ContainsFunc(input.Given, func(src *load.Source) bool { return !src.Builtin })
	removes := input.Prune || len(input.Remove) > 0
	return in.Repos.changesTheTree() || usesOwnFiles || removes ||
		input.Changes.Patches != nil || input.Changes.Images != nil
}

// treeOptions returns the options for all that one reading of the request renders.
func (in *inputs) treeOptions(kubeVersion string) tree.Options {
	return tree.Options{
		Fetcher: in.fetcher, KubeVersion: kubeVersion, Repeatable: in.Repeatable, Cache: in.Cache, History: in.history,
		Spare: in.spare,
	}
}
