package workflow

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/build"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// Building has the flags for what a package has this machine do.
type Building struct {
	// Trusted names the remote packages that may run builds, and read variables and files.
	Trusted []string
	// Rebuild builds images whose sources have not changed.
	Rebuild bool
	// Push sends images to their registries, in place of the nodes.
	Push bool
}

func (b Building) trusts(pkg *plan.Package) bool {
	return pkg == nil || !pkg.Remote() || slices.Contains(b.Trusted, pkg.Name)
}

// pending is an image that is to be built.
type pending struct {
	build.Sources
	inputs string
}

// outdatedImages returns those whose sources or recipes have changed, or that a node lacks.
func (r Run) outdatedImages(ctx context.Context, cluster target.Target, p *plan.Plan) (outdated []pending, _ error) {
	loader, loads := cluster.(target.ImageLoader)
	inNodes := sync.OnceValues(func() ([]string, error) { return loader.NodeImages(ctx) })
	for _, image := range p.Images {
		if image.Dir == "" {
			continue
		}
		sources, problems := build.Locate(image)
		if err := problems.Err(); err != nil {
			return nil, err
		}
		inputs, err := sources.Digest(ctx)
		if err != nil {
			return nil, err
		}
		if r.Building.Push { // One that was only loaded is in no registry.
			inputs += " pushed"
		}
		current := !r.Building.Rebuild && image.Built.Inputs == inputs && image.Built.Recipe == image.Recipe()
		if current && loads && !r.Building.Push {
			names, err := inNodes()
			if err != nil {
				return nil, err
			}
			current = slices.Contains(names, nameInNodes(image))
		}
		if !current {
			outdated = append(outdated, pending{sources, inputs})
		}
	}
	return outdated, nil
}

func nameInNodes(image plan.Image) string {
	name, _ := imagecache.FullName(image.Name + ":" + image.Built.Tag) // Planning has checked it.
	return name
}

// builds are the images that a run has built, and has yet to give to the cluster.
type builds struct {
	builder build.Builder
	images  []plan.Image
}

// build builds what is outdated, side by side, and plans again with the new tags.
func (r Run) build(ctx context.Context, cluster target.Target, made planned) (*plan.Plan, builds, error) {
	outdated, err := r.outdatedImages(ctx, cluster, made.Plan)
	if err != nil || len(outdated) == 0 {
		return made.Plan, builds{}, err
	}
	done := builds{images: make([]plan.Image, len(outdated))}
	if done.builder, err = r.newBuilder(ctx, cluster); err != nil {
		return nil, done, err
	}
	group, building := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, one := range outdated {
		group.Go(func() (err error) {
			done.images[i], err = r.buildOne(building, done.builder, one)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, done, err
	}
	input := made.input
	input.Changes.Built = map[string]plan.Built{}
	for _, image := range done.images {
		input.Changes.Built[image.Key()] = image.Built
	}
	tagged, _ := plan.Make(input) // Its problems are the same.
	return tagged, done, nil
}

func (r Run) buildOne(ctx context.Context, builder build.Builder, one pending) (plan.Image, error) {
	image := one.Image
	image.Built = plan.Built{Recipe: image.Recipe(), Inputs: one.inputs}
	err := progress.Step(r.Reporter, "build "+image.Name, func(say func(string)) (err error) {
		image.Built.Tag, err = builder.Build(ctx, one.Sources, say)
		return err
	})
	if err == nil && len(image.Command) > 0 {
		if after, err := one.Digest(ctx); err == nil && !strings.HasPrefix(one.inputs, after) {
			r.Reporter.Warn("the sources of the image " + image.Name + " changed while it was built, so it will be " +
				"built again: if its command writes among them, have Git ignore what it writes")
		}
	}
	return image, err
}

func (r Run) newBuilder(ctx context.Context, to target.Target) (builder build.Builder, err error) {
	builder = build.Builder{Cluster: to.LockName(), Debug: r.Reporter.Debug}
	if loader, ok := to.(target.ImageLoader); ok {
		builder.Engine = loader.Engine()
	} else {
		engine, err := cluster.Connect(ctx, r.Reporter.Debug)
		if err != nil {
			return builder, err
		}
		builder.Engine, builder.Foreign = engine.Program(), true
	}
	if machine, ok := to.(target.Machine); ok {
		builder.Architecture, err = machine.Architecture(ctx)
	}
	return builder, err
}

// deliver gives the cluster what has been built. It comes before the record, which must name no tag that it lacks.
func (r Run) deliver(ctx context.Context, cluster target.Target, built builds) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for _, image := range built.images {
		group.Go(func() error {
			if loader, ok := cluster.(target.ImageLoader); ok && !r.Building.Push {
				return progress.Step(r.Reporter, "load "+image.Name, func(func(string)) error {
					return loader.LoadImage(ctx, built.builder.Name(image), nameInNodes(image))
				})
			}
			return progress.Step(r.Reporter, "push "+image.Name, func(say func(string)) error {
				return built.builder.Push(ctx, image, say)
			})
		})
	}
	return group.Wait()
}

// forgetOldBuilds frees the nodes of the tags that nothing names any more, since kind turns their collection off.
// What it fails to do, the run after the next build does.
func (r Run) forgetOldBuilds(ctx context.Context, p *plan.Plan) {
	loader, ok := r.env.Target.(target.ImageLoader)
	if !ok {
		return
	}
	wanted := map[string]bool{}
	for _, image := range p.Images {
		wanted[nameInNodes(image)] = true
	}
	for _, image := range r.env.Cluster.Images() {
		name, _ := imagecache.FullName(image) // One that is not valid is in no node.
		wanted[name] = true
	}
	names, err := loader.NodeImages(ctx)
	ours := regexp.MustCompile(`:` + build.TagPrefix + `[0-9a-f]{16}$`)
	names = slices.DeleteFunc(names, func(name string) bool { return wanted[name] || !ours.MatchString(name) })
	if err == nil && len(names) > 0 {
		err = loader.ForgetImages(ctx, names)
	}
	if err != nil {
		r.Reporter.Debug(fmt.Sprintf("deleting earlier builds from the nodes: %v", err))
	}
}

func isFailedBuild(err error) bool {
	_, is := errors.AsType[*build.Failure](err)
	return is
}
