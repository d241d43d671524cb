package wait

import (
	"fmt"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Overwritten returns a warning for each of the core's objects that an Application deploys its own copy of.
// Planning finds those in a package's own files. This also finds those from outside sources and generated Applications.
func Overwritten(cluster *observe.Observer, rec record.Record) map[kube.Ref]string {
	warnings := map[kube.Ref]string{}
	for _, app := range cluster.Applications.All() {
		for _, resource := range app.Status.Resources {
			ref := argocd.ResourceRef(resource)
			// On an existing cluster, the core extends CoreDNS without owning it.
			dns := rec.Platform.Existing.DNS && ref.Namespace == core.NamespaceOf(core.DNS) && ref.Name == "coredns"
			if ref.Kind != "Namespace" && !resource.RequiresPruning && (dns || slices.Contains(rec.Core, ref)) {
				warnings[ref] = fmt.Sprintf("Application %s overwrites the core's %s: %s", app.Name, ref, advice(ref))
			}
		}
	}
	return warnings
}

func advice(ref kube.Ref) string {
	if ref.Namespace == core.NamespaceOf(core.DNS) {
		return "give its package a `dns` or a `patches` entry instead"
	}
	return "give its package a `patches` entry instead"
}
