package check

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/glob"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// argoCD is how the core and the tree set Argo CD up.
type argoCD struct {
	// homes are its own namespaces, and watched the patterns of the others in which it looks for Applications.
	homes, watched []string
	// The clusters are by server, by name and by the project that they belong to.
	servers       map[string]*argo.Cluster
	names, scoped map[string][]*argo.Cluster
	// played is the cluster of a repository that the local one stands for, if any.
	played *argo.Cluster
	// repositories are by the project that they belong to.
	repositories map[string][]string
	globals      []globalProject
	exclusions   []exclusion
	// maker says what may make projects and Secrets that are not in the tree, and clusterMaker what may add a
	// cluster. scopeMaker says what may give a project a repository or a cluster of its own.
	maker, clusterMaker, scopeMaker string
}

type globalProject struct {
	ProjectName   string
	LabelSelector metav1.LabelSelector
}

type exclusion struct{ APIGroups, Kinds, Clusters []string }

func readArgoCD(p *plan.Plan, apps []*application) *argoCD {
	a := &argoCD{
		homes: []string{argoNamespace}, servers: map[string]*argo.Cluster{}, repositories: map[string][]string{},
		names: map[string][]*argo.Cluster{}, scoped: map[string][]*argo.Cluster{},
		exclusions: []exclusion{ // These are built into Argo CD.
			{APIGroups: []string{"events.k8s.io", "metrics.k8s.io"}},
			{APIGroups: []string{""}, Kinds: []string{"Event"}},
			{APIGroups: []string{"coordination.k8s.io"}, Kinds: []string{"Lease"}},
		},
	}
	for _, doc := range p.Core[core.ArgoCD] {
		if a.read(doc); doc.Name() == "argocd-cm" {
			a.exclusions = append(a.exclusions, setting[exclusion](doc, "resource.exclusions")...)
		}
	}
	// A repository is written for an Argo CD of its own.
	if survey := p.Overrides.Survey; survey != nil && survey.Namespace != "" {
		a.homes = append(a.homes, survey.Namespace)
	}
	for _, app := range apps {
		if app.mayDeployAnywhere() || app.unrendered != "" && slices.Contains(a.homes, app.destination()) {
			a.maker = cmp.Or(a.maker, mayMake(app))
		}
		for _, doc := range app.Objects {
			if slices.Contains(a.homes, cmp.Or(doc.Namespace(), app.destination())) {
				a.read(doc)
			}
		}
	}
	a.addSurveyed(p.Overrides.Survey)
	if a.servers[local] == nil {
		a.addCluster(&argo.Cluster{Server: local, Name: argo.KubernetesInClusterName})
	}
	return a
}

// addSurveyed adds the clusters whose Secrets a repository has, and none of its Applications deploys.
func (a *argoCD) addSurveyed(survey *plan.Survey) {
	if survey == nil {
		return
	}
	all := survey.Others
	if survey.Cluster != nil {
		all = append([]plan.Cluster{*survey.Cluster}, all...)
		a.played = &argo.Cluster{Name: survey.Cluster.Name, Server: cmp.Or(survey.Cluster.Server, local)}
	}
	for _, cluster := range all {
		if server := cmp.Or(cluster.Server, local); a.servers[server] == nil && (cluster.Name != "" || server != local) {
			a.addCluster(&argo.Cluster{Name: cluster.Name, Server: server})
		}
	}
}

func mayMake(app *application) string {
	return app.self.title() + ", which was not rendered, may make it"
}

func (a *argoCD) read(doc yamldoc.Document) {
	switch id := doc.Identity(""); {
	case id.Kind == "ConfigMap" && id.Name == "argocd-cm":
		a.globals = append(a.globals, setting[globalProject](doc, "globalProjects")...)
	case id.Kind == "ConfigMap" && id.Name == "argocd-cmd-params-cm":
		a.watched = append(a.watched, splitList(yamldoc.String(doc.Node, "data", "application.namespaces"))...)
	case id.Kind == "Secret":
		a.readSecret(doc)
	case strings.Contains(id.Kind, "Secret"):
		// What it makes has values that are not in the tree.
		var words []string
		yamldoc.Walk(doc.Node, func(node *yaml.Node) { words = append(words, node.Value) })
		why := doc.Kind() + " " + doc.Name() + " may make it"
		if slices.Contains(words, load.SecretTypeLabel) && slices.Contains(words, "cluster") {
			a.clusterMaker = why
		}
		if slices.Contains(words, load.SecretTypeLabel) && slices.Contains(words, "project") {
			a.scopeMaker = why
		}
	}
}

// setting returns a list in argocd-cm. One that Argo CD cannot read has no effect.
func setting[T any](doc yamldoc.Document, key string) (list []T) {
	if kubeyaml.Unmarshal([]byte(yamldoc.String(doc.Node, "data", key)), &list) != nil {
		return nil
	}
	return list
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func (a *argoCD) readSecret(doc yamldoc.Document) {
	value := func(key string) string {
		decoded, _ := base64.StdEncoding.DecodeString(yamldoc.String(doc.Node, "data", key)) // The schema reports it.
		return strings.TrimSpace(cmp.Or(yamldoc.String(doc.Node, "stringData", key), string(decoded)))
	}
	switch yamldoc.String(doc.Node, "metadata", "labels", load.SecretTypeLabel) {
	case "repository":
		a.repositories[value("project")] = append(a.repositories[value("project")], value("url"))
	case "cluster":
		a.addCluster(&argo.Cluster{
			Server: strings.TrimRight(value("server"), "/"), Name: value("name"),
			Project: value("project"), Namespaces: splitList(value("namespaces")),
		})
	}
}

func (a *argoCD) addCluster(c *argo.Cluster) {
	a.servers[c.Server], a.scoped[c.Project] = c, append(a.scoped[c.Project], c)
	if !slices.ContainsFunc(a.names[c.Name], func(other *argo.Cluster) bool { return other.Server == c.Server }) {
		a.names[c.Name] = append(a.names[c.Name], c)
	}
}

// locate finds where an Application runs and deploys. Its parent has been located.
func (a *argoCD) locate(app *application) {
	if app.home = local; app.parent != nil {
		app.home = app.parent.site
	}
	switch app.cluster = a.destinationOf(app); {
	case app.cluster.Server == local:
		app.site = app.home
	case app.Cluster == "": // The local cluster stands for it.
		app.site = local
	default:
		app.site = cmp.Or(app.cluster.Server, app.cluster.Name)
	}
}

// destinationOf returns an Application's cluster. One that is not registered has only a server or only a name.
func (a *argoCD) destinationOf(app *application) *argo.Cluster {
	destination := yamldoc.Get(app.Node, "spec", "destination")
	server, name := strings.TrimRight(yamldoc.String(destination, "server"), "/"), yamldoc.String(destination, "name")
	switch {
	case app.direct || server == "" && name == "":
		return a.servers[local]
	case server != "":
		return cmp.Or(a.servers[server], &argo.Cluster{Server: server})
	case len(a.names[name]) > 0:
		return a.names[name][0]
	case name == argo.KubernetesInClusterName:
		return a.servers[local]
	}
	return &argo.Cluster{Name: name}
}

func (a *argoCD) registers(c *argo.Cluster) bool { return c.Server != "" && a.servers[c.Server] != nil }

func (a *argoCD) watches(namespace string) bool {
	return slices.Contains(a.homes, namespace) || glob.MatchStringInList(a.watched, namespace, glob.REGEXP)
}

func (a *argoCD) excludes(id yamldoc.Identity, server string) bool {
	matches := func(patterns []string, text string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			return pattern == text || strings.ContainsAny(pattern, "*?[{") && glob.Match(pattern, text)
		})
	}
	return slices.ContainsFunc(a.exclusions, func(e exclusion) bool {
		return matches(e.Kinds, id.Kind) && matches(e.APIGroups, id.Group) && matches(e.Clusters, server)
	})
}
