package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

const (
	claimKind = "PersistentVolumeClaim"

	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	// keepAnnotation makes Argo CD leave a resource behind. Unlike Delete=false, it has a key of its
	// own, so self-healing does not put a manifest's other options back over it.
	keepAnnotation    = "helm.sh/resource-policy"
	optionsAnnotation = "argocd.argoproj.io/sync-options"
	undoAnnotation    = "idpbuilder.dev/unmark"
	// noticePeriod bounds the wait for an Application too broken to show that Argo CD has seen a change.
	noticePeriod = 5 * time.Second
)

// protect marks the resources that must outlive a family of Applications.
func (r *run) protect(ctx context.Context, name string, family map[kube.Ref]*argo.Application, volumes bool) error {
	kept, err := r.toKeep(ctx, family, volumes)
	if err != nil {
		return err
	}
	for _, ref := range kept {
		if err := r.mark(ctx, ref); err != nil {
			return err
		}
	}
	began := time.Now()
	return r.monitor.until(ctx, name, func() (status, error) {
		noticed := 0
		for member := range family {
			if app := r.observer.Applications.Get(member.Namespace, member.Name); app != nil {
				for _, resource := range app.Status.Resources {
					if slices.Contains(kept, refOf(resource)) && resource.RequiresDeletionConfirmation {
						noticed++
					}
				}
			}
		}
		if noticed >= len(kept) || time.Since(began) > noticePeriod {
			return status{}, nil
		}
		return waitingFor("marking what is to be kept"), nil
	})
}

// mark keeps what it overwrites on the object itself, where a later run finds it if this one is killed.
func (r *run) mark(ctx context.Context, ref kube.Ref) error {
	object, err := r.Client.Get(ctx, ref)
	if kube.Gone(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", ref, err)
	}
	old, undo := object.GetAnnotations(), fields{keepAnnotation: nil, optionsAnnotation: nil, undoAnnotation: nil}
	if old[undoAnnotation] != "" {
		return nil
	}
	for key := range undo {
		if value, ok := old[key]; ok {
			undo[key] = value
		}
	}
	text, err := json.Marshal(undo)
	if err != nil {
		return err
	}
	// Argo CD deletes by its own cache of the cluster, which lags. Prune=confirm shows in an
	// Application's status, and so proves that the cache has the other annotation too.
	marks := fields{keepAnnotation: "keep", optionsAnnotation: "Prune=confirm", undoAnnotation: string(text)}
	_, err = r.patch(ctx, ref, fields{"metadata": fields{"annotations": marks}})
	return err
}

// unmark takes every mark back.
func (r *run) unmark(ctx context.Context) error {
	for _, resource := range []string{"persistentvolumeclaims", "persistentvolumes", "namespaces"} {
		list, err := r.Client.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing %s: %w", resource, err)
		}
		for _, object := range list.Items {
			if undo := json.RawMessage(object.GetAnnotations()[undoAnnotation]); json.Valid(undo) {
				if _, err := r.patch(ctx, kube.RefOf(&object), fields{"metadata": fields{"annotations": undo}}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// toKeep returns the family's volumes unless they are to go, and its namespaces that hold volumes or anything
// of another Application. It also frees claims from owners in the family, with which Kubernetes would delete them.
func (r *run) toKeep(ctx context.Context, family map[kube.Ref]*argo.Application, volumes bool) ([]kube.Ref, error) {
	claims, err := r.Client.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing volume claims: %w", err)
	}
	namespaces, err := r.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	var kept []kube.Ref
	needed := map[string]bool{}
	for _, claim := range claims.Items {
		if volumes {
			break
		}
		ref := kube.Ref{Kind: claimKind, Namespace: claim.Namespace, Name: claim.Name}
		if needed[claim.Namespace] = true; trackedBy(&claim, family) {
			kept = append(kept, ref)
		}
		if ownedBy(&claim, family) {
			if _, err := r.patch(ctx, ref, fields{"metadata": fields{"ownerReferences": nil}}); err != nil {
				return nil, err
			}
		}
	}
	for _, app := range r.observer.Applications.All() {
		for _, resource := range app.Status.Resources {
			if ref := refOf(resource); family[applicationRef(app)] == nil {
				needed[ref.Namespace] = true
			} else if !volumes && ref.Kind == "PersistentVolume" {
				kept = append(kept, ref)
			}
		}
	}
	for _, namespace := range namespaces.Items {
		if r.Record.Platform.Guest.On && predates(&namespace, family) {
			needed[namespace.Name] = true
		}
		if ref := (kube.Ref{Kind: "Namespace", Name: namespace.Name}); needed[ref.Name] && trackedBy(&namespace, family) {
			kept = append(kept, ref)
		}
	}
	return kept, nil
}

func ownedBy(object metav1.Object, family map[kube.Ref]*argo.Application) bool {
	for _, app := range family {
		for _, owner := range object.GetOwnerReferences() {
			if slices.ContainsFunc(app.Status.Resources, func(resource argo.ResourceStatus) bool {
				return resource.Kind == owner.Kind && resource.Name == owner.Name && resource.Namespace == object.GetNamespace()
			}) {
				return true
			}
		}
	}
	return false
}

// trackedBy goes by what Argo CD deletes by. The status of a broken Application may not list its resources.
func trackedBy(object metav1.Object, family map[kube.Ref]*argo.Application) bool {
	owner, _, _ := strings.Cut(object.GetAnnotations()[trackingAnnotation], ":")
	for _, app := range family {
		if owner == app.InstanceName("argocd") || owner == "" && object.GetLabels()["app.kubernetes.io/instance"] == app.Name {
			return true
		}
	}
	return false
}

// claimsOf returns the volume claims that a family has, and those that its StatefulSets made.
func (r *run) claimsOf(family map[kube.Ref]*argo.Application) []kube.Ref {
	var claims []kube.Ref
	for _, app := range family {
		for _, resource := range app.Status.Resources {
			if resource.Kind == claimKind {
				claims = append(claims, refOf(resource))
			}
			if set := r.observer.StatefulSets.Get(resource.Namespace, resource.Name); resource.Kind == "StatefulSet" && set != nil {
				for _, pod := range r.observer.Pods.Under(refOf(resource)) {
					for _, template := range set.Spec.VolumeClaimTemplates {
						claims = append(claims, kube.Ref{Kind: claimKind, Namespace: pod.Namespace, Name: template.Name + "-" + pod.Name})
					}
				}
			}
		}
	}
	return claims
}
