package schema

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	registrationvalidation "k8s.io/kube-aggregator/pkg/apis/apiregistration/validation"
	admissionvalidation "k8s.io/kubernetes/pkg/apis/admissionregistration/validation"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/apis/discovery"
	discoveryvalidation "k8s.io/kubernetes/pkg/apis/discovery/validation"
	"k8s.io/kubernetes/pkg/apis/flowcontrol"
	flowcontrolv1 "k8s.io/kubernetes/pkg/apis/flowcontrol/v1"
	flowcontrolvalidation "k8s.io/kubernetes/pkg/apis/flowcontrol/validation"
	"k8s.io/kubernetes/pkg/apis/networking"
	networkingvalidation "k8s.io/kubernetes/pkg/apis/networking/validation"
	nodevalidation "k8s.io/kubernetes/pkg/apis/node/validation"
	policyvalidation "k8s.io/kubernetes/pkg/apis/policy/validation"
	rbacvalidation "k8s.io/kubernetes/pkg/apis/rbac/validation"
	schedulingvalidation "k8s.io/kubernetes/pkg/apis/scheduling/validation"
)

// validation is what the API server runs on one kind. create may fill in the object, and has been run on both
// objects that update gets. update is nil for a kind with no immutable field.
type validation struct {
	create func(object runtime.Object) field.ErrorList
	update func(updated, old runtime.Object) field.ErrorList
}

// validations holds them by the kinds' internal types. The server's own registry has the same links,
// but importing that would bring its storage and etcd's client along.
type validations map[reflect.Type]validation

func newValidations() validations {
	v := validations{}
	addWorkloads(v)
	addVolumes(v)
	addDefinitions(v)
	add(v, createService, updateService)
	add(v, corevalidation.ValidateConfigMap, corevalidation.ValidateConfigMapUpdate)
	add(v, corevalidation.ValidateSecret, corevalidation.ValidateSecretUpdate)
	add(v, corevalidation.ValidateResourceQuota, corevalidation.ValidateResourceQuotaUpdate)
	add(v, corevalidation.ValidateEndpointsCreate, nil)
	add(v, corevalidation.ValidateLimitRange, nil)
	add(v, corevalidation.ValidateNamespace, nil)
	add(v, corevalidation.ValidateServiceAccount, nil)

	add(v, networkingvalidation.ValidateIngressCreate, nil)
	add(v, networkingvalidation.ValidateIngressClass, networkingvalidation.ValidateIngressClassUpdate)
	add(v, networkingvalidation.ValidateServiceCIDR, networkingvalidation.ValidateServiceCIDRUpdate)
	add(v, func(p *networking.NetworkPolicy) field.ErrorList {
		return networkingvalidation.ValidateNetworkPolicy(p, networkingvalidation.ValidationOptionsForNetworking(p, nil))
	}, nil)
	add(v, func(slice *discovery.EndpointSlice) field.ErrorList {
		for i := range slice.Endpoints {
			slice.Endpoints[i].DeprecatedTopology = nil // The server ignores it.
		}
		return discoveryvalidation.ValidateEndpointSliceCreate(slice)
	}, discoveryvalidation.ValidateEndpointSliceUpdate)

	// A binding's roleRef is immutable, but Argo CD makes the binding anew when that changes.
	add(v, rbacvalidation.ValidateRole, nil)
	add(v, rbacvalidation.ValidateRoleBinding, nil)
	add(v, strictly(rbacvalidation.ValidateClusterRole), nil)
	add(v, rbacvalidation.ValidateClusterRoleBinding, nil)

	add(v, admissionvalidation.ValidateMutatingWebhookConfiguration, nil)
	add(v, admissionvalidation.ValidateValidatingWebhookConfiguration, nil)
	add(v, admissionvalidation.ValidateMutatingAdmissionPolicy, nil)
	add(v, admissionvalidation.ValidateMutatingAdmissionPolicyBinding, nil)
	add(v, admissionvalidation.ValidateValidatingAdmissionPolicy, nil)
	add(v, admissionvalidation.ValidateValidatingAdmissionPolicyBinding, nil)

	add(v, strictly(policyvalidation.ValidatePodDisruptionBudget), nil)
	add(v, schedulingvalidation.ValidatePriorityClass, schedulingvalidation.ValidatePriorityClassUpdate)
	add(v, nodevalidation.ValidateRuntimeClass, nodevalidation.ValidateRuntimeClassUpdate)
	add(v, registrationvalidation.ValidateAPIService, nil)
	add(v, flowcontrolvalidation.ValidateFlowSchema, nil)
	add(v, func(level *flowcontrol.PriorityLevelConfiguration) field.ErrorList {
		return flowcontrolvalidation.ValidatePriorityLevelConfiguration(level, flowcontrolv1.SchemeGroupVersion,
			flowcontrolvalidation.PriorityLevelValidationOptions{})
	}, nil)
	return v
}

func add[T runtime.Object](v validations, create func(T) field.ErrorList, update func(updated, old T) field.ErrorList) {
	entry := validation{create: func(object runtime.Object) field.ErrorList { return create(object.(T)) }}
	if update != nil {
		entry.update = func(updated, old runtime.Object) field.ErrorList { return update(updated.(T), old.(T)) }
	}
	v[reflect.TypeFor[T]().Elem()] = entry
}

// strictly gives a validation none of the options that excuse what is already stored.
func strictly[T, Options any](validate func(T, Options) field.ErrorList) func(T) field.ErrorList {
	var none Options
	return func(object T) field.ErrorList { return validate(object, none) }
}
