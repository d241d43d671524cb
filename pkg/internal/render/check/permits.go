package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// check finds what the project does not allow of an Application. Each finding names the rule that decides.
func (p project) check(app *application, argoCD *argoCD) (found findings) {
	self, name := app.self, p.written.ID.Name
	if namespace := self.ID.Namespace; !slices.Contains(argoCD.homes, namespace) && argoCD.watches(namespace) {
		placed := &argo.Application{}
		if placed.Namespace = namespace; !p.IsAppNamespacePermitted(placed, argoNamespace) {
			found.errorf("project-source", self, nearest(app.Node, "metadata", "namespace"),
				"is in the namespace %q, and the sourceNamespaces of AppProject %s are %s",
				namespace, name, listOf(p.Spec.SourceNamespaces))
		}
	}
	if argoCD.scopeMaker != "" {
		found.skip(self, "the sources and destinations that AppProject "+name+" allows",
			"a Secret whose values are not in the tree may add to them")
	} else {
		found = slices.Concat(found, p.checkSources(app), p.checkDestinations(app, argoCD))
	}
	for _, o := range app.objects {
		// A kind that is not known may have either scope.
		list := p.forbidsKind(o.ID, o.namespaced)
		if list != "" && o.applied && (o.known || p.forbidsKind(o.ID, false) != "") {
			found.errorf("project-kind", o, nearest(o.Node, "kind"),
				"is of a kind that AppProject %s does not allow: %s", name, list)
		}
	}
	// Argo CD asks the project only if the namespace is not there yet.
	namespace := yamldoc.Identity{Kind: "Namespace", Name: app.destination()}
	if list := p.forbidsKind(namespace, false); list != "" && app.hasOption(createNamespace) && namespace.Name != "" {
		app.cannotCreate = fmt.Sprintf("%s cannot make it under AppProject %s, since %s", createNamespace, name, list)
	}
	return found
}

func (p project) checkSources(app *application) (found findings) {
	for source, node := range app.sources() {
		if source.RepoURL != "" && !p.IsSourcePermitted(source) {
			var allowed []string
			for _, url := range p.Spec.SourceRepos {
				allowed = append(allowed, redact(url))
			}
			found.errorf("project-source", app.self, nearest(node, "repoURL"),
				"reads %s, and the sourceRepos of AppProject %s are %s", redact(source.RepoURL), p.written.ID.Name, listOf(allowed))
		}
	}
	return found
}

func (p project) checkDestinations(app *application, argoCD *argoCD) (found findings) {
	name, cluster := p.written.ID.Name, app.cluster
	identities, verdicts := []*argo.Cluster{cluster}, map[string]bool{}
	// Generators are told that the cluster which the local one stands for is in-cluster.
	if argoCD.played != nil && app.Generated && app.Cluster == "" {
		identities = append(identities, argoCD.played)
	}
	allows := func(namespace string) bool {
		if _, asked := verdicts[namespace]; !asked {
			verdicts[namespace] = slices.ContainsFunc(identities, func(c *argo.Cluster) bool {
				scoped := func(name string) ([]*argo.Cluster, error) { return argoCD.scoped[name], nil }
				permitted, _ := p.IsDestinationPermitted(c, namespace, scoped) // It fails only if scoped does.
				return permitted
			})
		}
		return verdicts[namespace]
	}
	// Of a cluster that is registered elsewhere, either the name or the server is not known.
	needsOtherHalf := func(d argo.ApplicationDestination) bool {
		return cluster.Server == "" && d.Server != "" || cluster.Name == "" && d.Name != ""
	}
	if !argoCD.registers(cluster) && !allows(app.destination()) &&
		(p.Spec.PermitOnlyProjectScopedClusters || slices.ContainsFunc(p.Spec.Destinations, needsOtherHalf)) {
		found.skip(app.self, "the destinations that AppProject "+name+" allows",
			"no Secret in the tree registers the cluster "+app.clusterName())
		return found
	}
	if !allows(app.destination()) {
		found.errorf("project-destination", app.self, app.at("destination", "namespace"),
			"is for the namespace %q of %s, and %s", app.destination(), app.clusterName(), p.destinations()).gist = name
		return found
	}
	for _, o := range app.objects {
		if o.applied && o.known && o.ID.Namespace != "" && !allows(o.ID.Namespace) {
			found.errorf("project-destination", o, nearest(o.Node, "metadata", "namespace"),
				"is in the namespace %q, and %s", o.ID.Namespace, p.destinations())
		}
	}
	return found
}

func (p project) destinations() string {
	var allowed []string
	for _, d := range p.Spec.Destinations {
		allowed = append(allowed, fmt.Sprintf("%q of %s", d.Namespace, redact(cmp.Or(d.Server, d.Name, "no cluster"))))
	}
	text := fmt.Sprintf("the destinations of AppProject %s are %s", p.written.ID.Name, listOf(allowed))
	if p.Spec.PermitOnlyProjectScopedClusters {
		text += ", with permitOnlyProjectScopedClusters"
	}
	return text
}

// forbidsKind says which list of the project keeps a kind out, if one does.
func (p project) forbidsKind(id yamldoc.Identity, namespaced bool) string {
	kind, scope := schema.GroupKind{Group: id.Group, Kind: id.Kind}, "cluster"
	if p.IsGroupKindNamePermitted(kind, id.Name, namespaced) {
		return ""
	} else if namespaced {
		scope = "namespace"
	}
	lenient := *p.AppProject
	lenient.Spec.ClusterResourceBlacklist, lenient.Spec.NamespaceResourceBlacklist = nil, nil
	if lenient.IsGroupKindNamePermitted(kind, id.Name, namespaced) {
		return fmt.Sprintf("its %sResourceBlacklist has {group: %q, kind: %s}", scope, id.Group, id.Kind)
	}
	return fmt.Sprintf("its %sResourceWhitelist lacks {group: %q, kind: %s}", scope, id.Group, id.Kind)
}

func listOf(items []string) string {
	const most = 8
	switch {
	case len(items) == 0:
		return "none"
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
