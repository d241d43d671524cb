package check

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// objects returns the problems of a rendered plan, and checks its objects against the CRDs among them.
//
// A fault in a plain directory is certain, and so is a limit that was passed. Any other error gets the
// severity doubtful, since a cluster may see it differently: through its build options, the APIs that
// a chart asks for, or a webhook that fills in fields.
func objects(p *plan.Plan, rendered tree.Tree, doubtful problem.Severity) problem.List {
	var objects []yamldoc.Document
	var certain, other problem.List
	for _, app := range rendered {
		objects = append(objects, app.Objects...)
		if len(app.Problems) > 0 && isPlain(app.Parent) {
			certain.Add(app.Problems)
		} else {
			other.Add(app.Problems)
		}
	}
	other.Add(againstCRDs(objects))
	for i, fault := range other {
		if fault.Severity == problem.Error && !fault.Limit {
			other[i].Severity = doubtful
		}
	}
	problems := slices.Concat(certain, other, coreObjects(p, rendered))
	tree.RestoreLines(p, problems)
	return problems
}

// skipped warns of each Application that could not be rendered.
func skipped(rendered tree.Tree) (warnings problem.List) {
	for _, app := range rendered {
		if app.Skipped != "" {
			warnings.Warnf(app.At(nil), "%s %s: %s", app.Kind(), app.Name(), app.Skipped)
		}
	}
	return warnings
}

// isPlain reports whether an Application's directories hold no chart and no kustomization.
func isPlain(app *plan.Application) bool {
	return !slices.ContainsFunc(app.Repositories, func(r plan.Repository) bool { return plan.NeedsATool(r.Files) })
}

func againstCRDs(objects []yamldoc.Document) (problems problem.List) {
	checker := schema.New("")
	for _, object := range objects {
		problems.Add(checker.AddCRD(object))
	}
	for _, object := range objects {
		problems.Add(checker.Check(object))
		if object.Name() == "" && yamldoc.String(object.Node, "metadata", "generateName") == "" {
			problems.Errorf(object.At(nil), "the %s has no metadata.name", object.Kind())
		}
	}
	return problems
}
