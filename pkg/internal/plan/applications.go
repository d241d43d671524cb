package plan

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// The labels that CNOE's scripts select by.
const (
	PackageNameLabel = "cnoe.io/package-name"
	PackageTypeLabel = "cnoe.io/package-type"
)

// Branch is the branch of every published repository.
const Branch = "main"

// finishApplications orders and labels the Applications, and points their cnoe:// references at Gitea.
func (p *planner) finishApplications() {
	names := newRepositoryNamer()
	for _, pkg := range p.plan.Packages {
		p.orderApplications(pkg)
		for _, app := range pkg.Applications {
			yamldoc.Set(app.Node, yamldoc.Scalar(app.Name()), "metadata", "labels", PackageNameLabel)
			yamldoc.Set(app.Node, yamldoc.Scalar("custom"), "metadata", "labels", PackageTypeLabel)
			dropServerFields(app.Node)
			p.checkNamespace(app)
			p.publish(pkg, app, names)
		}
		for _, object := range pkg.Objects {
			dropServerFields(object.Node)
		}
	}
	// These come last, so that they never take the name that a directory of an Application has had.
	for _, pkg := range p.plan.Packages {
		if pkg.Repository != nil {
			p.publishRepository(pkg, names)
		}
		p.publishNested(pkg, names)
	}
}

// dropServerFields removes what `kubectl get -o yaml` adds and the API server would refuse.
func dropServerFields(app *yaml.Node) {
	yamldoc.Delete(app, "status", "operation")
	yamldoc.Delete(yamldoc.Get(app, "metadata"),
		"managedFields", "resourceVersion", "uid", "generation", "creationTimestamp")
}

func (p *planner) checkNamespace(app *Application) {
	allowsOthers := func(object yamldoc.Document) bool {
		return object.Name() == "argocd-cmd-params-cm" && yamldoc.String(object.Node, "data", "application.namespaces") != ""
	}
	if app.Namespace() != argoNamespace && !slices.ContainsFunc(p.plan.Core[core.ArgoCD], allowsOthers) {
		p.problems.Errorf(app.At(yamldoc.Get(app.Node, "metadata", "namespace")),
			"Argo CD does not look in the namespace %q: "+
				"write namespace: argocd here (spec.destination.namespace says where to deploy)", app.Namespace())
	}
}

func (p *planner) publish(pkg *Package, app *Application, names *repositoryNamer) {
	urls := map[string]string{}
	references := load.References(app.Document)
	yamldoc.Walk(app.Node, func(source *yaml.Node) {
		if !slices.Contains(references, yamldoc.Get(source, "repoURL")) {
			return
		}
		for _, key := range []string{"targetRevision", "revision"} {
			revision := yamldoc.String(source, key)
			if !MayBeBranch(revision) {
				p.problems.Rule("local-revision").Warnf(app.At(yamldoc.Get(source, key)),
					"a cnoe:// directory has only the branch %s, which is used in place of %q", Branch, revision)
				yamldoc.Set(source, yamldoc.Scalar("HEAD"), key)
			}
		}
	})
	urlOf := func(reference string) string {
		dir := load.DirectoryOf(reference)
		if directory, loaded := pkg.Directories[dir]; loaded && urls[dir] == "" {
			name := names.of(p.Platform.Name, app, dir, directory)
			urls[dir] = repositoryPrefix + name + ".git"
			repository := Repository{Name: name, URL: urls[dir], Origin: pkg.Path(dir), Files: pkg.Trees[dir]}
			app.Repositories = append(app.Repositories, repository)
		}
		return urls[dir]
	}
	for _, reference := range references {
		if url := urlOf(reference.Value); url != "" {
			yamldoc.Set(reference, yamldoc.Scalar(url))
		} else if pkg.Repository != nil {
			p.problems.Errorf(app.At(reference), "%s: the repository has no such directory", reference.Value)
		} else {
			p.problems.Errorf(app.At(reference),
				"%s: a cnoe:// path cannot come from a patch or a value: write it in the Application", reference.Value)
		}
	}
	yamldoc.Walk(yamldoc.Get(app.Node, "spec"), func(node *yaml.Node) { node.Value = p.nested.Replace(node.Value, urlOf) })
}

// MayBeBranch reports whether a revision names the branch of a published directory, or is a template that could.
func MayBeBranch(revision string) bool {
	start, _, isTemplate := strings.Cut(revision, "{{")
	return slices.ContainsFunc([]string{"", "HEAD", Branch, "refs/heads/" + Branch}, func(name string) bool {
		return name == revision || isTemplate && strings.HasPrefix(name, start)
	})
}

// repositoryNamer keeps to Gitea's rules: up to 100 letters, digits, dots, dashes and underscores,
// none of its reserved endings, and no two names that differ only in case.
type repositoryNamer struct {
	taken  map[string]bool
	given  map[string]string
	unsafe *regexp.Regexp
}

func newRepositoryNamer() *repositoryNamer {
	unsafe := regexp.MustCompile(`[^\w.-]+|\.\.+|(?i:\.(git|wiki|rss|atom)$)`)
	return &repositoryNamer{taken: map[string]bool{}, given: map[string]string{}, unsafe: unsafe}
}

// of returns the name of the repository for one directory of an Application.
func (n *repositoryNamer) of(platform string, app *Application, dir string, directory load.Directory) string {
	identity := app.Key() + "/" + dir
	if n.given[identity] == "" {
		n.given[identity] = n.pick(fmt.Sprintf("idpbuilder-%s-%s-%s", platform, app.Name(), directory.Base), identity)
	}
	return n.given[identity]
}

// pick returns the wanted name where it can, and otherwise one made unique by the directory's identity.
func (n *repositoryNamer) pick(wanted, identity string) string {
	name := n.unsafe.ReplaceAllString(wanted, "-")
	if name != wanted || len(name) > 100 || n.taken[strings.ToLower(name)] {
		name = fmt.Sprintf("%.91s-%.4x", name, sha256.Sum256([]byte(identity)))
	}
	n.taken[strings.ToLower(name)] = true
	return name
}
