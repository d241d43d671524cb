package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// planFor plans for the architecture of a machine, or for any if that is nil.
//
// Only a plan tells which architectures the packages need, since those may come from values. If a member of the
// reference implementation that nobody asked for cannot run, the plan is made again without it.
func planFor(
	ctx context.Context, machine target.Machine, intent target.Intent, input plan.Input, say func(string),
	makePlan func(plan.Input) planned,
) (planned, error) {
	p := makePlan(input)
	limited := func(pkg *plan.Package) bool { return len(pkg.Spec.Architectures) > 0 }
	if machine == nil || p.problems.Err() != nil || !slices.ContainsFunc(p.Packages, limited) {
		return p, nil
	}
	nodes, err := surveyArchitectures(ctx, machine, intent, p.Packages, say)
	if err != nil || nodes.native == "" {
		return p, err
	}

	var leftOut []*plan.Package
	for _, pkg := range p.Packages {
		byDefault := pkg.Builtin && slices.Contains(input.Catalog.Reference, pkg.ID) && !intent.Installed(pkg.ID)
		given := slices.ContainsFunc(input.Given, func(src *load.Source) bool { return src.ID == pkg.ID })
		if byDefault && !given && !nodes.run(pkg) {
			// The record keeps this, as it does for a member that was removed. So it is decided, and said, once.
			input.Selection.Removed = append(slices.Clip(input.Selection.Removed), pkg.ID)
			leftOut = append(leftOut, pkg)
		}
	}
	if len(leftOut) > 0 {
		p = makePlan(input)
	}
	for _, pkg := range leftOut {
		// One that a package of the user's requires has come back, and is refused below.
		if slices.Contains(p.Selection.Removed, pkg.ID) {
			p.problems.Warnf(problem.Place{}, "%s, with no known emulator: it is left out, with the members "+
				"that require it. To have it, add -p builtin:%s, and turn on emulation%s",
				nodes.mismatch(pkg), pkg.ID, nodes.otherImage(pkg))
		}
	}
	p.problems.Add(nodes.check(p.Packages, intent))
	return p, nil
}

// architectures are those whose images the nodes can run.
type architectures struct {
	native   string
	emulated []string
}

// surveyArchitectures asks about emulation only where a package needs it.
func surveyArchitectures(
	ctx context.Context, machine target.Machine, intent target.Intent, packages []*plan.Package, say func(string),
) (nodes architectures, err error) {
	nodes.native, err = machine.Architecture(ctx)
	emulator, ok := machine.(target.Emulator)
	if err != nil || nodes.native == "" || !ok {
		return nodes, err
	}
	for _, pkg := range packages {
		for _, architecture := range architecturesOf(pkg) {
			if nodes.run(pkg) {
				break
			}
			if emulates, err := emulator.Emulates(ctx, intent, architecture, say); err != nil {
				return nodes, err
			} else if emulates {
				nodes.emulated = append(nodes.emulated, architecture)
			}
		}
	}
	return nodes, nil
}

func architecturesOf(pkg *plan.Package) (names []string) {
	for _, name := range pkg.Spec.Architectures {
		names = append(names, name.Value)
	}
	return names
}

func (a architectures) runNatively(pkg *plan.Package) bool {
	return len(pkg.Spec.Architectures) == 0 || slices.Contains(architecturesOf(pkg), a.native)
}

func (a architectures) run(pkg *plan.Package) bool {
	emulated := func(name string) bool { return slices.Contains(a.emulated, name) }
	return a.runNatively(pkg) || slices.ContainsFunc(architecturesOf(pkg), emulated)
}

// check refuses the packages that cannot run, and warns of a new one that will be emulated.
func (a architectures) check(packages []*plan.Package, intent target.Intent) (problems problem.List) {
	for _, pkg := range packages {
		if a.runNatively(pkg) {
			continue
		}
		at, installed := pkg.Spec.Architectures[0].At, intent.Installed(pkg.ID)
		if a.run(pkg) {
			if !installed {
				problems.Warnf(at, "%s: it will run under emulation, which is slower", a.mismatch(pkg))
			}
			continue
		}
		advice := "leave out the package, and any that requires it"
		if installed {
			advice = "run `idpbuilder package remove " + pkg.Name + "`"
		}
		problems.Errorf(at, "%s: %s%s", a.mismatch(pkg), advice, a.otherImage(pkg))
	}
	return problems
}

func (a architectures) mismatch(pkg *plan.Package) string {
	return fmt.Sprintf("%s runs only on %s, and the nodes are on %s",
		pkg.Name, strings.Join(architecturesOf(pkg), " and "), a.native)
}

// otherImage is the advice for a package whose image, and so its architectures, the user may choose.
func (a architectures) otherImage(pkg *plan.Package) string {
	if _, settable := pkg.Spec.Values["architectures"]; !settable {
		return ""
	}
	return fmt.Sprintf(", or give it an image for %s and add --set '%s.architectures=[%[1]s]'", a.native, pkg.ID)
}
