package survey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// NoRootsRule names the problem of repositories that have no Application to start from.
const NoRootsRule = "no-roots"

// root is an Application or ApplicationSet that nothing else deploys, or an object that stands beside one.
type root struct {
	yamldoc.Document
	pkg *plan.Package
	// from is the path of the candidate that it was found in.
	from    string
	skipped bool
}

// findRoots opens candidates from the top of the repositories down, and passes over those that the ones before deploy.
// So it builds little more than the tree itself.
func findRoots(ctx context.Context, v view, indexes []*index, before *plan.Survey) ([]root, Result) {
	var result Result
	byDepth := map[int][]*candidate{}
	g := newGraph()
	for _, x := range indexes {
		candidates, problems := x.candidates(v.draft.Overrides.Repositories.Roots[x.pkg.ID])
		result.Problems.Add(problems)
		for _, c := range candidates {
			byDepth[c.depth()], g.candidates = append(byDepth[c.depth()], c), append(g.candidates, c)
		}
	}
	// What a skipped Application deploys, or one for another cluster, is no root either.
	whole := *v.draft
	whole.Overrides.Repositories.Skip, v.draft = nil, &whole
	local := v
	local.options.LocalOnly, local.options.Whole = true, true
	var opened []*candidate
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		wave := slices.DeleteFunc(byDepth[depth], g.deploys)
		open(ctx, v, wave)
		g.add(local.render(ctx, g.start(wave), false))
		opened = append(opened, wave...)
	}
	tops := g.tops()
	chosen := map[*candidate]bool{}
	var roots []root
	var starts []string
	for _, top := range tops {
		if roots = append(roots, top.root); !chosen[top.candidate] {
			chosen[top.candidate], starts = true, append(starts, top.place(top.path))
		}
	}
	for _, c := range opened {
		if !chosen[c] && (c.named || !g.deploys(c)) {
			result.Problems.Add(c.unusable())
		}
	}
	for _, x := range indexes {
		if v.draft.Overrides.Repositories.Roots[x.pkg.ID] == nil && before != nil {
			result.Problems.Add(g.lostRoots(x, before.Repositories[x.pkg.ID], opened))
		}
	}
	beside, faults := besideRoots(tops)
	result.Problems = slices.Concat(result.Problems, faults, g.ambiguities(tops), checkRootURLs(v.draft, indexes, roots))
	if len(roots) == 0 && result.Problems.Err() == nil && !hasOwnPackages(v.draft) {
		advice := "write one, or name what makes them with --root"
		if len(result.Problems) > 0 {
			advice = "the warnings name what may have one, and could not be read"
		}
		result.Problems.Rule(NoRootsRule).Errorf(problem.Place{File: indexes[0].pkg.Origin},
			"has no Application or ApplicationSet to start from: %s", advice)
	}
	if len(roots) > 0 && result.Problems.Err() == nil {
		result.Notes = []string{"the tree starts at " + listed(starts, ", ")}
	}
	return append(roots, beside...), result
}

func hasOwnPackages(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Packages, func(pkg *plan.Package) bool { return !pkg.IsRepo() && !pkg.Builtin })
}

// unreadRule names the warning for a file that may have been meant for a root, or to stand beside one.
const unreadRule = "unread-root"

// unusable says why a candidate that nothing deploys gives no root.
func (c *candidate) unusable() (problems problem.List) {
	misspelt := slices.IndexFunc(c.objects, func(object yamldoc.Document) bool {
		isOurs := object.Kind() == "Application" || object.Kind() == "ApplicationSet"
		return isOurs && !load.IsApplication(object) && strings.HasPrefix(object.APIVersion(), "argoproj.io")
	})
	switch at := (problem.Place{File: c.place(c.path)}); {
	case len(c.faults) > 0 && (c.named || c.faults.HasLimit()):
		return c.faults
	case c.named && len(c.applications()) == 0:
		problems.Errorf(at, "holds no Application or ApplicationSet: name another with --root")
	case len(c.faults) > 0 && !c.isTemplate(c.file):
		problems.Rule(unreadRule).Warnf(at, "nothing deploys this, and it is not taken for a root: %s", c.faults[0])
	case misspelt >= 0:
		problems.Rule(unreadRule).Warnf(c.objects[misspelt].At(nil),
			"this is not taken for a root: it needs apiVersion: argoproj.io/v1alpha1")
	}
	return problems
}

// lostRoots refuses a file that gave a root before, is still there, and gives none now. It is more likely broken or
// half saved than meant so, and all below it would be removed.
func (g *graph) lostRoots(x *index, before *plan.Surveyed, opened []*candidate) (problems problem.List) {
	byPath := map[string]*candidate{}
	for _, c := range opened {
		if c.index == x {
			byPath[c.path] = c
		}
	}
	for _, r := range ptr.Deref(before, plan.Surveyed{}).Roots {
		file, c := cmp.Or(x.builds[r.From], r.From), byPath[r.From]
		_, exists := x.files[file]
		switch {
		case !exists || x.used[r.From] || g.read[x.place(file)] || r.Skipped || !load.IsApplication(r.Document()):
		case c != nil && len(c.faults) > 0:
			problems.Add(c.faults)
		case c == nil || len(c.applications()) == 0:
			problems.Errorf(problem.Place{File: x.place(r.From)}, "no longer holds the root %s, so all of its tree would be "+
				"removed: mend it, delete it, or say with --root where the tree starts now", r.Document().Name())
		}
	}
	return problems
}

// besideRoots returns the objects that stand beside roots, each once. It leaves those of no use to later steps.
func besideRoots(tops []top) (objects []root, warnings problem.List) {
	opened, seen := map[string]bool{}, map[yamldoc.Identity]bool{}
	for _, top := range tops {
		// Manifests of one directory have the same neighbours.
		near := top.objects
		if key := top.place(path.Dir(top.file)); top.built || !opened[key] {
			near, opened[key] = top.beside(&warnings), true
		}
		for _, object := range near {
			id := object.Identity("")
			if id.Namespace = ""; !seen[id] && (load.ConfiguresArgoCD(object) || holdsSettings(object)) {
				seen[id], objects = true, append(objects, root{Document: object, pkg: top.pkg, from: top.path})
			}
		}
	}
	return objects, warnings
}

// listed joins the first few of some names.
func listed(names []string, between string) string {
	const most = 12
	if len(names) > most {
		names = append(slices.Clone(names[:most]), fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, between)
}
