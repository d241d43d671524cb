// Package check finds, with no cluster, what Argo CD or the API server would refuse in a plan.
package check

import (
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

// Applications checks a plan's Applications and ApplicationSets themselves, and renders nothing.
func Applications(p *plan.Plan) (problems problem.List) {
	checker := schema.New("")
	for _, pkg := range p.Packages {
		for _, app := range pkg.Applications {
			problems.Add(checker.Check(app.Document))
			problems.Add(sourceAndDestination(app.Document))
		}
	}
	return problems
}

// sourceAndDestination finds what Argo CD's schema allows and Argo CD itself refuses.
func sourceAndDestination(app yamldoc.Document) (problems problem.List) {
	spec := yamldoc.Get(app.Node, "spec")
	if app.Kind() != "Application" || spec == nil {
		return nil
	}
	hasSource := yamldoc.Get(spec, "source") != nil || len(yamldoc.Items(yamldoc.Get(spec, "sources"))) > 0
	if !hasSource && yamldoc.Get(spec, "sourceHydrator") == nil {
		problems.Errorf(app.At(spec), "Application %s has no spec.source or spec.sources", app.Name())
	}
	destination := yamldoc.Get(spec, "destination")
	hasServer, hasName := yamldoc.String(destination, "server") != "", yamldoc.String(destination, "name") != ""
	if destination != nil && hasServer == hasName {
		problems.Errorf(app.At(destination),
			"spec.destination needs either server or name: write server: https://kubernetes.default.svc")
	}
	return problems
}
