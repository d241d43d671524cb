package apply

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

const crdVersionAnnotation = "idpbuilder.dev/version"

// argoCRDs brings Argo CD's CRDs to this version. They are so large that applying them costs the API server
// seconds, so those that are current are left alone, and those that are absent are created.
func argoCRDs(ctx context.Context, client *kube.Client) error {
	resource := schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	}
	version := core.Versions()[core.ArgoCD]
	// Decoding ours is slow too, so it waits until one is needed.
	crds := sync.OnceValues(core.CRDs)
	group, ctx := errgroup.WithContext(ctx)
	for _, plural := range argoResources() {
		group.Go(func() error {
			name := plural + "." + argocd.Group
			// From the API server's cache, where it is already decoded.
			live, absent := client.Metadata.Resource(resource).Get(ctx, name, metav1.GetOptions{ResourceVersion: "0"})
			if absent == nil && live.Annotations[crdVersionAnnotation] == version {
				return nil
			}
			all, err := crds()
			if err != nil {
				return err
			}
			crd := all[slices.IndexFunc(all, func(crd *unstructured.Unstructured) bool { return crd.GetName() == name })]
			crd = crd.DeepCopy() // the others read its name meanwhile
			err = unstructured.SetNestedField(crd.Object, version, "metadata", "annotations", crdVersionAnnotation)
			if err != nil {
				return err
			}
			if apierrors.IsNotFound(absent) {
				options := metav1.CreateOptions{FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationIgnore}
				if _, err := client.Dynamic.Resource(resource).Create(ctx, crd, options); err == nil {
					return nil
				}
			}
			_, err = client.Apply(ctx, crd) // which waits out a passing fault, and explains any other
			return err
		})
	}
	return group.Wait()
}

// argoResources returns the plurals of Argo CD's kinds, each before those that it makes or needs.
func argoResources() []string { return []string{"applicationsets", "applications", "appprojects"} }
