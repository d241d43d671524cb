package tree

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// published is one of the plan's repositories in Gitea. Its owner is set if it is a working copy.
type published struct {
	plan.Repository
	owner *plan.Package
}

// newRenderer returns one that reads the plan's own files wherever an Application names them.
func newRenderer(
	ctx context.Context, packages []*plan.Package, options Options, clusters []render.Cluster,
) *render.Renderer {
	version, _, _ := strings.Cut(options.KubeVersion, "@")
	renderer := &render.Renderer{
		Local: map[string]filetree.Tree{}, Fetcher: options.Fetcher, LocalOnly: options.LocalOnly, KubeVersion: version,
		Clusters: clusters, Repeatable: options.Repeatable, Cache: options.Cache,
	}
	if survey := options.Plan.Overrides.Survey; survey != nil {
		renderer.BuildOptions = survey.Settings[plan.BuildOptionsKey]
	}
	byKey := map[string]published{}
	for _, pkg := range packages {
		for i, repository := range pkg.Published() {
			renderer.Local[repository.URL] = repository.Files
			found := published{Repository: repository}
			if i == 0 && pkg.IsRepo() {
				found.owner = pkg
			}
			// Gitea's own pages give the URL through the ingress.
			outside := options.Plan.Platform.URL(core.Gitea) + "/" + core.GiteaUser + "/" + repository.Name
			byKey[load.RepositoryKey(repository.URL)], byKey[load.RepositoryKey(outside)] = found, found
			for _, key := range found.Keys {
				byKey[key] = found
			}
		}
	}
	renderer.Own = func(url, revision string) (*render.Files, error) {
		found, ours := byKey[load.RepositoryKey(url)]
		switch {
		case strings.HasPrefix(url, "cnoe://"):
			return nil, problem.New("%s names no directory: a path starts at the file that holds it", url)
		case !ours:
			return nil, nil
		case found.owner == nil:
			return &render.Files{Label: found.URL, Tree: found.Files}, nil
		}
		return found.at(ctx, options, url, revision)
	}
	return renderer
}

// at returns a working copy, or the revision of its repository that is pinned.
func (p published) at(ctx context.Context, options Options, url, revision string) (*render.Files, error) {
	if options.Asked != nil {
		options.Asked(p.owner, url, revision)
	}
	// A pin outlives the render that first asks for it.
	pin, err := options.History.Pin(context.WithoutCancel(ctx), p.owner.Location, revision)
	switch {
	case err != nil:
		return nil, problem.New("%v", err)
	case pin == nil:
		return &render.Files{Label: filepath.ToSlash(p.Origin), Tree: p.Files}, nil
	}
	files := &render.Files{Label: p.owner.Name + "@" + pin.Tag, Tree: pin.Files}
	if redirected := p.Tags[pin.Tag]; redirected != nil {
		files.Tree = redirected
	}
	return files, nil
}
