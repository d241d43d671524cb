// Package survey works out how to run a repository as it is: where its tree starts, which cluster the local one
// stands for, and what is left out. It renders the tree as written, and its result is an input of the plan.
package survey

import (
	"context"
	"reflect"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// maxRounds bounds how often a tree is rendered for the clusters and settings that it brings itself.
const maxRounds = 3

// Result is a survey, with what the user should be told of it.
type Result struct {
	Survey   *plan.Survey
	Problems problem.List
	Notes    []string
}

// Take surveys the repositories of a plan that was made as written, and with an empty survey. The survey before,
// which may be nil, tells a root that has broken from a file that never was one.
func Take(ctx context.Context, draft *plan.Plan, before *plan.Survey, options tree.Options) Result {
	options.Whole = false
	var indexes []*index
	for _, pkg := range draft.Repositories() {
		indexes = append(indexes, newIndex(pkg))
	}
	choices := draft.Overrides.Repositories
	found := &plan.Survey{Cluster: played(choices, nil, indexes), Settings: writtenSettings(indexes)}
	for round := 1; ; round++ {
		v := view{draft: draft, survey: found, options: options}
		roots, result := findRoots(ctx, v, indexes, before)
		if result.Survey = found; result.Problems.Err() != nil || ctx.Err() != nil {
			return result
		}
		var asked requests
		v.options.Asked = asked.add
		rendered := v.render(ctx, roots, true)
		declared := declaredClusters(roots, rendered)
		next := &plan.Survey{Cluster: played(choices, declared, indexes), Settings: settings(roots, rendered, indexes)}
		same := reflect.DeepEqual(next.Cluster, found.Cluster) &&
			next.Settings[plan.BuildOptionsKey] == found.Settings[plan.BuildOptionsKey]
		if found = next; !same && round < maxRounds {
			continue
		}
		found.Others, found.Namespace = others(declared, found.Cluster), namespaceOf(rendered)
		runs := newRuns(rendered)
		roots = withProjects(settle(roots, runs), runs, indexes)
		found.Members, found.Places = runs.members(draft, found.Namespace), runs.places()
		projects := projectsOf(roots, runs)
		found.Servers = servers(found.Cluster, projects)
		found.Repositories = map[string]*plan.Surveyed{}
		for _, pkg := range draft.Repositories() {
			found.Repositories[pkg.ID] = asked.surveyed(ctx, pkg, options.History, projects)
		}
		for _, r := range roots {
			surveyed, stored := found.Repositories[r.pkg.ID], plan.NewRoot(r.from, r.Document)
			stored.Skipped = r.skipped
			surveyed.Roots = append(surveyed.Roots, stored)
		}
		result.Survey = found
		result.Problems = slices.Concat(result.Problems,
			checkURLs(draft, runs, &asked), checkChoices(choices, declared, rendered), cycles(rendered))
		result.Notes = append(result.Notes, describe(found)...)
		return result
	}
}

// view renders Applications of the repositories, with what is known of those so far.
type view struct {
	draft   *plan.Plan
	survey  *plan.Survey
	options tree.Options
}

// render renders the trees of some roots. With packages it adds the user's packages, which may use a repository too.
func (v view) render(ctx context.Context, roots []root, packages bool) tree.Tree {
	p := *v.draft
	p.Overrides.Survey, v.options.Plan = v.survey, &p
	var rendered []*plan.Package
	for _, pkg := range p.Packages {
		if !pkg.IsRepo() {
			if packages && !pkg.Builtin {
				rendered = append(rendered, pkg)
			}
			continue
		}
		rooted := *pkg // which has none yet
		for _, r := range roots {
			if r.pkg == pkg && load.IsApplication(r.Document) {
				rooted.Applications = append(rooted.Applications, &plan.Application{Document: r.Document})
			}
		}
		rendered = append(rendered, &rooted)
	}
	return tree.Render(ctx, rendered, v.options)
}

// cycles are errors for any command, since a run could never remove such a tree in order.
func cycles(rendered tree.Tree) (problems problem.List) {
	for _, app := range rendered {
		for _, p := range app.Problems {
			if app.Package.IsRepo() && (p.Rule == tree.CycleRule || p.Limit) {
				problems = append(problems, p)
			}
		}
	}
	return problems
}
