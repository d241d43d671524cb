package check

import (
	"cmp"
	"encoding/json"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check/inventory"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const (
	argoGroup     = "argoproj.io"
	argoNamespace = "argocd"
	// local is the server of the cluster that Argo CD runs in.
	local = argo.KubernetesInternalAPIServerAddr
)

// application is an Application or an ApplicationSet of the tree.
type application struct {
	tree.Application
	parent *application
	// direct marks one that only holds the objects which a package has beside its Applications.
	direct bool
	// spec is nil for a set, and where a field has the wrong type.
	spec *argo.ApplicationSpec
	// reported is false in a package that the run is not about. leftOut marks one that is passed over on purpose.
	reported, leftOut bool
	// unrendered says why its objects are not known.
	unrendered string
	// cannotCreate says why its project keeps it from making its namespace.
	cannotCreate string
	// cluster is its destination, as far as that is known.
	cluster *argo.Cluster
	// site stands for the cluster that gets its objects, and home for the one whose Argo CD runs it.
	site, home string
	self       *object
	objects    []*object
}

// checked reports whether anything is said of it.
func (a *application) checked() bool { return a.reported && !a.leftOut }

// at returns the node of a field of the spec, or of what would hold it.
func (a *application) at(keys ...string) *yaml.Node { return nearest(nearest(a.Node, "spec"), keys...) }

// destination returns the namespace for the objects that name none.
func (a *application) destination() string {
	switch {
	case a.direct:
		return argoNamespace
	case a.IsSet():
		return yamldoc.String(a.Node, "spec", "template", "spec", "destination", "namespace")
	}
	return yamldoc.String(a.Node, "spec", "destination", "namespace")
}

// clusterName names its destination in a message.
func (a *application) clusterName() string { return redact(cmp.Or(a.cluster.Server, a.cluster.Name)) }

func (a *application) hasOption(option string) bool {
	return a.spec != nil && a.spec.SyncPolicy != nil && a.spec.SyncPolicy.SyncOptions.HasOption(option)
}

// syncsAtOnce reports whether its objects are applied with no one's asking.
func (a *application) syncsAtOnce() bool {
	automated := a.spec != nil && a.spec.SyncPolicy != nil && a.spec.SyncPolicy.IsAutomatedSyncEnabled()
	paused := a.self.annotation("argocd.argoproj.io/skip-reconcile") == "true"
	return a.direct || a.self.appliedAtOnce && !paused && (automated || a.IsSet())
}

// mayDeployAnywhere reports whether it was not rendered, and may well have objects outside its own namespace.
func (a *application) mayDeployAnywhere() bool {
	namespace, chart := a.destination(), a.chart()
	mayHaveChildren := chart == "" || strings.Contains(chart, "app") // as argocd-apps has
	return a.unrendered != "" && !a.Package.Builtin &&
		(mayHaveChildren && (namespace == "" || namespace == a.self.ID.Namespace) || strings.Contains(namespace, "{{"))
}

// chart returns the name of the chart that is all that it deploys, if there is one.
func (a *application) chart() (name string) {
	for _, source := range a.Sources() {
		if yamldoc.String(source, "path") != "" {
			return ""
		}
		name = cmp.Or(yamldoc.String(source, "chart"), name)
	}
	return name
}

// applicationsOf returns the entries of a tree, parents first, with those of the plan that it lacks.
func applicationsOf(p *plan.Plan, rendered tree.Tree, options Options) (apps []*application) {
	below := map[*plan.Application]tree.Tree{}
	for _, entry := range rendered {
		below[entry.Parent] = append(below[entry.Parent], entry)
	}
	for _, pkg := range p.Packages {
		if len(pkg.Objects) > 0 {
			holder := tree.Application{Document: pkg.Objects[0], Package: pkg, Objects: pkg.Objects}
			apps = append(apps, newApplication(holder, nil, options))
		}
		for _, root := range pkg.Applications {
			if len(below[root]) == 0 {
				app := newApplication(tree.Application{Document: root.Document, Parent: root, Package: pkg}, nil, options)
				app.unrendered, apps = "the errors have kept it from being rendered", append(apps, app)
			}
			above := []*application{nil}
			for _, entry := range below[root] {
				app := newApplication(entry, above[len(entry.Path)-1], options)
				above, apps = append(above[:len(entry.Path)], app), append(apps, app)
			}
		}
	}
	return apps
}

func newApplication(entry tree.Application, parent *application, options Options) *application {
	app := &application{Application: entry, parent: parent, direct: entry.Parent == nil}
	app.reported = options.Only == nil || options.Only(entry.Package)
	app.self = &object{app: app, applied: true, appliedAtOnce: parent == nil || parent.syncsAtOnce()}
	app.self.Object = inventory.Object{Document: app.Document, ID: app.Identity(argoNamespace)}
	if !app.direct && !app.IsSet() {
		app.spec = decode[argo.ApplicationSpec](yamldoc.Get(app.Node, "spec"))
	}
	wasRead := len(entry.Objects)+len(entry.Children)+len(entry.Problems)+len(entry.Skipped) > 0
	app.leftOut = entry.Excluded != "" && (options.Deploying || entry.Exclusion == tree.Asked || !wasRead)
	switch {
	case app.leftOut && options.Deploying:
		app.Objects = nil // It will provide nothing.
	case app.leftOut:
		app.Objects, app.unrendered = nil, "it is left out: "+entry.Excluded
	case entry.Exclusion == tree.Replaces && entry.Skipped != "":
		app.unrendered = "it is left out: " + entry.Excluded
	case entry.Problems.Err() != nil && len(entry.Objects) == 0:
		app.unrendered = "it has errors that keep it from being rendered"
	default:
		app.unrendered = strings.TrimPrefix(entry.Skipped, "not rendered: ")
	}
	return app
}

// redact takes the login out of a URL.
func redact(text string) string {
	if strings.Contains(text, "://") && strings.ContainsAny(text, "@=") {
		return fetch.Redact(text)
	}
	return text
}

// decode returns nil for a node that is absent or does not fit the type, which its schema reports.
func decode[T any](node *yaml.Node) *T {
	var value *T
	if text, err := json.Marshal(yamldoc.Value(node)); err != nil || json.Unmarshal(text, &value) != nil {
		return nil
	}
	return value
}
