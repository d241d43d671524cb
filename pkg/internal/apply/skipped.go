package apply

import (
	"context"
	"fmt"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

const skipReconcile = "argocd.argoproj.io/skip-reconcile"

// isHeld reports whether a run has told Argo CD to leave an Application alone.
func isHeld(app *argo.Application) bool { return app.Annotations[plan.SkippedAnnotation] != "" }

// hold keeps skipped Applications from running, before their parents make them. One that does not exist yet gets a
// placeholder, whose annotations the parent's sync, or the set, leaves in place.
func hold(ctx context.Context, env *environment.Environment, members map[kube.Ref]plan.Member) error {
	for ref, member := range members {
		live := env.Cluster.Applications.Get(ref.Namespace, ref.Name)
		if !member.Held || live != nil && live.Annotations[plan.SkippedAnnotation] == member.Skipped {
			continue
		}
		marks := kube.Fields{skipReconcile: "true", plan.SkippedAnnotation: member.Skipped}
		placeholder := kube.Object(argo.SchemeGroupVersion.String(), ref.Kind, ref.Namespace, ref.Name, kube.Fields{
			"metadata": kube.Fields{"annotations": marks},
			"spec":     kube.Fields{"project": "default", "destination": kube.Fields{}},
		})
		api, err := env.Client.Resource(ref)
		if err == nil {
			_, err = api.Create(ctx, placeholder, metav1.CreateOptions{FieldManager: kube.RequestManager})
		}
		if apierrors.IsAlreadyExists(err) {
			_, err = env.Client.Patch(ctx, ref, kube.Annotations(marks))
		}
		if err != nil {
			return fmt.Errorf("skipping %s: %w", ref, err)
		}
	}
	return nil
}

// resume lets those run that are no longer skipped. From those that have left the tree it takes the finalizers,
// so that their parents can prune them.
func resume(ctx context.Context, env *environment.Environment, members map[kube.Ref]plan.Member) error {
	for _, app := range env.Cluster.Applications.All() {
		var patch kube.Fields
		switch member, known := members[argocd.Ref(app)]; {
		case !isHeld(app) || member.Held:
			continue
		case known && member.Skipped == "":
			patch = kube.Annotations(kube.Fields{
				skipReconcile: nil, plan.SkippedAnnotation: nil, argo.AnnotationKeyRefresh: argo.RefreshTypeNormal,
			})
		default:
			patch = argocd.Release()
		}
		if _, err := env.Client.Patch(ctx, argocd.Ref(app), patch); err != nil {
			return err
		}
	}
	return nil
}

// DropPlaceholders deletes the skipped Applications that nothing makes any more. It comes once all parents are
// current: one that still made such an Application would make it anew, and it would then run.
func DropPlaceholders(ctx context.Context, env *environment.Environment, p *plan.Plan) error {
	all, made := env.Cluster.Applications.All(), map[kube.Ref]bool{}
	if !slices.ContainsFunc(all, isHeld) {
		return nil
	}
	for ref, member := range p.Members() {
		made[ref] = member.Held || member.Skipped == ""
	}
	for _, app := range all {
		for _, resource := range app.Status.Resources {
			if ref := argocd.ResourceRef(resource); !resource.RequiresPruning || len(argocd.ComparisonErrors(app)) > 0 {
				made[ref] = true
			}
		}
	}
	for _, app := range all {
		if ref := argocd.Ref(app); isHeld(app) && !made[ref] && metav1.GetControllerOf(app) == nil {
			if _, err := env.Client.Patch(ctx, ref, argocd.Release()); err != nil {
				return err
			} else if err := env.Client.Delete(ctx, ref); err != nil {
				return err
			}
		}
	}
	return nil
}
