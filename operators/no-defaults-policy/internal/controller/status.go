package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

// verdict is what became of a violation.
type verdict struct {
	reason  api.Reason
	message string
}

type offender struct {
	pod *corev1.Pod
	verdict
}

// report writes a policy's status if it has changed, with an Event for each violation that is new to it.
func (r *reconciler) report(ctx context.Context, policy *api.NoDefaultsPolicy, found []offender, failure error) error {
	next := policy.DeepCopy()
	status := &next.Status
	status.ObservedGeneration, status.ViolationCount, status.Violations = policy.Generation, len(found), nil
	for _, o := range found[:min(len(found), api.MaxViolations)] {
		status.Violations = append(status.Violations, api.Violation{Pod: o.pod.Name, Reason: o.reason, Message: o.message})
	}
	if failure == nil {
		setCondition(next, api.Ready, metav1.ConditionTrue, "Enforced", "")
	} else {
		setCondition(next, api.Ready, metav1.ConditionFalse, "Failed", brief(failure.Error()))
	}
	if len(found) == 0 {
		setCondition(next, api.Compliant, metav1.ConditionTrue, "NoViolations", "")
	} else {
		setCondition(next, api.Compliant, metav1.ConditionFalse, "Violations",
			fmt.Sprint("Pods that run as the default service account: ", len(found)))
	}
	if equality.Semantic.DeepEqual(policy.Status, next.Status) {
		return nil
	}
	if err := r.client.Status().Update(ctx, next); outdated(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing the status of NoDefaultsPolicy %s: %w", policy.Name, err)
	}
	for _, o := range found[:min(len(found), api.MaxViolations)] {
		known := slices.ContainsFunc(policy.Status.Violations, func(v api.Violation) bool {
			return v.Pod == o.pod.Name && v.Reason == o.reason
		})
		if !known && o.reason != api.Deleting {
			note := strings.TrimSuffix("Pod "+o.pod.Name+" runs as the default service account: "+o.message, ": ")
			r.events.Eventf(policy, o.pod, corev1.EventTypeWarning, string(o.reason), "Report", "%s", brief(note))
		}
	}
	return nil
}

func setCondition(policy *api.NoDefaultsPolicy, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&policy.Status.Conditions,
		metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: policy.Generation})
}
