// Package check finds, with no cluster, what Argo CD or the API server would refuse in a plan, and what
// would be deployed and then not work.
package check

import (
	"cmp"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// Options say what a plan is judged for.
type Options struct {
	KubeVersion string
	// Bare, if it is set, is a Checker for that version with no CRD added, which several checks may share.
	Bare *schema.Checker
	// Deploying leaves as errors only what the cluster or Argo CD is certain to refuse.
	Deploying bool
	// Customized says that the cluster may have webhooks, APIs and feature gates that a new one lacks.
	Customized bool
	// Fetched says that every Application was meant to be rendered, so that one which was not is a warning.
	Fetched bool
	// Only, if it is set, chooses the packages to report on. The others still provide what they deploy.
	Only   func(*plan.Package) bool
	Ignore Ignore
}

// Run checks a plan's Applications, and what they deploy as far as the tree has it.
func Run(p *plan.Plan, rendered tree.Tree, options Options) Verdict {
	apps := applicationsOf(p, rendered, options)
	argoCD := readArgoCD(p, apps)
	checkers := identify(p, apps, argoCD, cmp.Or(options.Bare, schema.New(options.KubeVersion)))
	found := slices.Concat(
		checkSchemas(apps, checkers, options),
		checkApplications(p, apps, argoCD),
		checkNames(apps),
		checkProjects(apps, argoCD),
		checkApplying(apps),
		checkOwners(apps),
		checkCore(p, apps, options),
		checkReferences(p, apps, options),
	)
	verdict := conclude(p, apps, append(found, checkRendering(apps, found, options)...), options)
	for _, one := range checkTests(p, checkers[local], options).Sorted() {
		if options.Ignore.covers(one) {
			verdict.Silenced++
		} else {
			verdict.Problems = append(verdict.Problems, one)
		}
	}
	verdict.Problems = verdict.Problems.Sorted()
	return verdict
}

// With returns the verdict with the problems of planning among its own.
func (v Verdict) With(planning problem.List, ignore Ignore) Verdict {
	kept := ignore.Filter(planning)
	v.Problems, v.Silenced = slices.Concat(v.Problems, kept.Under(RuleInput)).Sorted(), v.Silenced+len(planning)-len(kept)
	return v
}

// Applications checks a plan's Applications and ApplicationSets themselves, and renders nothing.
func Applications(p *plan.Plan, options Options) problem.List {
	apps, checker := applicationsOf(p, nil, options), schema.New(options.KubeVersion)
	var found findings
	for _, app := range slices.DeleteFunc(apps, func(app *application) bool { return app.direct }) {
		for _, one := range checker.Check(app.Document) {
			found.adopt(app.self, one)
		}
		found = append(found, checkSpec(app)...)
	}
	return conclude(p, nil, found, options).Problems
}
