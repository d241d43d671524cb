package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

// deleter deletes top owners for one policy, during one pass.
// It reads them from the API server, and when in doubt leaves them.
type deleter struct {
	*reconciler
	policy   *api.NoDefaultsPolicy
	settings *corev1.ConfigMap
	owners   map[types.UID]*unstructured.Unstructured
	// outcomes has what became of each top owner, which many pods may share.
	outcomes map[types.UID]error
	// overtaken says that something changed between a decision and its deletion, so the pass must be repeated.
	overtaken bool
}

func newDeleter(r *reconciler, policy *api.NoDefaultsPolicy) *deleter {
	return &deleter{
		reconciler: r, policy: policy,
		owners: map[types.UID]*unstructured.Unstructured{}, outcomes: map[types.UID]error{},
	}
}

// enforce deletes a violating pod's top owner, or says why not.
func (d *deleter) enforce(ctx context.Context, pod *corev1.Pod) (verdict, error) {
	if d.settings == nil {
		settings := &corev1.ConfigMap{}
		if err := d.live.Get(ctx, client.ObjectKey{Namespace: home, Name: home}, settings); err != nil {
			return verdict{}, fmt.Errorf(
				"nothing is deleted without the ConfigMap %[1]s/%[1]s, which the package installs: %w", home, err)
		}
		d.settings = settings
	}
	if strings.HasPrefix(pod.Namespace, "kube-") || slices.Contains(d.setting("systemNamespaces"), pod.Namespace) {
		return verdict{api.SystemNamespace, "nothing is deleted in a system namespace"}, nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return verdict{}, err
	}
	start := &unstructured.Unstructured{Object: fields}
	start.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
	top, spared, err := d.topOwner(ctx, start)
	if top == nil {
		return spared, err
	}
	if _, tried := d.outcomes[top.GetUID()]; !tried {
		d.outcomes[top.GetUID()] = d.delete(ctx, top, pod)
	}
	return verdict{api.Deleting, describe(top) + " is being deleted"}, d.outcomes[top.GetUID()]
}

func (d *deleter) setting(key string) []string { return strings.Fields(d.settings.Data[key]) }

func (d *deleter) delete(ctx context.Context, top *unstructured.Unstructured, pod *corev1.Pod) error {
	// The cache may not show yet that the policy has gone or changed its mode.
	var policy api.NoDefaultsPolicy
	err := d.live.Get(ctx, client.ObjectKeyFromObject(d.policy), &policy)
	if apierrors.IsNotFound(err) || err == nil && (policy.Spec.Mode != api.Delete || policy.DeletionTimestamp != nil) {
		d.overtaken = true
		return nil
	} else if err != nil {
		return fmt.Errorf("reading NoDefaultsPolicy %s: %w", d.policy.Name, err)
	}
	// The propagation is named because a Job's default would leave its pods running.
	err = d.client.Delete(ctx, top.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationBackground),
		client.Preconditions{UID: new(top.GetUID()), ResourceVersion: new(top.GetResourceVersion())})
	if outdated(err) {
		d.overtaken = true
		return nil
	} else if err != nil {
		return fmt.Errorf("deleting %s: %w", describe(top), err)
	}
	log.FromContext(ctx).Info("deleted", "object", describe(top), "pod", pod.Name, "policy", d.policy.Name)
	d.events.Eventf(d.policy, top, corev1.EventTypeWarning, "Deleted", "Delete",
		"Deleted %s: Pod %s ran as the default service account", describe(top), pod.Name)
	return nil
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + object.GetName()
}
