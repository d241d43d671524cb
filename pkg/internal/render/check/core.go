package check

import (
	"fmt"
	"path"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// coreObjects warns of each object that an Application would take from the core. Argo CD would
// put the package's version in its place, and put it back after every create.
func coreObjects(p *plan.Plan, rendered tree.Tree) (warnings problem.List) {
	components := map[yamldoc.Identity]string{}
	for component, objects := range p.Core {
		for _, object := range objects {
			components[object.Identity("")] = component
		}
	}
	for _, app := range rendered {
		for _, object := range app.Objects {
			id := object.Identity(yamldoc.String(app.Node, "spec", "destination", "namespace"))
			// The core writes a namespace in every object that has one.
			clusterWide := id
			clusterWide.Namespace = ""
			if components[clusterWide] != "" {
				id = clusterWide
			}
			// Another's Corefile is not in the plan, so no later run could put it back.
			if p.Platform.Existing.On && id.Kind == "ConfigMap" && id.Namespace == "kube-system" && id.Name == "coredns" {
				warnings.Errorf(object.At(nil), "ConfigMap kube-system/coredns is the cluster's own, and Application %s would "+
					"replace it for good: remove it, and give the Package document a `dns` entry for a zone of your own "+
					"(rules for CoreDNS can also go in the ConfigMap kube-system/coredns-conf-custom)", app.Name())
			} else if component := components[id]; component != "" {
				warnings.Warnf(object.At(nil), "%s %s belongs to the core's %s, and Application %s would replace it: %s",
					id.Kind, path.Join(id.Namespace, id.Name), component, app.Name(), advice(component, id))
			}
		}
	}
	return warnings
}

// advice names the entry of a Package document that changes a core object and keeps the rest of it.
func advice(component string, id yamldoc.Identity) string {
	patch := fmt.Sprintf("a `patches` entry with target: {package: %s, kind: %s, name: %s}", component, id.Kind, id.Name)
	switch {
	case id.Kind == "Namespace":
		return "remove it, since it exists already, or change it by " + patch
	case component == core.DNS:
		return "remove it, and give the Package document a `dns` entry for a zone of your own, or " + patch +
			" (rules for CoreDNS can also go in the ConfigMap kube-system/coredns-conf-custom)"
	}
	return "remove it, and give the Package document " + patch
}
