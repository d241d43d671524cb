// Package plan turns packages and settings into everything that a run will apply. It does no I/O.
package plan

import (
	"fmt"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Input is all that a plan depends on.
type Input struct {
	Platform    settings.Platform
	Credentials credentials.Credentials
	Catalog     *load.Catalog
	// Stored are the packages that the cluster holds, and Given those that this run names.
	Stored, Given []*load.Source
	Selection     Selection
	// Remove names stored packages to take away, and Prune takes away all that are not given.
	Remove []string
	Prune  bool
	// Upgrade replaces stored built-in packages by this binary's.
	Upgrade bool
	// Overrides are those that the cluster holds, and Changes those that this run gives.
	Overrides Overrides
	Changes   Changes
	// Survey, when set, takes the place of the one among the Overrides.
	Survey *Survey
	// AsWritten leaves repositories and images as they are written. Such a plan is for checking, and cannot be applied.
	AsWritten bool
}

// Selection says which members of the reference implementation are not added by default.
// Its JSON form is part of the record.
type Selection struct {
	CoreOnly bool     `json:"coreOnly,omitempty"`
	Without  []string `json:"without,omitempty"`
	Removed  []string `json:"removed,omitempty"`
}

// Plan is what a platform should hold.
type Plan struct {
	Platform settings.Platform
	// Core has each component's objects.
	Core map[string][]yamldoc.Document
	// Packages come after those that they require, and otherwise by name.
	Packages []*Package
	// Sources are the same packages from the first given to the last, which wins an Application.
	Sources    []*load.Source
	Selection  Selection
	Overrides  Overrides
	Images     []Image
	Remembered Remembered
	// AsWritten is that of the Input.
	AsWritten bool
	// Notes tell the user of choices made for them.
	Notes []string
}

// Links returns the addresses of Argo CD, Gitea and the packages' pages.
func (p *Plan) Links() []core.Link {
	links := []core.Link{
		{Name: "Argo CD", URL: p.Platform.URL(core.ArgoCD)}, {Name: "Gitea", URL: p.Platform.URL(core.Gitea)},
	}
	for _, pkg := range p.Packages {
		for _, link := range pkg.Spec.Links {
			links = append(links, core.Link{Name: link.Name, URL: link.URL})
		}
	}
	return links
}

// Package is one package, ready to deploy.
type Package struct {
	*load.Source
	Spec     spec.Spec
	Requires []*Package
	// Applications come after those that they require.
	Applications []*Application
	// Trees are the directories as they will be published, by their key in Source.Directories.
	Trees map[string]filetree.Tree
	// Repositories are published before any of its Applications is applied. They are the directories that published
	// files name and, first, the working copy of a source that is a repository.
	Repositories []Repository
	// Objects are the AppProjects and Argo CD's Secrets that stand beside the Applications, and are applied before them.
	Objects []yamldoc.Document
	// Secrets are applied before the Applications, and belong to the package.
	Secrets []Secret
	Tests   []Test

	values   map[string]any // the user's, without the defaults
	shadowed []string       // Applications that a later package has taken
	problems problem.List
}

// Destinations returns the namespaces that its Applications and ApplicationSets name as theirs.
func (p *Package) Destinations() (namespaces []string) {
	for _, app := range p.Applications {
		namespaces = append(namespaces, yamldoc.String(app.Node, "spec", "destination", "namespace")+
			yamldoc.String(app.Node, "spec", "template", "spec", "destination", "namespace"))
	}
	return namespaces
}

// Application is an Argo CD Application or ApplicationSet.
type Application struct {
	yamldoc.Document
	Requires     []*Application
	Repositories []Repository
}

// Key tells Applications apart across packages.
func (a *Application) Key() string { return a.Kind() + "/" + a.Namespace() + "/" + a.Name() }

// Repository is a directory's place in Gitea.
type Repository struct {
	Name string
	// URL is how Argo CD reaches it.
	URL string
	// Origin is the directory as messages name it.
	Origin string
	Files  filetree.Tree
	// The rest is for a working copy. Keys has the load.RepositoryKey of each URL that it stands for, Branches has
	// more names for its branch, and Tags has the files of the revisions that Applications pin.
	Keys     []string
	Branches []string
	Tags     map[string]filetree.Tree
}

// Published returns all that a package has in Gitea.
func (p *Package) Published() []Repository {
	all := slices.Clone(p.Repositories)
	for _, app := range p.Applications {
		all = append(all, app.Repositories...)
	}
	return all
}

// Make plans. With errors among its problems, the plan is only good for finding more of them.
func Make(in Input) (*Plan, problem.List) {
	p := &planner{Input: in, plan: &Plan{Platform: in.Platform, AsWritten: in.AsWritten}, nested: load.NewNested()}
	p.given = map[string]Origin{}
	p.mergeOverrides()
	p.choose()
	p.forgetRepositories()
	p.resolveShadows()
	p.order()
	p.buildCore()
	p.takeOver()
	p.addLogins()
	p.compose()
	p.addRoots()
	p.listImages()
	p.retag()
	p.followNamespaces()
	p.checkClaims()
	p.checkAccounts()
	p.finishApplications()
	p.redirect()
	p.keepValues()
	p.keepOrigins()
	for _, pkg := range p.plan.Packages {
		pkg.Secrets = p.passNetwork(pkg)
		p.problems.Add(pkg.problems)
	}
	return p.plan, p.problems.Sorted()
}

type planner struct {
	Input
	plan        *Plan
	assignments []assignment
	// given has the origin of each value that this run gives.
	given    map[string]Origin
	nested   load.Nested
	problems problem.List
}

func (p *planner) notef(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}

// named returns the packages with a short name or identity.
func named(packages []*Package, name string) []*Package {
	if i := slices.IndexFunc(packages, func(pkg *Package) bool { return pkg.ID == name }); i >= 0 {
		return packages[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(packages), func(pkg *Package) bool { return pkg.Name != name })
}

func namesOf(packages []*Package) []string {
	names := make([]string, len(packages))
	for i, pkg := range packages {
		names[i] = pkg.Name
	}
	return names
}
