package workflow

import (
	"cmp"
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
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
	// published is the plan as create would apply it, if that was asked for. Plan has repositories as they are written.
	published *plan.Plan
	ignore    check.Ignore
}

// Draft plans a request.
func (r Request) Draft(ctx context.Context) (*Draft, error) { return r.draft(ctx, false) }

func (r Request) draft(ctx context.Context, publish bool) (*Draft, error) {
	r.Cache = cmp.Or(r.Cache, render.NewCache())
	defer r.Cache.Close() // which ends its workers, and keeps its outputs
	in, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	settings, faults := r.settle(target.Defaults(r.Name))
	settings.Platform.Exposed = settings.Platform.ExternalURL != ""
	input := in.plan
	input.Platform, input.Selection, input.Credentials = settings.Platform, settings.Selection, credentials.Placeholder()
	options := in.treeOptions(settings.Node.KubeVersion)
	options.LocalOnly = !r.Fetch
	made := in.makePlan(ctx, input, options, publish)
	p, problems := made.written, made.problems
	p.Notes, options.Plan, options.Whole = made.notes, p, true
	problems.Add(in.problems)
	problems.Add(faults)

	d := &Draft{Plan: p, Problems: problems.Sorted(), network: r.Network, options: options, published: made.Plan}
	d.ignore = in.ignore
	return d, context.Cause(ctx)
}

// CheckApplications adds the faults of the packages' own Applications to Problems, and renders nothing.
func (d *Draft) CheckApplications() {
	options := check.Options{KubeVersion: d.options.KubeVersion, Ignore: d.ignore}
	d.Problems = append(d.ignore.Filter(d.Problems), check.Applications(d.Plan, options)...).Sorted()
}

// Tree renders the Applications. Without fetch, it skips those that need an outside chart or repository.
func (d *Draft) Tree(ctx context.Context, fetch bool) tree.Tree {
	options := d.options
	options.LocalOnly = !fetch
	defer options.Cache.Close()
	return tree.Render(d.network.Trusting(ctx), d.Packages, options)
}

// Check gives the verdict on the draft and its tree, which was rendered with or without fetch.
func (d *Draft) Check(rendered tree.Tree, fetch bool) check.Verdict {
	options := check.Options{KubeVersion: d.options.KubeVersion, Fetched: fetch, Ignore: d.ignore}
	if d.Problems.Err() != nil { // What is then wrong in a built-in package only follows from that.
		options.Only = func(pkg *plan.Package) bool { return !pkg.Builtin }
	}
	return check.Run(d.Plan, rendered, options).With(d.Problems, d.ignore)
}
