package deploy

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

const crdVersionAnnotation = "idpbuilder.dev/version"

// applyCRDs brings Argo CD's CRDs to this version. They are so large that applying them costs the API server
// seconds, so those that are current are left alone, and those that are absent are created.
func (r *run) applyCRDs(ctx context.Context) error {
	resource := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	version := core.Versions()[core.ArgoCD]
	current, absent := map[string]bool{}, map[string]bool{}
	kinds := []string{applicationKind, setKind, "AppProject"}
	for _, kind := range kinds {
		// From the API server's cache, where it is already decoded.
		live, err := r.Client.Metadata.Resource(resource).Get(ctx, strings.ToLower(kind)+"s."+argoGroup, metav1.GetOptions{ResourceVersion: "0"})
		if absent[kind] = apierrors.IsNotFound(err); err == nil && live.Annotations[crdVersionAnnotation] == version {
			current[kind] = true
		}
	}
	if len(current) == len(kinds) {
		return nil
	}
	crds, err := core.CRDs()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range crds {
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		if current[kind] {
			continue
		}
		group.Go(func() error {
			if err := unstructured.SetNestedField(crd.Object, version, "metadata", "annotations", crdVersionAnnotation); err != nil {
				return err
			}
			if absent[kind] {
				options := metav1.CreateOptions{FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationIgnore}
				if _, err := r.Client.Dynamic.Resource(resource).Create(ctx, crd, options); err == nil {
					return nil
				}
			}
			_, err := r.Client.Apply(ctx, crd) // which waits out a passing fault, and explains any other
			return err
		})
	}
	return group.Wait()
}
