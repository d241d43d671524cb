package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// Draft is a plan for a new cluster, made with none at hand.
type Draft struct {
	*plan.Plan
	Problems problem.List
	network  Network
	options  tree.Options
}

// Draft plans a request and checks its Applications.
// With deep, it also checks what they deploy from cnoe:// directories.
func (r Request) Draft(ctx context.Context, deep bool) (*Draft, error) {
	in, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	settings, faults := r.settle(target.Defaults(r.Name))
	settings.Platform.Exposed = settings.Platform.ExternalURL != ""
	input := in.plan
	input.Platform, input.Selection, input.Credentials = settings.Platform, settings.Selection, credentials.Placeholder()
	p, problems := plan.Make(input)
	problems.Add(in.problems)
	problems.Add(faults)
	problems.Add(check.Applications(p))

	options := tree.Options{Fetcher: in.fetcher, KubeVersion: settings.Node.KubeVersion}
	if deep {
		local := options
		local.LocalOnly = true
		problems.Add(check.Objects(p, tree.Render(ctx, p.Packages, local), problem.Error))
	}
	return &Draft{Plan: p, Problems: problems.Sorted(), network: r.Network, options: options}, context.Cause(ctx)
}

// CheckFetched renders every Application, from outside charts and repositories too, and adds what it
// finds to Problems. It takes the place of Draft's deep check.
func (d *Draft) CheckFetched(ctx context.Context) error {
	rendered := d.render(ctx)
	d.Problems.Add(check.Objects(d.Plan, rendered, problem.Error))
	d.Problems.Add(check.Skipped(rendered))
	d.Problems = d.Problems.Sorted()
	return context.Cause(ctx)
}

func (d *Draft) render(ctx context.Context) tree.Tree {
	return tree.Render(d.network.Trusting(ctx), d.Packages, d.options)
}
