package apply

import (
	"context"
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// removalOrder reverses the order of deployment, and puts Applications with custom resources first,
// while the operators that clear their finalizers still run.
func removalOrder(cluster *observe.Observer, applications []kube.Ref) []kube.Ref {
	hasCustom := func(app *argo.Application) bool {
		return slices.ContainsFunc(app.Status.Resources, func(resource argo.ResourceStatus) bool {
			return argocd.IsCustom(argocd.ResourceRef(resource))
		})
	}
	var users, rest []kube.Ref
	for _, ref := range slices.Backward(applications) {
		if slices.ContainsFunc(cluster.Family(ref), hasCustom) {
			users = append(users, ref)
		} else {
			rest = append(rest, ref)
		}
	}
	return append(users, rest...)
}

// deleteApplication has Argo CD delete an Application or ApplicationSet with its family, and their resources.
func deleteApplication(ctx context.Context, client *kube.Client, ref kube.Ref, family []*argo.Application) error {
	for _, app := range family {
		// An ApplicationSet gives its Applications the finalizer, unless it is told to preserve their resources.
		if !app.CascadedDeletion() && app.DeletionTimestamp == nil && metav1.GetControllerOf(app) == nil {
			finalizers := append(slices.Clone(app.Finalizers), argo.ResourcesFinalizerName)
			_, err := client.Patch(ctx, argocd.Ref(app), kube.Fields{"metadata": kube.Fields{"finalizers": finalizers}})
			if err != nil {
				return err
			}
		}
	}
	return client.Delete(ctx, ref)
}

// awaitDeletion waits until a family of Applications is gone. With stalled, a known cause is not waited out.
func awaitDeletion(
	ctx context.Context, env *environment.Environment, monitor *wait.Monitor,
	name string, family []*argo.Application, stalled bool,
) error {
	return monitor.Until(ctx, name, nil, func() (status wait.Status, _ error) {
		for _, member := range family {
			app := env.Cluster.Applications.Get(member.Namespace, member.Name)
			if app == nil || app.UID != member.UID {
				status.Milestones = append(status.Milestones, "deleted "+argocd.Ref(member).String())
				continue
			}
			if isHeld(app) && app.DeletionTimestamp != nil && len(app.Finalizers) > 0 {
				if _, err := env.Client.Patch(ctx, argocd.Ref(app), argocd.Release()); err != nil {
					return status, err
				}
			}
			finding := assess.Deletion(app, time.Now())
			finding.NeedsUser = stalled
			status.Findings = append(status.Findings, finding)
			// A sync that is still trying would put back what the deletion takes away.
			if state := app.Status.OperationState; state != nil && state.Phase == "Running" {
				if _, err := env.Client.Patch(ctx, argocd.Ref(app), argocd.Terminate(app)); err != nil {
					return status, err
				}
			}
		}
		return status, nil
	})
}
