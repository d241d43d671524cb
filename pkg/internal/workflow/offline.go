package workflow

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
)

func (in *inputs) makePlan(input plan.Input) *plan.Plan {
	p, problems := plan.Make(input)
	in.problems.Add(problems)
	return p
}

// Draft is a plan for a new cluster, made with none at hand.
type Draft struct {
	*plan.Plan
	Problems problem.List
	in       *inputs
	settings Settings
}

// Draft plans a request and checks its Applications. With deep, it also checks what they deploy from cnoe:// directories.
func (r Request) Draft(ctx context.Context, deep bool) (*Draft, error) {
	in, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	d := &Draft{in: in, settings: in.settle(defaults(r.Name))}
	input := in.plan
	input.Platform, input.Selection, input.Credentials = d.settings.Platform, d.settings.Selection, credentials.Placeholder()
	d.Plan = in.makePlan(input)
	in.problems.Add(checkApplications(d.Plan))
	if deep {
		in.problems.Add(in.checkDeployed(ctx, d.Plan, d.Packages, d.settings, problem.Error))
	}
	d.Problems = in.problems.Sorted()
	return d, context.Cause(ctx)
}

// Rendered is what one Application deploys.
type Rendered struct {
	Application yamldoc.Document
	Objects     []yamldoc.Document
	// Skipped says why it cannot be rendered here.
	Skipped  string
	Problems problem.List
	// plain says that its directories hold no chart and no kustomization.
	plain bool
}

// manifests renders every Application, and those that ApplicationSets generate.
func (d *Draft) manifests(ctx context.Context) []Rendered {
	return d.in.render(ctx, d.Packages, d.settings, false)
}

func (in *inputs) render(ctx context.Context, packages []*plan.Package, s Settings, localOnly bool) []Rendered {
	ctx = in.Network.Trusting(ctx)
	version, _, _ := strings.Cut(s.Node.KubeVersion, "@")
	renderer := &render.Renderer{Local: map[string]filetree.Tree{}, Fetcher: in.fetcher, LocalOnly: localOnly, KubeVersion: version, HelmCommand: in.helm}
	origins := map[string]string{}
	var apps []*plan.Application
	for _, pkg := range packages {
		for _, app := range pkg.Applications {
			// A directory that could not be read has been reported already.
			if !slices.ContainsFunc(app.Repositories, func(r plan.Repository) bool { return r.Files == nil }) {
				apps = append(apps, app)
			}
			for _, repository := range app.Repositories {
				renderer.Local[repository.URL], origins[repository.URL] = repository.Files, repository.Origin
			}
		}
	}
	results := make([][]Rendered, len(apps))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, app := range apps {
		group.Go(func() error {
			results[i] = renderOne(ctx, renderer, app.Document)
			for j := range results[i] {
				results[i][j].relocate(origins)
				results[i][j].plain = !slices.ContainsFunc(app.Repositories, needsATool)
			}
			return nil
		})
	}
	_ = group.Wait() // faults are in the results
	return slices.Concat(results...)
}

func needsATool(repository plan.Repository) bool { return plan.NeedsATool(repository.Files) }

func renderOne(ctx context.Context, renderer *render.Renderer, app yamldoc.Document) []Rendered {
	result := Rendered{Application: app}
	var err error
	if app.Kind() == "Application" {
		result.Objects, err = renderer.Manifests(ctx, app)
	} else if generated, failure := renderer.Applications(ctx, app); failure != nil {
		err = failure
	} else {
		var results []Rendered
		for _, one := range generated {
			results = append(results, renderOne(ctx, renderer, one)...)
		}
		return results
	}
	if problems, ok := errors.AsType[problem.List](err); ok {
		result.Problems = problems
	} else if errors.Is(err, render.ErrUnsupported) {
		result.Skipped = err.Error()
	} else if err != nil {
		result.Problems.Errorf(app.At(nil), "%s %s: %v", app.Kind(), app.Name(), err)
	}
	return []Rendered{result}
}

// relocate names the user's own files in place of their copies in Gitea.
func (r *Rendered) relocate(origins map[string]string) {
	local := func(file string) string {
		if url, rest, found := strings.Cut(file, ".git/"); found && origins[url+".git"] != "" {
			return publishedPath(origins[url+".git"], rest)
		}
		return file
	}
	for i := range r.Objects {
		r.Objects[i].File = local(r.Objects[i].File)
	}
	for i := range r.Problems {
		r.Problems[i].File = local(r.Problems[i].File)
	}
}
