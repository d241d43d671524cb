package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

func checkApplications(p *plan.Plan) (problems problem.List) {
	checker := schema.New()
	for _, pkg := range p.Packages {
		for _, app := range pkg.Applications {
			problems.Add(checker.Check(app.Document))
			problems.Add(checkMeaning(app.Document))
		}
	}
	return problems
}

// checkMeaning finds what Argo CD's schema allows and Argo CD itself refuses.
func checkMeaning(app yamldoc.Document) (problems problem.List) {
	spec := yamldoc.Get(app.Node, "spec")
	if app.Kind() != "Application" || spec == nil {
		return nil
	}
	if yamldoc.Get(spec, "source") == nil && len(yamldoc.Items(yamldoc.Get(spec, "sources"))) == 0 && yamldoc.Get(spec, "sourceHydrator") == nil {
		problems.Errorf(app.At(spec), "Application %s has no spec.source or spec.sources", app.Name())
	}
	if to := yamldoc.Get(spec, "destination"); to != nil && (yamldoc.String(to, "server") == "") == (yamldoc.String(to, "name") == "") {
		problems.Errorf(app.At(to), "spec.destination needs either server or name: write server: https://kubernetes.default.svc")
	}
	return problems
}

// checkDeployed renders what some packages deploy, as far as that needs no network, and checks it.
func (in *inputs) checkDeployed(ctx context.Context, p *plan.Plan, packages []*plan.Package, s Settings, doubtful problem.Severity) problem.List {
	return checkRendered(p, in.render(ctx, packages, s, true), doubtful)
}

// CheckFetched renders every Application, from outside charts and repositories too, and adds what it finds to Problems.
// It takes the place of Draft's deep check.
func (d *Draft) CheckFetched(ctx context.Context) error {
	results := d.manifests(ctx)
	d.Problems.Add(checkRendered(d.Plan, results, problem.Error))
	for _, result := range results {
		if app := result.Application; result.Skipped != "" {
			d.Problems.Warnf(app.At(nil), "%s %s: %s", app.Kind(), app.Name(), result.Skipped)
		}
	}
	d.Problems = d.Problems.Sorted()
	return context.Cause(ctx)
}

// checkRendered checks objects against the CRDs among them.
// A fault in a plain directory is certain. Any other has the severity doubtful, since a cluster may see it
// differently: through its build options, the APIs that a chart asks for, or a webhook that fills in fields.
func checkRendered(p *plan.Plan, results []Rendered, doubtful problem.Severity) problem.List {
	var objects []yamldoc.Document
	var certain, other problem.List
	for _, rendered := range results {
		if objects = append(objects, rendered.Objects...); rendered.plain {
			certain.Add(rendered.Problems)
		} else {
			other.Add(rendered.Problems)
		}
	}
	checker := schema.New()
	for _, object := range objects {
		other.Add(checker.AddCRD(object))
	}
	for _, object := range objects {
		other.Add(checker.Check(object))
		if object.Name() == "" && yamldoc.String(object.Node, "metadata", "generateName") == "" {
			other.Errorf(object.At(nil), "the %s has no metadata.name", object.Kind())
		}
	}
	for i := range other {
		if other[i].Severity == problem.Error {
			other[i].Severity = doubtful
		}
	}
	certain.Add(other)
	restoreLines(p, certain)
	return certain
}
