package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

func (in *inputs) makePlan(input plan.Input) *plan.Plan {
	p, problems := plan.Make(input)
	in.problems.Add(problems)
	return p
}

func checkApplications(p *plan.Plan) problem.List { return check.Applications(p) }

// checkDeployed renders what some packages deploy, as far as that needs no network, and checks it.
func (in *inputs) checkDeployed(
	ctx context.Context, p *plan.Plan, packages []*plan.Package, s Settings, doubtful problem.Severity,
) problem.List {
	options := tree.Options{Fetcher: in.fetcher, KubeVersion: s.Node.KubeVersion, LocalOnly: true}
	return check.Objects(p, tree.Render(ctx, packages, options), doubtful)
}
