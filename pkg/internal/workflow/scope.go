package workflow

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// scope says which packages a run is about. It applies all, but a fault in another is not its failure.
type scope struct {
	// all says that it names none, or prunes, and so is about every one.
	all bool
	// named are the installed packages that it names, and implied those that it asks for without naming them.
	named, implied []string
	// gone are those that it removes, or whose removal it names again.
	gone []string
}

// scope compares the plan with the record as it was before the run.
func (r Run) scope(in *inputs, change target.Change) scope {
	before := change.Recorded.Record
	s := scope{all: len(in.plan.Given)+len(r.Remove) == 0 || r.Prune}
	for _, pkg := range change.Plan.Packages {
		switch {
		case slices.ContainsFunc(in.plan.Given, func(given *load.Source) bool { return given.ID == pkg.ID }):
			s.named = append(s.named, pkg.Name)
		// Every create asks for the reference implementation, so the same command must finish or fail it.
		case !before.Installed(pkg.ID), !r.Existing && pkg.Builtin && slices.Contains(change.Reference, pkg.ID):
			s.implied = append(s.implied, pkg.Name)
		}
	}
	for _, name := range r.Remove {
		s.gone = append(s.gone, before.NameOf(name))
	}
	for _, old := range before.Packages {
		if !slices.ContainsFunc(change.Plan.Packages, func(pkg *plan.Package) bool { return pkg.ID == old.ID }) {
			s.gone = append(s.gone, old.Name)
		}
	}
	for _, old := range before.Removed {
		if old.Volumes && len(r.Remove) == 0 { // The run that was to delete them may have been cut short.
			s.gone = append(s.gone, old.Name)
		}
	}
	if len(s.named)+len(r.Remove) == 0 {
		for _, pkg := range change.Plan.Packages {
			s.named = append(s.named, pkg.Name)
		}
	}
	return s
}

// deletesVolumesOf reports whether --delete-volumes means a package. It never means one that was removed
// earlier, unless that is named again.
func (s scope) deletesVolumesOf(name string) bool {
	return slices.Contains(s.named, name) || slices.Contains(s.gone, name)
}

func (s scope) awaitsRemovalOf(name string) bool { return s.all || s.deletesVolumesOf(name) }
