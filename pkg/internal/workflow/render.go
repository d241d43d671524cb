package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// Output is what render gives.
type Output = tree.Output

// Output encodes the Applications or, with manifests, what they deploy.
// With files it adds the published directories.
func (d *Draft) Output(ctx context.Context, manifests, files bool) (*Output, error) {
	apps := tree.Unrendered(d.Packages)
	if manifests {
		apps = d.Tree(ctx, true)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	output, err := apps.Output(d.Plan)
	if err == nil && files {
		output.AddPublished(d.Packages)
	}
	return output, err
}
