package controller

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

// retire takes back what the operator has said, if its Deployment is being deleted. Argo CD leaves the CRD and
// the policies behind, and nothing would keep the annotations true. Unlike a finalizer, this cannot hold up a removal.
func (r *reconciler) retire(ctx context.Context, name string) error {
	var own appsv1.Deployment
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: home, Name: name}, &own); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading Deployment %s/%s: %w", home, name, err)
	} else if err == nil && own.DeletionTimestamp == nil {
		return nil
	}
	var pods corev1.PodList
	var policies api.NoDefaultsPolicyList
	failures := []error{r.live.List(ctx, &pods), r.live.List(ctx, &policies)}
	for _, pod := range pods.Items {
		failures = append(failures, r.annotate(ctx, &pod, ""))
	}
	for _, policy := range policies.Items {
		policy.Status = api.Status{ObservedGeneration: policy.Generation}
		setCondition(&policy, api.Ready, metav1.ConditionFalse, "OperatorRemoved", "")
		setCondition(&policy, api.Compliant, metav1.ConditionUnknown, "OperatorRemoved", "")
		if err := r.client.Status().Update(ctx, &policy); !outdated(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
