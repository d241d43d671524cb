package testplatform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"text/template"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/utils/kube"
	"github.com/argoproj/argo-cd/v3/common"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// generate brings an ApplicationSet's Applications into line with its list, and then answers a refresh.
func (a *ArgoCD) generate(ctx context.Context, cluster snapshot, object *unstructured.Unstructured) error {
	set, wanted := typed[argo.ApplicationSet](object), map[kube.ResourceKey]bool{}
	for _, element := range set.Spec.Generators[0].List.Elements {
		app, err := instantiate(object, element.Raw)
		if err != nil {
			return err
		}
		key := kube.GetResourceKey(app)
		if wanted[key] = true; cluster[key] == nil || !equality.Semantic.DeepDerivative(app.Object, cluster[key].Object) {
			if err := apply(ctx, a.client, "argocd-applicationset-controller", app); err != nil {
				return err
			}
		}
	}
	for key, app := range cluster {
		if key.Kind == "Application" && !wanted[key] && metav1.IsControlledBy(app, set) && app.GetDeletionTimestamp() == nil {
			if err := apiFor(a.client, app).Delete(ctx, key.Name, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
	}
	if !set.RefreshRequired() {
		return nil
	}
	patch := encoded(map[string]any{"metadata": map[string]any{
		"resourceVersion": set.ResourceVersion, "annotations": map[string]any{common.AnnotationApplicationSetRefresh: nil},
	}})
	_, err := apiFor(a.client, object).Patch(ctx, set.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// instantiate returns the Application for one element of a set's list.
func instantiate(set *unstructured.Unstructured, element []byte) (*unstructured.Unstructured, error) {
	source, _, _ := unstructured.NestedMap(set.Object, "spec", "template")
	source["apiVersion"], source["kind"] = argoVersion, "Application"
	var values map[string]any
	parsed, err := template.New("").Parse(string(encoded(source)))
	if err := cmp.Or(err, json.Unmarshal(element, &values)); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	app := &unstructured.Unstructured{}
	if err := cmp.Or(parsed.Execute(&text, values), app.UnmarshalJSON(text.Bytes())); err != nil {
		return nil, err
	}
	app.SetNamespace(set.GetNamespace())
	app.SetFinalizers([]string{argo.ResourcesFinalizerName})
	app.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(set, set.GroupVersionKind())})
	return app, nil
}
