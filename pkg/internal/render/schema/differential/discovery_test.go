package differential

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

// testDiscovery compares what is served, and what is in namespaces, for every version of every built-in kind.
func testDiscovery(t *testing.T, s *server) {
	checker := schema.New(s.version)
	// These are the bodies of subresources, or only in storage.
	notResources := " Scale Eviction TokenRequest PodStatusResult RangeAllocation "
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		_, isObject := reflect.New(goType).Interface().(metav1.Object)
		if !isObject || strings.Contains(notResources, " "+gvk.Kind+" ") {
			continue
		}
		ours := checker.Check(document(object{"apiVersion": gvk.GroupVersion().String(), "kind": gvk.Kind}))
		served := count(ours, schema.RuleAPIVersion)+count(ours, schema.RuleClusterSetting) == 0
		mapping, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
		if served != (err == nil) {
			t.Errorf("%s: the server says %v, and we say %v", gvk, err, ours)
		}
		namespaced, known := checker.Namespaced(gvk.Group, gvk.Kind)
		if err == nil && (!known || namespaced != (mapping.Scope.Name() == meta.RESTScopeNameNamespace)) {
			t.Errorf("%s: the scope is %s, and we say namespaced: %v, known: %v", gvk, mapping.Scope.Name(), namespaced, known)
		}
	}
}
