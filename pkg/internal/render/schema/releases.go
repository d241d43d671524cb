package schema

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	api "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	kubeversion "k8s.io/apimachinery/pkg/version"
	baseversion "k8s.io/component-base/version"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// release is one API version of a built-in kind.
type release struct {
	api.GroupVersion
	// introduced and removed are minor versions of Kubernetes. removed is 0 for one that stays.
	introduced, removed int
}

func minorOf(kubeVersion string) int {
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		parsed = version.MustParseGeneric(settings.DefaultNode().KubeVersion)
	}
	return int(parsed.Minor())
}

// libraryMinor is the version of Kubernetes whose code this binary has.
func libraryMinor() int { return minorOf(baseversion.DefaultKubeBinaryVersion) }

// releasesOf returns the API versions of each kind, the most mature first.
func releasesOf(scheme *runtime.Scheme) map[string][]release {
	releases := map[string][]release{}
	for gvk, goType := range scheme.AllKnownTypes() {
		object, isObject := reflect.New(goType).Interface().(metav1.Object)
		if !isObject || gvk.Version == runtime.APIVersionInternal {
			continue
		}
		r := release{GroupVersion: gvk.GroupVersion()}
		if dated, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
			_, r.introduced = dated.APILifecycleIntroduced()
		}
		if dated, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
			_, r.removed = dated.APILifecycleRemoved()
		}
		releases[gvk.Kind] = append(releases[gvk.Kind], r)
	}
	// These are no longer in Kubernetes's code.
	for _, gone := range []struct {
		kind, group, version string
		introduced, removed  int
	}{
		{"HorizontalPodAutoscaler", "autoscaling", "v2beta1", 8, 25},
		{"HorizontalPodAutoscaler", "autoscaling", "v2beta2", 12, 26},
		{"PodSecurityPolicy", "extensions", "v1beta1", 3, 16},
		{"PodSecurityPolicy", "policy", "v1beta1", 10, 25},
	} {
		gv := api.GroupVersion{Group: gone.group, Version: gone.version}
		releases[gone.kind] = append(releases[gone.kind], release{gv, gone.introduced, gone.removed})
	}
	for _, list := range releases {
		slices.SortFunc(list, func(a, b release) int {
			return cmp.Or(kubeversion.CompareKubeAwareVersionStrings(b.Version, a.Version), cmp.Compare(a.Group, b.Group))
		})
	}
	return releases
}

func (r release) existsIn(minor int) bool {
	return r.introduced <= minor && (r.removed == 0 || minor < r.removed)
}

func (r release) isAlpha() bool { return strings.Contains(r.Version, "alpha") }

func (r release) isStable() bool { return !r.isAlpha() && !strings.Contains(r.Version, "beta") }

// onByDefault follows Kubernetes's policy: since 1.24, a new beta is off unless it continues one that was on.
func (r release) onByDefault() bool {
	return r.isStable() || !r.isAlpha() && (r.introduced < 24 || r.Group == "flowcontrol.apiserver.k8s.io")
}

// clusterScoped reports whether a built-in kind is outside namespaces, which its Go type does not say.
func clusterScoped(kind string) bool {
	switch kind {
	case "APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
		"ClusterTrustBundle", "ComponentStatus", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule",
		"FlowSchema", "IPAddress", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
		"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
		"PriorityLevelConfiguration", "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass",
		"SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR", "StorageClass",
		"StorageVersion", "StorageVersionMigration", "SubjectAccessReview", "TokenReview", "ValidatingAdmissionPolicy",
		"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass":
		return true
	}
	return false
}
