// Package tree renders a plan: each Application, those that ApplicationSets generate, and their objects.
package tree

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// maxParallel bounds the Applications that are rendered at once, and so the memory that they take meanwhile.
const maxParallel = 4

// errLimit ends a render. Many Applications may share the source that passed a limit, and each would take as long.
var errLimit = errors.New("another Application has passed a limit")

// Options say what a render may read, and for which cluster.
type Options struct {
	Fetcher fetch.Fetcher
	// KubeVersion is what charts are told. It may end in an image's digest.
	KubeVersion string
	// LocalOnly skips whatever needs a network, whether or not it is cached.
	LocalOnly bool
}

// Tree holds Applications in the plan's order, with the generated ones in place of their ApplicationSet.
// A set that could not be expanded stands for itself.
type Tree []Application

// Application is one Application with what it deploys. Its places and messages name the user's own files.
type Application struct {
	yamldoc.Document
	// Parent is the Application itself as the plan has it, or the ApplicationSet that generates it.
	Parent  *plan.Application
	Objects []yamldoc.Document
	// Skipped says why it cannot be rendered here.
	Skipped  string
	Problems problem.List
}

// Empty returns the Applications that are certain to deploy nothing.
func (t Tree) Empty() []Application {
	return slices.DeleteFunc(slices.Clone(t), func(app Application) bool {
		return len(app.Objects) > 0 || app.Skipped != "" || app.Problems.Err() != nil
	})
}

// Render renders the Applications of some packages. Every fault is in the result, also that ctx has ended.
// It stops at the first limit that is passed, and leaves out the Applications that were not done by then.
func Render(ctx context.Context, packages []*plan.Package, options Options) Tree {
	version, _, _ := strings.Cut(options.KubeVersion, "@")
	renderer := &render.Renderer{
		Local:       map[string]filetree.Tree{},
		Fetcher:     options.Fetcher,
		LocalOnly:   options.LocalOnly,
		KubeVersion: version,
	}
	defer renderer.Close()
	var parents []*plan.Application
	for _, pkg := range packages {
		for _, app := range pkg.Applications {
			// A directory that could not be read has been reported already.
			if !slices.ContainsFunc(app.Repositories, func(r plan.Repository) bool { return r.Files == nil }) {
				parents = append(parents, app)
			}
			for _, repository := range app.Repositories {
				renderer.Local[repository.URL] = repository.Files
			}
		}
	}
	branches, localPaths := make([]Tree, len(parents)), plan.LocalPaths(packages)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxParallel))
	for i, parent := range parents {
		group.Go(func() (err error) {
			branches[i], err = branch(ctx, renderer, parent)
			for j := range branches[i] {
				branches[i][j].relocate(localPaths)
			}
			return err
		})
	}
	_ = group.Wait() // The faults are in the branches.
	return slices.Concat(branches...)
}

// Kustomization builds the kustomization at the top of a package, and returns its output and its warnings.
// When root is not empty, nothing on disk outside it is read.
func Kustomization(ctx context.Context, fetcher fetch.Fetcher, dir, root string) ([]byte, problem.List, error) {
	renderer := &render.Renderer{Fetcher: fetcher}
	defer renderer.Close()
	output, err := renderer.Build(ctx, dir, root)
	return output.Text, output.Warnings, err
}

// branch renders one Application of the plan, or all that an ApplicationSet generates.
func branch(ctx context.Context, renderer *render.Renderer, parent *plan.Application) (apps Tree, stop error) {
	add := func(doc yamldoc.Document, output render.Output, err error) {
		if stop = context.Cause(ctx); errors.Is(stop, errLimit) {
			return
		}
		app := Application{Document: doc, Parent: parent, Objects: output.Documents, Problems: output.Warnings}
		app.record(err)
		if apps = append(apps, app); app.Problems.HasLimit() {
			stop = errLimit
		}
	}
	docs := []yamldoc.Document{parent.Document}
	if parent.Kind() == "ApplicationSet" {
		var err error
		if docs, err = renderer.Applications(ctx, parent.Document); err != nil {
			add(parent.Document, render.Output{}, err)
		}
	}
	for _, doc := range docs {
		if stop == nil {
			output, err := renderer.Manifests(ctx, doc)
			add(doc, output, err)
		}
	}
	return apps, stop
}

// record keeps a renderer's error as problems, or as the reason for a skip.
func (a *Application) record(err error) {
	if problems, ok := errors.AsType[problem.List](err); ok {
		a.Problems.Add(problems)
	} else if errors.Is(err, render.ErrUnsupported) {
		a.Skipped = err.Error()
	} else if err != nil {
		a.Problems.Errorf(a.At(nil), "%s %s: %v", a.Kind(), a.Name(), err)
	}
}

// relocate names the user's own files in place of their copies in Gitea.
func (a *Application) relocate(localPaths func(string) string) {
	a.Skipped = localPaths(a.Skipped)
	for i, object := range a.Objects {
		a.Objects[i].File = localPaths(object.File)
	}
	for i, p := range a.Problems {
		a.Problems[i].File, a.Problems[i].Message = localPaths(p.File), localPaths(p.Message)
	}
}
