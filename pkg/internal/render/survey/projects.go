package survey

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/glob"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// withProjects adds the AppProjects that must be applied directly, though they do not stand beside a root: that of
// a root, and any that the tree uses and does not deploy.
func withProjects(roots []root, all runs, indexes []*index) []root {
	applied, deployed := map[string]bool{"default": true}, map[string]yamldoc.Document{}
	for _, r := range roots {
		applied[r.Name()] = applied[r.Name()] || load.IsProject(r.Document)
	}
	for _, project := range projectsOf(nil, all) {
		deployed[project.Name()] = project
	}
	written := sync.OnceValue(func() (objects []yamldoc.Document) {
		for _, x := range indexes {
			objects = append(objects, x.mentioning("AppProject")...)
		}
		return objects
	})
	for _, r := range all {
		name := yamldoc.String(r.Node, "spec", "project")
		project, isDeployed := deployed[name]
		if name == "" || applied[name] || !r.deploys() || !r.Package.IsRepo() || isDeployed && !r.isRoot() {
			continue
		}
		applied[name] = true
		isIt := func(object yamldoc.Document) bool { return load.IsProject(object) && object.Name() == name }
		if i := slices.IndexFunc(written(), isIt); !isDeployed && i >= 0 {
			project = written()[i]
		}
		if project.Node != nil {
			owner := slices.IndexFunc(indexes, func(x *index) bool { return x.pkg.ID == r.Package.ID })
			roots = append(roots, root{Document: project, pkg: indexes[owner].pkg})
		}
	}
	return roots
}

// projectsOf returns the AppProjects that Argo CD will have.
func projectsOf(roots []root, all runs) (projects []yamldoc.Document) {
	for _, r := range roots {
		if load.IsProject(r.Document) {
			projects = append(projects, r.Document)
		}
	}
	for _, r := range all {
		for _, object := range r.Objects {
			if r.deploys() && load.IsProject(object) {
				projects = append(projects, object)
			}
		}
	}
	return projects
}

func typed(project yamldoc.Document) (p argo.AppProject) {
	text, _ := json.Marshal(yamldoc.Value(project.Node)) // Value gives only what JSON holds.
	_ = json.Unmarshal(text, &p)                         // The checks report a field of the wrong type.
	return p
}

// allowsByPattern reports whether a project allows one of a repository's URLs, and would not allow the published one.
func allowsByPattern(project yamldoc.Document, repository plan.Repository, urls []string) bool {
	p := typed(project)
	allows := func(url string) bool { return p.IsSourcePermitted(argo.ApplicationSource{RepoURL: url}) }
	isReplaced := func(url string) bool { return slices.Contains(repository.Keys, load.RepositoryKey(url)) }
	return slices.ContainsFunc(urls, allows) && !allows(repository.URL) &&
		!slices.ContainsFunc(p.Spec.SourceRepos, isReplaced)
}

// servers returns the URL of the cluster that is played, and the patterns by which projects allow it.
func servers(cluster *plan.Cluster, projects []yamldoc.Document) []string {
	if cluster == nil || cluster.Server == "" {
		return nil
	}
	found := []string{cluster.Server}
	for _, project := range projects {
		for _, destination := range typed(project).Spec.Destinations {
			pattern := strings.TrimPrefix(destination.Server, "!")
			if glob.Match(pattern, cluster.Server) && !glob.Match(pattern, redirect.InCluster) {
				found = append(found, pattern)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
