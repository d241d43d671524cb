package volumes

import (
	"context"
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Protect puts both guards in place, and returns once Argo CD has seen the marks. It comes before any change
// to an Application or its source. If Argo CD does not show that it has seen them, it fails.
func Protect(ctx context.Context, env *environment.Environment, monitor *wait.Monitor, rec record.Record) error {
	asked := map[kube.Ref]request{}
	return monitor.Until(ctx, "the guard of the volumes", nil, func() (status wait.Status, _ error) {
		// At each look, since a sync that is still running may bind a claim, or write over a mark.
		all := holders(env.Cluster, rec)
		if err := mark(ctx, env.Client, all); err != nil {
			return status, err
		}
		if err := retain(ctx, env, all); err != nil {
			return status, err
		}
		if err := reserve(ctx, env); err != nil {
			return status, err
		}
		for _, h := range all {
			if !h.guarded {
				continue
			}
			app, ref := h.pruner, argocd.Ref(h.pruner)
			if noticed(h, asked[ref]) {
				continue
			}
			status.Findings = append(status.Findings, diagnose.Finding{Object: h.ref, Kind: diagnose.Cause, Transient: true,
				Text: "is marked to be kept, and " + ref.String() + " does not show that Argo CD has seen the mark. " +
					"Nothing was deployed or removed, since that could delete its data: is the application controller working?"})
			// Argo CD does not compare again for a change that it is told to ignore, as it is this one.
			if last := asked[ref]; last.version == 0 || last.answered(app) && time.Since(last.at) > 250*time.Millisecond {
				version, err := env.Client.Patch(ctx, ref, argocd.Refresh(argo.RefreshTypeNormal))
				if asked[ref] = (request{version, time.Now()}); err != nil {
					return status, err
				}
			}
		}
		return status, nil
	})
}

// request is a refresh that was asked for.
type request struct {
	version uint64
	at      time.Time
}

func (r request) answered(app *argo.Application) bool {
	_, refreshing := app.IsRefreshRequested()
	return r.version > 0 && kube.Version(app) >= r.version && !refreshing
}

// noticed reports whether the Application that could delete a marked object is known to be unable to.
func noticed(h holder, refresh request) bool {
	app := h.pruner
	if app.DeletionTimestamp != nil { // whatever it deletes, it has deleted by now
		return true
	}
	i := slices.IndexFunc(app.Status.Resources, func(r argo.ResourceStatus) bool { return argocd.ResourceRef(r) == h.ref })
	if i >= 0 && app.Status.Resources[i].RequiresDeletionConfirmation {
		return true
	}
	// It does not have the object at all if it does not list it, if its project forbids it, or if what it lists is
	// a namesake in another cluster.
	unseen := i < 0 || app.Status.Resources[i].Status == argo.SyncStatusCodeUnknown ||
		h.object.GetAnnotations()[argocd.TrackingAnnotation] == ""
	// One with an invalid spec is never compared, and could never be mended or removed. Its volume is retained.
	invalid := len(app.Status.GetConditions(map[argo.ApplicationConditionType]bool{
		argo.ApplicationConditionInvalidSpecError: true, argo.ApplicationConditionUnknownError: true,
	})) > 0
	// Either holds only of a controller that is at work, which its answer shows.
	return refresh.answered(app) && (unseen || invalid)
}

// Release ends a run that has succeeded. It marks what is new, takes the marks off what no Application can delete
// any more, and gives each volume whose claim is safe its reclaim policy back.
func Release(ctx context.Context, env *environment.Environment, rec record.Record) error {
	all := holders(env.Cluster, rec)
	if err := mark(ctx, env.Client, all); err != nil {
		return err
	}
	for _, h := range all {
		claim, ok := h.object.(*corev1.PersistentVolumeClaim)
		// A removal that hangs may go on at any time.
		if ok && !doomed(env.Cluster, claim, h.wanted) && !slices.Contains(rec.Leaving(), h.pkg) {
			if err := unretain(ctx, env, env.Cluster.Volumes.Get("", claim.Spec.VolumeName)); err != nil {
				return err
			}
		}
	}
	return reserve(ctx, env)
}

// doomed reports whether Kubernetes may yet delete a claim, for something that has already happened.
func doomed(cluster *observe.Observer, claim *corev1.PersistentVolumeClaim, wanted bool) bool {
	namespace := cluster.Namespaces.Get("", claim.Namespace)
	// A StatefulSet hands the claims of the replicas that it scales away to their pods.
	ownedByPod := len(owners(claim)) < len(claim.OwnerReferences)
	return claim.DeletionTimestamp != nil || namespace == nil || namespace.DeletionTimestamp != nil ||
		ownedByPod || len(claim.OwnerReferences) > 0 && !wanted
}
