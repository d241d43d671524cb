// Package api has the Go types of the CRD in custom-packages/no-defaults-policy.
package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// Group is the API group.
	Group = "nodefpol.k8space.io"
	// Annotation marks a pod that violates policies, and lists their names.
	Annotation = Group + "/violates"
	// MaxViolations bounds the list in a status.
	MaxViolations = 50
)

// The types of a policy's conditions.
const (
	// Ready is true when the operator has done all that the policy asks.
	Ready = "Ready"
	// Compliant is true when no pod violates the policy.
	Compliant = "Compliant"
)

// Mode is what a policy does about a violation.
type Mode string

// The modes.
const (
	Annotate Mode = "Annotate"
	Delete   Mode = "Delete"
)

// Reason says why a violating pod is still there.
type Reason string

// The reasons. All but the first two explain why nothing was deleted.
const (
	Annotated       Reason = "Annotated"
	Deleting        Reason = "Deleting"
	SystemNamespace Reason = "SystemNamespace"
	ManagedByArgoCD Reason = "ManagedByArgoCD"
	OwnerCorrected  Reason = "OwnerCorrected"
	OwnerUnknown    Reason = "OwnerUnknown"
	OwnerMissing    Reason = "OwnerMissing"
	OwnerAmbiguous  Reason = "OwnerAmbiguous"
	Failed          Reason = "Failed"
)

// NoDefaultsPolicy flags the pods of its namespace that run as the default service account.
type NoDefaultsPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              Spec   `json:"spec,omitzero"`
	Status            Status `json:"status,omitzero"`
}

// Spec is what a policy asks for.
type Spec struct {
	Mode Mode `json:"mode,omitempty"`
}

// Status is what the operator last saw.
type Status struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	ViolationCount     int                `json:"violationCount"`
	Violations         []Violation        `json:"violations,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

// Violation is a pod that runs as the default service account.
type Violation struct {
	Pod     string `json:"pod"`
	Reason  Reason `json:"reason"`
	Message string `json:"message,omitempty"`
}

// NoDefaultsPolicyList is a list of policies.
type NoDefaultsPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []NoDefaultsPolicy `json:"items"`
}

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: Group, Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &NoDefaultsPolicy{}, &NoDefaultsPolicyList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}

// DeepCopy returns a policy that shares no memory with this one.
func (p *NoDefaultsPolicy) DeepCopy() *NoDefaultsPolicy {
	out := *p
	p.DeepCopyInto(&out.ObjectMeta)
	out.Status.Violations, out.Status.Conditions = slices.Clone(p.Status.Violations), slices.Clone(p.Status.Conditions)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (p *NoDefaultsPolicy) DeepCopyObject() runtime.Object { return p.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *NoDefaultsPolicyList) DeepCopyObject() runtime.Object {
	out := *l
	l.DeepCopyInto(&out.ListMeta)
	out.Items = slices.Clone(l.Items)
	for i := range out.Items {
		out.Items[i] = *l.Items[i].DeepCopy()
	}
	return &out
}
