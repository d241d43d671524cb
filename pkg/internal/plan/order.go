package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// requiresAnnotation lists the Applications of the same package that must be healthy first.
const requiresAnnotation = "idpbuilder.dev/requires"

func (p *planner) order() {
	packages := slices.SortedFunc(slices.Values(p.plan.Packages), func(a, b *Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	requires := func(pkg *Package) []*Package { return pkg.Requires }
	p.plan.Packages = dependenciesFirst(packages, requires, func(cycle []*Package) {
		names := cycle[0].Spec.Requires
		i := slices.IndexFunc(names, func(name spec.Name) bool { return len(named(cycle[1:2], name.Value)) > 0 })
		p.problems.Errorf(names[i].At, "packages require each other in a cycle: %s", strings.Join(namesOf(cycle), " → "))
	})
}

// orderApplications runs after patching, which may set the annotation.
func (p *planner) orderApplications(pkg *Package) {
	byName := map[string][]*Application{}
	var names []string
	for _, app := range pkg.Applications {
		byName[app.Name()], names = append(byName[app.Name()], app), append(names, app.Name())
	}
	annotation := func(app *Application) problem.Place {
		return app.At(yamldoc.Get(app.Node, "metadata", "annotations", requiresAnnotation))
	}
	for _, app := range pkg.Applications {
		for name := range strings.SplitSeq(yamldoc.String(app.Node, "metadata", "annotations", requiresAnnotation), ",") {
			if name = strings.TrimSpace(name); name != "" && byName[name] == nil && !slices.Contains(pkg.shadowed, name) {
				p.problems.Errorf(annotation(app), "requires %q: this package has no such Application%s",
					name, problem.Suggest(name, names))
			}
			for _, required := range byName[name] {
				app.Requires = append(app.Requires, required)
				p.refuseManual(annotation(app), required)
			}
		}
	}
	requires := func(app *Application) []*Application { return app.Requires }
	pkg.Applications = dependenciesFirst(pkg.Applications, requires, func(cycle []*Application) {
		var names []string
		for _, app := range cycle {
			names = append(names, app.Name())
		}
		p.problems.Errorf(annotation(cycle[0]), "Applications require each other in a cycle: %s", strings.Join(names, " → "))
	})
	for _, name := range pkg.Spec.Requires {
		for _, required := range named(pkg.Requires, name.Value) {
			for _, app := range required.Applications {
				p.refuseManual(name.At, app)
			}
		}
	}
}

func (p *planner) refuseManual(at problem.Place, required *Application) {
	path := []string{"spec", "syncPolicy", "automated"}
	if required.Kind() == "ApplicationSet" {
		if yamldoc.Get(required.Node, "spec", "templatePatch") != nil {
			return // only the generated Applications can tell
		}
		path = append([]string{"spec", "template"}, path...)
	}
	automated, ok := yamldoc.Value(yamldoc.Get(required.Node, path...)).(map[string]any)
	if !ok || automated["enabled"] == false {
		p.problems.Errorf(at,
			"requires %s %s (%s), which has no automated sync and so would never be ready: give it syncPolicy.automated",
			required.Kind(), required.Name(), required.At(nil))
	}
}

// dependenciesFirst returns the items by the length of their longest chain of requirements, and
// otherwise in the order given. It reports each cycle, with its first item repeated at the end.
func dependenciesFirst[T comparable](items []T, requires func(T) []T, cycle func([]T)) []T {
	const visiting = -1
	depth := make(map[T]int, len(items))
	var stack []T
	var visit func(T) int
	visit = func(item T) int {
		if known, seen := depth[item]; seen {
			if known == visiting {
				cycle(append(slices.Clone(stack[slices.Index(stack, item):]), item))
			}
			return known
		}
		depth[item], stack = visiting, append(stack, item)
		deepest := 0
		for _, required := range requires(item) {
			deepest = max(deepest, visit(required)+1)
		}
		depth[item], stack = deepest, stack[:len(stack)-1]
		return deepest
	}
	for _, item := range items {
		visit(item)
	}
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(depth[a], depth[b]) })
}
