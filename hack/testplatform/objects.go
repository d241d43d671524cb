package testplatform

import (
	"context"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/utils/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
)

// kinds returns the API version of each kind that a test may read, and that its packages may deploy.
func kinds() map[string]string {
	return map[string]string{
		"Namespace": "v1", "ConfigMap": "v1", "Secret": "v1", "Service": "v1",
		"PersistentVolume": "v1", "PersistentVolumeClaim": "v1",
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "Ingress": "networking.k8s.io/v1",
		"Application": argoVersion, "ApplicationSet": argoVersion, "AppProject": argoVersion,
	}
}

const argoVersion = "argoproj.io/v1alpha1"

func resourceOf(apiVersion, kind string) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	return resource
}

func apiFor(client dynamic.Interface, object *unstructured.Unstructured) dynamic.ResourceInterface {
	return client.Resource(resourceOf(object.GetAPIVersion(), object.GetKind())).Namespace(object.GetNamespace())
}

func apply(ctx context.Context, client dynamic.Interface, manager string, object *unstructured.Unstructured) error {
	options := metav1.ApplyOptions{FieldManager: manager, Force: true}
	_, err := apiFor(client, object).Apply(ctx, object.GetName(), object, options)
	return err
}

// Apply applies YAML documents, as a user would with kubectl.
func (p *Platform) Apply(t *testing.T, manifests string) {
	t.Helper()
	objects, err := kube.SplitYAML([]byte(manifests))
	must(t, err)
	for _, object := range objects {
		must(t, apply(t.Context(), p.Dynamic, "user", object))
	}
}

// find takes an object's name as "Kind namespace/name", or as "Kind name".
func (p *Platform) find(object string) (api dynamic.ResourceInterface, name string) {
	kind, name, _ := strings.Cut(object, " ")
	all := p.Dynamic.Resource(resourceOf(kinds()[kind], kind))
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return all.Namespace(namespace), name
	}
	return all, name
}

// Field evaluates a JSONPath template on an object, such as "ConfigMap shop/settings". It is empty if there is none.
func (p *Platform) Field(t *testing.T, object, template string) string {
	t.Helper()
	api, name := p.find(object)
	live, err := api.Get(t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	must(t, err)
	var text strings.Builder
	path := jsonpath.New(object).AllowMissingKeys(true)
	must(t, path.Parse(template))
	must(t, path.Execute(&text, live.Object))
	return text.String()
}

// Exists reports whether there is an object, even one that is being deleted.
func (p *Platform) Exists(t *testing.T, object string) bool {
	t.Helper()
	return p.Field(t, object, "{.metadata.uid}") != ""
}

// Patch applies a JSON merge patch to an object, if it exists.
func (p *Platform) Patch(t *testing.T, object, patch string) {
	t.Helper()
	api, name := p.find(object)
	ctx := context.WithoutCancel(t.Context()) // clean-ups patch too
	_, err := api.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	if !apierrors.IsNotFound(err) {
		must(t, err)
	}
}

// Versions returns a value for each object that changes when anything but its status is written.
func (p *Platform) Versions(t *testing.T) map[string]any {
	t.Helper()
	versions := map[string]any{}
	for kind, version := range kinds() {
		list, err := p.Dynamic.Resource(resourceOf(version, kind)).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		for _, object := range list.Items {
			name := kind + " " + object.GetNamespace() + "/" + object.GetName()
			if versions[name] = object.GetResourceVersion(); object.Object["status"] != nil {
				versions[name] = []any{object.GetUID(), object.GetLabels(), object.GetAnnotations(), object.Object["spec"]}
			}
		}
	}
	return versions
}
