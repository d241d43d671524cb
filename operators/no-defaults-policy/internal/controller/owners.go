package controller

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

const trackingAnnotation = "argocd.argoproj.io/tracking-id"

// workloads returns the only kinds of owner that are followed, each with the path to its pods' spec.
// All are namespaced, and served at v1. The package's ClusterRole lists the same.
func workloads() map[schema.GroupKind]string {
	const template = "spec.template.spec"
	return map[schema.GroupKind]string{
		{Kind: "ReplicationController"}:      template,
		{Group: "apps", Kind: "ReplicaSet"}:  template,
		{Group: "apps", Kind: "Deployment"}:  template,
		{Group: "apps", Kind: "StatefulSet"}: template,
		{Group: "apps", Kind: "DaemonSet"}:   template,
		{Group: "batch", Kind: "Job"}:        template,
		{Group: "batch", Kind: "CronJob"}:    "spec.jobTemplate." + template,
	}
}

// topOwner climbs from a pod to the object to delete, which may be the pod. When there is none, the verdict says why.
func (d *deleter) topOwner(
	ctx context.Context, object *unstructured.Unstructured,
) (*unstructured.Unstructured, verdict, error) {
	spare := func(reason api.Reason, format string, args ...any) (*unstructured.Unstructured, verdict, error) {
		return nil, verdict{reason, brief(describe(object) + " " + fmt.Sprintf(format, args...))}, nil
	}
	podSpec, seen := "spec", map[types.UID]bool{}
	for {
		owners := object.GetOwnerReferences()
		switch mark := d.argoMark(object); {
		case mark != "":
			return spare(api.ManagedByArgoCD,
				"has the %s, with which Argo CD marks what it would put back: set serviceAccountName in its source", mark)
		case object.GetDeletionTimestamp() != nil:
			return spare(api.Deleting, "is being deleted")
		case seen[object.GetUID()]:
			return spare(api.OwnerAmbiguous, "is among its own owners")
		case len(owners) == 0:
			field := strings.Split(podSpec+".serviceAccountName", ".")
			if account, _, _ := unstructured.NestedString(object.Object, field...); !isDefault(account) {
				return spare(api.OwnerCorrected, "gives its new pods the service account %s", account)
			}
			return object, verdict{}, nil
		case len(owners) > 1 || metav1.GetControllerOf(object) == nil:
			return spare(api.OwnerAmbiguous, "has an owner that is not its controller")
		}
		seen[object.GetUID()] = true
		ref := owners[0]
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
		if podSpec = workloads()[kind]; podSpec == "" {
			return spare(api.OwnerUnknown, "belongs to %s %s, a kind that is never deleted", kind, ref.Name)
		}
		owner, err := d.read(ctx, kind, object.GetNamespace(), ref)
		if apierrors.IsNotFound(err) || err == nil && owner.GetUID() != ref.UID {
			return spare(api.OwnerMissing, "belongs to %s %s, which is gone", ref.Kind, ref.Name)
		} else if err != nil {
			return nil, verdict{}, fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
		}
		object = owner
	}
}

func (d *deleter) read(
	ctx context.Context, kind schema.GroupKind, namespace string, ref metav1.OwnerReference,
) (*unstructured.Unstructured, error) {
	if known := d.owners[ref.UID]; known != nil {
		return known, nil
	}
	owner := &unstructured.Unstructured{}
	owner.SetGroupVersionKind(kind.WithVersion("v1"))
	if err := d.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner); err != nil {
		return nil, err
	}
	d.owners[owner.GetUID()] = owner
	return owner, nil
}

// argoMark names the annotation or label that says that Argo CD manages an object. Its default label,
// app.kubernetes.io/instance, counts only as a setting: most Helm charts set it too.
func (d *deleter) argoMark(object *unstructured.Unstructured) string {
	if object.GetAnnotations()[trackingAnnotation] != "" {
		return "annotation " + trackingAnnotation
	}
	for _, key := range append(d.setting("trackingLabels"), "argocd.argoproj.io/instance") {
		if object.GetLabels()[key] != "" {
			return "label " + key
		}
	}
	return ""
}
