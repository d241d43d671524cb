package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/kube"
)

const (
	claimKind = "PersistentVolumeClaim"

	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	// keepAnnotation makes Argo CD leave a resource behind. Unlike Delete=false, it has a key of its
	// own, so self-healing does not put a manifest's other options back over it.
	keepAnnotation    = "helm.sh/resource-policy"
	optionsAnnotation = "argocd.argoproj.io/sync-options"
	// noticePeriod bounds the wait for an Application too broken to show that Argo CD has seen a change.
	noticePeriod = 5 * time.Second
)

// protect marks the resources that must outlive a family of Applications, and returns the function that unmarks them.
func (r *run) protect(ctx context.Context, name string, family map[kube.Ref]*argo.Application, volumes bool) (release func() error, err error) {
	kept, err := r.toKeep(ctx, family, volumes)
	if err != nil {
		return nil, err
	}
	annotate := func(ref kube.Ref, values fields) error {
		_, err := r.patch(ctx, ref, fields{"metadata": fields{"annotations": values}})
		return err
	}
	before := map[kube.Ref]fields{}
	for _, ref := range kept {
		object, err := r.Client.Get(ctx, ref)
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		before[ref] = fields{keepAnnotation: nil, optionsAnnotation: nil}
		// A run that was killed may have left its marks.
		if old := object.GetAnnotations(); old[optionsAnnotation] != "Prune=confirm" || old[keepAnnotation] != "keep" {
			for key := range before[ref] {
				if value, ok := old[key]; ok {
					before[ref][key] = value
				}
			}
		}
		// Argo CD deletes by its own cache of the cluster, which lags. Prune=confirm shows in an
		// Application's status, and so proves that the cache has both annotations.
		if err := annotate(ref, fields{keepAnnotation: "keep", optionsAnnotation: "Prune=confirm"}); err != nil {
			return nil, err
		}
	}
	release = func() error {
		for ref, values := range before {
			if err := annotate(ref, values); err != nil {
				return err
			}
		}
		return nil
	}
	began := time.Now()
	return release, r.monitor.until(ctx, name, func() (status, error) {
		noticed := 0
		for member := range family {
			if app := r.observer.Applications.Get(member.Namespace, member.Name); app != nil {
				for _, resource := range app.Status.Resources {
					if before[refOf(resource)] != nil && resource.RequiresDeletionConfirmation {
						noticed++
					}
				}
			}
		}
		if noticed >= len(before) || time.Since(began) > noticePeriod {
			return status{}, nil
		}
		return waitingFor("marking what is to be kept"), nil
	})
}

// toKeep returns the family's resources that are the core's own, its volumes unless they are to go,
// and its namespaces that hold volumes or anything of another Application.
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
		if needed[claim.Namespace] = !volumes; !volumes && trackedBy(&claim, family) {
			kept = append(kept, kube.Ref{Kind: claimKind, Namespace: claim.Namespace, Name: claim.Name})
		}
	}
	for _, app := range r.observer.Applications.All() {
		for _, resource := range app.Status.Resources {
			if ref := refOf(resource); family[applicationRef(app)] == nil {
				needed[ref.Namespace] = true
			} else if slices.Contains(r.Record.Core, ref) || !volumes && ref.Kind == "PersistentVolume" {
				kept = append(kept, ref)
			}
		}
	}
	for _, namespace := range namespaces.Items {
		if ref := (kube.Ref{Kind: "Namespace", Name: namespace.Name}); needed[ref.Name] && trackedBy(&namespace, family) && !slices.Contains(kept, ref) {
			kept = append(kept, ref)
		}
	}
	return kept, nil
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
