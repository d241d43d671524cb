package deploy

import (
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/observe"
)

// Ready says how a workload, an Application or an ApplicationSet stands now, and asks for nothing. Other kinds are ready.
func Ready(o *observe.Observer, ref kube.Ref) bool {
	settled := func(app *argo.Application) bool {
		return app != nil && app.Status.Sync.Status != argo.SyncStatusCodeUnknown && len(outOfSync(app)) == 0 && healthy(app) &&
			!operating(app) && (app.Status.OperationState == nil || app.Status.OperationState.Phase.Successful())
	}
	switch ref.Kind {
	case "Deployment", "StatefulSet", "DaemonSet":
		ready, _, done := rollout(o, ref, 1)
		return done && ready > 0
	case applicationKind:
		return settled(o.Applications.Get(ref.Namespace, ref.Name))
	case setKind:
		set := o.Sets.Get(ref.Namespace, ref.Name)
		return set != nil && setFaults(set) == nil && !slices.ContainsFunc(o.Applications.Under(ref), func(app *argo.Application) bool { return !settled(app) })
	}
	return true
}
