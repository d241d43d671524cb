package workflow

import (
	"cmp"
	"context"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// DryRun plans and checks as Execute does. It builds nothing, starts nothing and writes nothing to the cluster.
func (p *Pass) DryRun(ctx context.Context) (*Forecast, error) {
	forecast := &Forecast{Cluster: cmp.Or(p.Context, p.Name), Changes: []Foreseen{}, Warnings: []string{}}
	_, err := p.within(ctx, func(ctx context.Context) (*Result, error) {
		r := p.Run
		r.env, r.Cache = &environment.Environment{}, render.NewCache()
		defer r.Cache.Close()
		cluster, err := r.openCluster(ctx)
		if err != nil {
			return nil, err
		}
		found, replaced, err := r.lookAt(ctx, cluster)
		if err != nil {
			return nil, err
		} else if p.meansInstalled() {
			r.addInstalled(found.recorded.Record)
		}
		in, err := r.read(ctx)
		if err != nil {
			return nil, err
		}
		var result Result
		ready, err := r.planAndCheck(ctx, cluster, in, found, func(string) {})
		if err := r.report(ready, err, &result); err != nil {
			return nil, err
		}
		if forecast.Remembered = result.Remembered; replaced {
			forecast.add(diff.Removed, "cluster", forecast.Cluster, "with all its packages and data")
		}
		return nil, r.foresee(ctx, cluster, in, ready, forecast)
	})
	return forecast, err
}

// lookAt is inspect for a run that may change nothing. replaced says that --recreate would delete a cluster.
func (r Run) lookAt(ctx context.Context, cluster target.Target) (found inspected, replaced bool, _ error) {
	found = inspected{settings: target.Defaults(r.Name), foreseen: true}
	status, err := cluster.Inspect(ctx)
	switch {
	case r.Recreate:
		return found, err != nil && isBadInput(err) || status.State != target.Absent, nil
	case err != nil:
		return found, false, err
	case status.State == target.Stopped:
		return found, false, stopped(r.Name)
	case status.State == target.Absent && r.Existing:
		return found, false, status.NoPlatform
	case status.State == target.Absent:
		return found, false, nil
	}
	state, err := record.NewStore(status.Client).Read(ctx)
	if err != nil {
		return found, false, err
	}
	found.Status, found.recorded = status, *state
	found.settings, err = cluster.Settings(ctx, state.Record)
	return found, false, err
}

func (r Run) foresee(ctx context.Context, cluster target.Target, in *inputs, ready prepared, f *Forecast) (err error) {
	change, before := ready.change, &plan.Plan{}
	if change.New {
		f.add(diff.Added, "cluster", f.Cluster, "with Argo CD, Gitea and the ingress")
	}
	if change.Recorded.Format > 0 {
		if before, err = planOf(&change.Recorded); err != nil {
			return err
		}
		after := change.After
		after.Node, after.Selection = change.RecordedNode(), change.Plan.Selection
		old, now := flagValues(change.Before, change.Recorded.Credentials), flagValues(after, change.Credentials)
		f.compare("setting", old, now, true)
	}
	f.compare("package", packageDigests(before), packageDigests(change.Plan), false)
	f.compare("value", valuesOf(before), valuesOf(change.Plan), false)
	outdated, err := r.outdatedImages(ctx, cluster, change.Plan)
	if err != nil {
		return err
	}
	for _, one := range outdated {
		if one.Image.Built.Tag == "" {
			f.add(diff.Added, "image", one.Image.Name, "would be built")
		} else {
			f.add(diff.Changed, "image", one.Image.Name, "would be built again, and its pods replaced if it then differs")
		}
	}
	f.compare("Secret", secretsOf(before, nil), secretsOf(change.Plan, ready.supplied.changed), false)
	return r.foreseeObjects(ctx, in, ready, before, f)
}

// foreseeObjects compares the plan with the cluster, or else with nothing.
func (r Run) foreseeObjects(
	ctx context.Context, in *inputs, ready prepared, before *plan.Plan, f *Forecast,
) (err error) {
	p, options := ready.change.Plan, in.treeOptions(ready.change.After.Node.KubeVersion)
	draft := &Draft{Plan: p, published: p, network: r.Network, options: options}
	var comparison *diff.Comparison
	if ready.change.Recorded.Format > 0 {
		named := func(id string) bool {
			return slices.ContainsFunc(in.plan.Given, func(src *load.Source) bool { return src.ID == id })
		}
		if comparison, err = compareLive(ctx, ready.found.Client, before, draft, named); err != nil {
			return err
		}
	} else {
		draft.options.Plan, draft.options.Repeatable = p, true
		after := diff.SideOf(p.Packages, draft.Tree(ctx, false), nil)
		comparison = diff.Compare(diff.Side{}, after, diff.SchemasOf(draft.options.KubeVersion, diff.Side{}, after))
	}
	f.addReport(comparison.Report("", 0))
	return context.Cause(ctx)
}
