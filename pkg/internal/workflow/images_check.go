package workflow

import (
	"context"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/build"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// checkImages finds what would keep an image from being built, or from running. It needs no cluster.
func (in *inputs) checkImages(ctx context.Context, published *plan.Plan, options tree.Options) (problems problem.List) {
	for _, image := range published.Images {
		if image.Dir != "" && in.Exported == nil {
			_, faults := build.Locate(image)
			problems.Add(faults)
		}
	}
	packages := slices.DeleteFunc(slices.Clone(published.Packages), func(pkg *plan.Package) bool {
		isAbout := slices.Contains(in.plan.Given, pkg.Source) || in.plan.Changes.Images != nil
		return !isAbout || len(published.Tags(pkg)) == 0
	})
	options.Plan, options.LocalOnly = published, true
	return append(problems, check.Images(published, tree.Render(ctx, packages, options), in.Building.Push)...)
}

// checkBuilds finds what keeps this run from building.
func (r Run) checkBuilds(cluster target.Target, p *plan.Plan) (problems problem.List) {
	_, isOthers := cluster.(target.Shared)
	for _, image := range p.Images {
		switch {
		case image.Dir == "" && image.Built.Recipe != image.Recipe():
			problems.Errorf(image.At, "the image %s would have to be built, and this run has not read its sources: "+
				"name the package with -p", image.Name)
		case image.Dir == "":
		case !r.Building.trusts(image.Package):
			problems.Errorf(image.At, "building the image %s would run commands from %s on this machine: "+
				"read them, and give --trust %s", image.Name, image.Package.Origin, image.Package.Name)
		case isOthers && !r.Building.Push:
			problems.Errorf(image.At, "the nodes of an existing cluster can have the image %s only from a registry: "+
				"give --push-images to push it to the one in its name", image.Name)
		}
	}
	return problems
}
