package check

import (
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

// checkTests holds the objects of the packages' tests to their schemas. A run deploys none of them.
func checkTests(p *plan.Plan, checker *schema.Checker, options Options) (problems problem.List) {
	for _, pkg := range p.Packages {
		if options.Deploying || options.Only != nil && !options.Only(pkg) {
			continue
		}
		for _, test := range pkg.Tests {
			for _, object := range test.Objects {
				for _, one := range checker.Check(object).Under(schema.RuleInvalid) {
					one.Object = nameOf(object.Identity(""))
					problems = append(problems, one)
				}
			}
		}
	}
	return problems
}
