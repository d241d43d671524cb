package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/retag"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// DigestsFile is at the top of a published repository. It lists a digest of what each Application is rendered from,
// so that a later run can tell which of them a new commit leaves as they are.
const DigestsFile = ".idpbuilder-digests"

// RepositoryOptions are the user's choices for repositories. Their JSON form is stored in the cluster.
// As Changes, a field that is nil leaves the stored one as it is.
type RepositoryOptions struct {
	// Roots has paths from the top of a repository, by its ID. One with no entry has its roots found.
	Roots map[string][]string `json:"roots,omitempty"`
	// URLs has more keys for a repository, beside those of its remotes.
	URLs        map[string][]string `json:"urls,omitempty"`
	Skip        []string            `json:"skip,omitempty"`
	As          *string             `json:"as,omitempty"`
	Labels      map[string]string   `json:"labels,omitempty"`
	Annotations map[string]string   `json:"annotations,omitempty"`
	// Logins hold the Secrets with which Argo CD reads other repositories and registries.
	Logins []File `json:"logins,omitempty"`
}

// with returns the options after some changes. In those, an entry that is nil removes the repository's.
func (o RepositoryOptions) with(changes RepositoryOptions) RepositoryOptions {
	merge := func(stored, given map[string][]string) map[string][]string {
		merged := map[string][]string{}
		maps.Copy(merged, stored)
		maps.Copy(merged, given)
		maps.DeleteFunc(merged, func(_ string, entry []string) bool { return entry == nil })
		return merged
	}
	o.Roots, o.URLs, o.As = merge(o.Roots, changes.Roots), merge(o.URLs, changes.URLs), cmp.Or(changes.As, o.As)
	if changes.Skip != nil {
		o.Skip = changes.Skip
	}
	if changes.Labels != nil {
		o.Labels = changes.Labels
	}
	if changes.Annotations != nil {
		o.Annotations = changes.Annotations
	}
	if changes.Logins != nil {
		o.Logins = changes.Logins
	}
	return o
}

// IsRepo reports whether --repo has named the package.
func (p *Package) IsRepo() bool { return p != nil && p.Source != nil && p.Repository != nil }

// Repositories returns the packages that --repo has named.
func (p *Plan) Repositories() []*Package {
	return slices.DeleteFunc(slices.Clone(p.Packages), func(pkg *Package) bool { return pkg.Repository == nil })
}

// Remotes has the keys of the URLs that a plan's working copies stand for.
type Remotes []string

// Remotes returns them.
func (p *Plan) Remotes() (keys Remotes) {
	for _, pkg := range p.Repositories() {
		keys = append(keys, pkg.Repositories[0].Keys...)
	}
	return keys
}

// Have reports whether a URL is one of them.
func (r Remotes) Have(url string) bool {
	return len(r) > 0 && slices.Contains(r, load.RepositoryKey(url))
}

// surveyed returns what has been found in a repository, which is nothing before a survey.
func (p *planner) surveyed(pkg *Package) *Surveyed {
	if survey := p.plan.Overrides.Survey; survey != nil && survey.Repositories[pkg.ID] != nil {
		return survey.Repositories[pkg.ID]
	}
	return &Surveyed{}
}

// takesOver reports whether a repository is another working copy of one that the platform has, and gives it the
// choices that were made for that one.
func (p *planner) takesOver(given, old *Package) bool {
	if !given.IsRepo() || !old.IsRepo() || given.ID == old.ID {
		return false
	}
	options := p.plan.Overrides.Repositories
	keys := func(pkg *Package) []string { return slices.Concat(pkg.Repository.Remotes, options.URLs[pkg.ID]) }
	shared := slices.IndexFunc(keys(given), func(key string) bool { return slices.Contains(keys(old), key) })
	if shared < 0 {
		return false
	} else if slices.Contains(p.Given, old.Source) {
		p.problems.Errorf(problem.Place{File: "--repo"}, "%s and %s are both working copies of %s: name one",
			old.Origin, given.Origin, keys(given)[shared])
	}
	if _, typed := p.Changes.Repositories.Roots[given.ID]; !typed && options.Roots[old.ID] != nil {
		options.Roots[given.ID] = options.Roots[old.ID]
	}
	if _, typed := p.Changes.Repositories.URLs[given.ID]; !typed && options.URLs[old.ID] != nil {
		options.URLs[given.ID] = options.URLs[old.ID]
	}
	p.notef("%s takes the place of the working copy %s", given.Origin, old.Location)
	return true
}

// forgetRepositories drops what was chosen and found for the repositories that the platform no longer has.
func (p *planner) forgetRepositories() {
	options, repositories := &p.plan.Overrides.Repositories, p.plan.Repositories()
	gone := func(id string, _ []string) bool { return len(named(repositories, id)) == 0 }
	maps.DeleteFunc(options.Roots, gone)
	maps.DeleteFunc(options.URLs, gone)
	if len(repositories) == 0 {
		*options, p.plan.Overrides.Survey = RepositoryOptions{Logins: options.Logins}, nil
	}
}

// addRoots gives each repository its Applications. They were read from the patched files, so this comes after patching.
func (p *planner) addRoots() {
	for _, pkg := range p.plan.Repositories() {
		for _, root := range p.surveyed(pkg).Roots {
			doc := root.Document()
			if doc.Namespace() == "" || doc.Namespace() == p.plan.Overrides.Survey.Namespace {
				yamldoc.Set(doc.Node, yamldoc.Scalar(argoNamespace), "metadata", "namespace")
			}
			if !load.IsApplication(doc) {
				pkg.Objects = append(pkg.Objects, doc)
			} else if !root.Skipped || p.AsWritten {
				pkg.Applications = append(pkg.Applications, &Application{Document: doc})
			}
		}
	}
}

// publishRepository gives a repository its place in Gitea, before any other that it has.
func (p *planner) publishRepository(pkg *Package, names *repositoryNamer) {
	name, found := names.pick("idpbuilder-"+p.Platform.Name+"-"+pkg.Name, pkg.ID), p.surveyed(pkg)
	pkg.Repositories = append(pkg.Repositories, Repository{
		Name: name, URL: repositoryPrefix + name + ".git", Origin: pkg.Origin, Files: pkg.Trees["."],
		Keys:     slices.Concat(pkg.Repository.Remotes, p.plan.Overrides.Repositories.URLs[pkg.ID]),
		Branches: found.Branches, Tags: maps.Clone(found.Tags),
	})
}

// redirect points all that is published or applied at Gitea and at the local cluster.
func (p *planner) redirect() {
	survey := p.plan.Overrides.Survey
	if p.AsWritten || survey == nil {
		return
	}
	rules := p.redirectRules()
	// A package only gains the repositories' working copies.
	ofPackages := redirect.New(rules)
	rules.Servers, rules.Namespace, rules.HideClusters = survey.Servers, survey.Namespace, true
	ofRepositories := redirect.New(rules)
	for _, pkg := range p.plan.Packages {
		if pkg.Repository != nil {
			pkg.rewrite(ofRepositories)
			pkg.Repositories[0].addDigests(survey.Members, rules, p.plan.Tags(pkg))
			pkg.Objects = append(pkg.Objects, grants(pkg.Repositories[0], p.surveyed(pkg).Projects)...)
		} else if !pkg.Builtin {
			pkg.rewrite(ofPackages)
		}
	}
	if secret, ok := standIn(survey.Cluster); ok {
		secret = ofRepositories.Document(secret)
		// Selectors have been relabelled, and Argo CD's own is not.
		for _, label := range []string{load.SecretTypeLabel, redirect.SecretTypeLabel} {
			yamldoc.Set(secret.Node, yamldoc.Scalar("cluster"), "metadata", "labels", label)
		}
		p.plan.Core[core.ArgoCD] = append(p.plan.Core[core.ArgoCD], secret)
	}
}

func (p *planner) redirectRules() redirect.Rules {
	rules := redirect.Rules{URLs: map[string]string{}, Commits: map[string]string{}}
	for _, pkg := range p.plan.Repositories() {
		for _, key := range pkg.Repositories[0].Keys {
			rules.URLs[key] = pkg.Repositories[0].URL
		}
		maps.Copy(rules.Commits, p.surveyed(pkg).Commits)
	}
	return rules
}

func (p *Package) rewrite(with *redirect.Rewriter) {
	rewriteAll := func(repositories []Repository) {
		for i, repository := range repositories {
			repositories[i].Files = with.Tree(repository.Files)
			for tag, files := range repository.Tags {
				repository.Tags[tag] = with.Tree(files)
			}
		}
	}
	rewriteAll(p.Repositories)
	for _, app := range p.Applications {
		app.Document = with.Document(app.Document)
		rewriteAll(app.Repositories)
	}
	for i, object := range p.Objects {
		p.Objects[i] = with.Document(object)
	}
}

// addDigests lists the members' digests. Those are of the files as written, so rules and tags are added.
func (r *Repository) addDigests(members []Member, rules redirect.Rules, tags retag.Tags) {
	salt := fmt.Sprint(rules)
	var text []byte
	for _, member := range members {
		if member.Digest != "" && member.Skipped == "" {
			from := salt + member.Digest
			for _, image := range member.Images {
				from += tags[image]
			}
			text = fmt.Appendf(text, "%.12x %s\n", sha256.Sum256([]byte(from)), member.Name)
		}
	}
	r.Files[DigestsFile] = filetree.File{Data: text}
}

// Unchanged returns the Applications that two texts of DigestsFile give the same digest.
func Unchanged(before, now []byte) map[string]bool {
	lines, unchanged := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(string(before)) {
		lines[line] = true
	}
	for line := range strings.Lines(string(now)) {
		if _, name, _ := strings.Cut(strings.TrimSpace(line), " "); lines[line] {
			unchanged[name] = true
		}
	}
	return unchanged
}

// grants lets AppProjects use a published repository. Argo CD adds a project's own repositories to its sourceRepos.
func grants(repository Repository, projects []string) (secrets []yamldoc.Document) {
	for _, project := range projects {
		name := fmt.Sprintf("idpbuilder-repository-%.6x", sha256.Sum256([]byte(repository.Name+" "+project)))
		secrets = append(secrets,
			argoSecret(name, "repository", map[string]string{"type": "git", "url": repository.URL, "project": project}))
	}
	return secrets
}
