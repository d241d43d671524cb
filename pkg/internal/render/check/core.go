package check

import (
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// checkCore warns of each object that an Application would take from the core. Argo CD would
// put the package's version in its place, and put it back after every create.
func checkCore(p *plan.Plan, apps []*application, options Options) (found findings) {
	const rule = "core-object"
	for _, app := range apps {
		// A repository may well manage its own Argo CD. A run leaves that part of it out.
		if app.Package.IsRepo() && !options.Deploying || app.site != local {
			continue
		}
		for _, o := range app.objects {
			// Another's Corefile is not in the plan, so no later run could put it back.
			if p.Platform.Existing.On && nameOf(o.ID) == "ConfigMap/kube-system/coredns" {
				found.errorf(rule, o, nil, "is the cluster's own, and Application %s would "+
					"replace it for good: remove it, and give the Package document a `dns` entry for a zone of your own "+
					"(rules for CoreDNS can also go in the ConfigMap kube-system/coredns-conf-custom)", app.Name()).doubtful = false
			} else if o.component != "" {
				found.warnf(rule, o, nil, "belongs to the core's %s, and Application %s would replace it: %s",
					o.component, app.Name(), advice(o.component, o.ID))
			}
		}
	}
	return found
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
