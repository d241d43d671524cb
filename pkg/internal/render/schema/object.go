package schema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	api "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func gvkOf(doc yamldoc.Document) api.GroupVersionKind {
	group, version, grouped := strings.Cut(doc.APIVersion(), "/")
	if !grouped {
		group, version = "", group
	}
	return api.GroupVersionKind{Group: group, Version: version, Kind: doc.Kind()}
}

func jsonOf(node *yaml.Node) []byte {
	text, _ := json.Marshal(yamldoc.Value(node)) // Value returns only what JSON can hold.
	return text
}

// fillMetadata does what Argo CD and the API server do to an object's metadata before it is validated.
// What they would choose at random is fixed, so that two runs, and two revisions of an object, are alike.
func fillMetadata(object metav1.Object, namespaced bool) {
	if prefix := object.GetGenerateName(); object.GetName() == "" && prefix != "" {
		object.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + "xxxxx")
	}
	if namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	} else {
		object.SetNamespace("")
	}
	object.SetUID("00000000-0000-0000-0000-000000000000")
	object.SetResourceVersion("1")
	object.SetGeneration(1)
	object.SetCreationTimestamp(metav1.Time{})
	object.SetDeletionTimestamp(nil)
	object.SetDeletionGracePeriodSeconds(nil)
	object.SetManagedFields(nil)
	if owners := object.GetOwnerReferences(); len(owners) > 1 { // The server drops those that are repeated.
		seen := map[string]bool{}
		object.SetOwnerReferences(slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool {
			repeated := seen[owner.String()]
			seen[owner.String()] = true
			return repeated
		}))
	}
}
