package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

// reconciler works on a whole namespace at a time, so that its policies cannot undo each other's work.
type reconciler struct {
	// client reads from the cache, and live from the API server.
	client client.Client
	live   client.Reader
	events events.EventRecorder
}

// Reconcile brings a namespace's pods in line with its policies, of which there may be none.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var list api.NoDefaultsPolicyList
	var pods corev1.PodList
	in := client.InNamespace(request.Namespace)
	if err := errors.Join(r.client.List(ctx, &list, in), r.client.List(ctx, &pods, in)); err != nil {
		return reconcile.Result{}, err
	}
	policies := slices.DeleteFunc(list.Items, func(p api.NoDefaultsPolicy) bool { return p.DeletionTimestamp != nil })
	slices.SortFunc(policies, func(a, b api.NoDefaultsPolicy) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	var names []string
	var deletion *deleter
	for i, policy := range policies {
		names = append(names, policy.Name)
		if policy.Spec.Mode == api.Delete && deletion == nil {
			deletion = newDeleter(r, &policies[i])
		}
	}

	var found []offender
	var failures []error
	for i := range pods.Items {
		pod := &pods.Items[i]
		if len(policies) == 0 || !violates(pod) {
			failures = append(failures, r.annotate(ctx, pod, ""))
			continue
		}
		result := verdict{reason: api.Annotated}
		if deletion != nil {
			var err error
			if result, err = deletion.enforce(ctx, pod); err != nil {
				result, failures = verdict{api.Failed, brief(err.Error())}, append(failures, err)
			}
		}
		if result.reason != api.Deleting {
			if err := r.annotate(ctx, pod, strings.Join(names, ",")); err != nil {
				result, failures = verdict{api.Failed, brief(err.Error())}, append(failures, err)
			}
		}
		found = append(found, offender{pod, result})
	}
	failure := errors.Join(failures...)
	for i := range policies {
		failures = append(failures, r.report(ctx, &policies[i], found, failure))
	}
	if err := errors.Join(failures...); err != nil || deletion == nil || !deletion.overtaken {
		return reconcile.Result{}, err
	}
	// A change to an owner's status alone is not watched.
	return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
}

// violates reports whether a pod runs, or is about to, as the default service account.
// A static pod has no account at all, and cannot be given one.
func violates(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	over := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !static && !over && isDefault(pod.Spec.ServiceAccountName)
}

func isDefault(account string) bool { return account == "" || account == "default" }

// annotate sets a pod's annotation, or removes it when there are no policies to name.
func (r *reconciler) annotate(ctx context.Context, pod *corev1.Pod, policies string) error {
	if pod.Annotations[api.Annotation] == policies {
		return nil
	}
	// The lock keeps the patch off a new pod of the same name. A pod that has changed is reconciled again anyway.
	patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	changed := pod.DeepCopy()
	if metav1.SetMetaDataAnnotation(&changed.ObjectMeta, api.Annotation, policies); policies == "" {
		patch = client.RawPatch(patch.Type(), fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, api.Annotation))
	}
	switch err := r.client.Patch(ctx, changed, patch); {
	case outdated(err):
	case err != nil:
		return fmt.Errorf("annotating Pod %s: %w", pod.Name, err)
	case policies != "":
		r.events.Eventf(pod, nil, corev1.EventTypeWarning, "DefaultServiceAccount", "Annotate", "%s",
			brief("Runs as the default service account, against NoDefaultsPolicy "+policies))
	}
	return nil
}

// outdated reports whether a write failed because its object has changed or gone since it was read.
func outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// brief fits a text into an Event, which takes 1,024 bytes.
func brief(text string) string { return strings.ToValidUTF8(text[:min(len(text), 1000)], "") }
