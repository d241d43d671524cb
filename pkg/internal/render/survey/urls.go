package survey

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// reference is a place where an Application or a generator names a Git repository.
type reference struct {
	at        problem.Place
	url, path string
}

func referencesOf(app yamldoc.Document) (found []reference) {
	yamldoc.Walk(yamldoc.Get(app.Node, "spec"), func(source *yaml.Node) {
		url := yamldoc.Get(source, "repoURL")
		if url != nil && url.Value != "" && yamldoc.Get(source, "chart") == nil && !strings.Contains(url.Value, "{{") {
			found = append(found, reference{app.At(url), url.Value, path.Clean(yamldoc.String(source, "path"))})
		}
	})
	return found
}

// isOwn reports whether a URL stands for one of the plan's working copies.
func isOwn(p *plan.Plan, url string) bool {
	key := load.RepositoryKey(url)
	return slices.ContainsFunc(p.Repositories(), func(pkg *plan.Package) bool {
		return slices.Contains(pkg.Repositories[0].Keys, key) || url == pkg.Repositories[0].URL
	})
}

// hasName reports whether a URL ends as one of a repository's does, or as its directory is called.
func hasName(pkg *plan.Package, url string) bool {
	name := path.Base(load.RepositoryKey(url))
	return strings.EqualFold(name, pkg.Name) ||
		slices.ContainsFunc(pkg.Repositories[0].Keys, func(key string) bool { return path.Base(key) == name })
}

// checkRootURLs refuses roots that never name the working copy, and seem to mean it. What they would deploy is some
// remote's content.
func checkRootURLs(p *plan.Plan, indexes []*index, roots []root) (problems problem.List) {
	for _, x := range indexes {
		pkg := x.pkg
		var references []reference
		for _, r := range roots {
			if r.pkg == pkg {
				references = append(references, referencesOf(r.Document)...)
			}
		}
		if slices.ContainsFunc(references, func(r reference) bool { return isOwn(p, r.url) }) {
			continue
		}
		for _, r := range references {
			if slices.Contains(pkg.Repository.EnclosingRemotes, load.RepositoryKey(r.url)) && !x.hasDirectory(r.path) {
				problems.Errorf(r.at, "%s is the repository at %s, of which %s is only a part: give --repo %[2]s --root %[3]s",
					fetch.Redact(r.url), pkg.Repository.Enclosing, pkg.Origin)
				break
			} else if hasName(pkg, r.url) || x.hasDirectory(r.path) {
				problems.Errorf(r.at, "%s", notARemote(pkg, r.url))
				break
			}
		}
	}
	return problems
}

func notARemote(pkg *plan.Package, url string) string {
	return fmt.Sprintf("%s is not among the Git remotes of %s, so the working copy would not be used: "+
		"if it is the same repository, add --repo-url %[1]s", fetch.Redact(url), pkg.Origin)
}

// checkURLs warns of another repository of the same name, as a fork has where it has not changed every URL.
func checkURLs(p *plan.Plan, all runs, asked *requests) (warnings problem.List) {
	for _, pkg := range p.Repositories() {
		judged := map[string]bool{}
		for _, r := range all {
			for _, ref := range referencesOf(r.Document) {
				if !r.deploys() || judged[ref.url] {
					continue
				}
				if judged[ref.url] = true; !isOwn(p, ref.url) && hasName(pkg, ref.url) {
					warnings.Rule("other-remote").Warnf(ref.at, "%s", notARemote(pkg, ref.url))
				}
			}
		}
		hasRoots := slices.ContainsFunc(all, func(r *run) bool { return r.Package.ID == pkg.ID })
		if urls, _ := asked.of(pkg); len(urls) == 0 && !hasRoots {
			warnings.Rule("unused-repository").Warnf(problem.Place{File: pkg.Origin},
				"no Application reads this repository: if they know it by another URL, add that with --repo-url")
		}
	}
	return warnings
}
