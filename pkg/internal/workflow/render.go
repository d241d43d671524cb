package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// Output is what render gives.
type Output = tree.Output

// DraftToPublish is Draft for a caller that wants its Output. What would keep a repository from running is only a
// warning there.
func (r Request) DraftToPublish(ctx context.Context) (*Draft, error) {
	r.Fetch = true
	d, err := r.draft(ctx, true)
	if err != nil {
		return nil, err
	}
	for i := range d.Problems {
		if d.Problems[i].Rule == notPublishedRule {
			d.Problems[i].Severity = problem.Warning
		}
	}
	return d, nil
}

// Output encodes the Applications or, with manifests, what they deploy. With files it adds the published directories.
// Beside an error, a repository's output has the Applications that are not at fault.
func (d *Draft) Output(ctx context.Context, manifests, files bool) (*Output, error) {
	p, options := d.published, d.options
	options.Plan, options.Whole = p, false
	defer options.Cache.Close()
	apps := tree.Unrendered(p.Packages)
	if manifests {
		apps = tree.Render(d.network.Trusting(ctx), p.Packages, options)
	} else if repositories := p.Repositories(); len(repositories) > 0 {
		apps = append(apps, tree.Render(d.network.Trusting(ctx), repositories, options).Descendants()...)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	output, err := apps.Output(p)
	if output == nil || err != nil && len(p.Repositories()) == 0 {
		return nil, err
	}
	if files {
		output.AddPublished(p.Packages)
	}
	return output, err
}
