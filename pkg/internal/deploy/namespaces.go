package deploy

import (
	"context"
	"fmt"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// guardNamespaces keeps Argo CD from pruning a namespace that an Application has only adopted.
// On a cluster that is not ours, it may hold anything.
func (r *run) guardNamespaces(ctx context.Context) error {
	if !r.Plan.Platform.Guest.On {
		return nil
	}
	namespaces, err := r.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing namespaces: %w", err)
	}
	for _, namespace := range namespaces.Items {
		options := namespace.Annotations[optionsAnnotation]
		for _, app := range r.observer.Applications.All() {
			alone := map[kube.Ref]*argo.Application{applicationRef(app): app}
			if !strings.Contains(options, "Prune=false") && trackedBy(&namespace, alone) && predates(&namespace, alone) {
				guard := annotation(optionsAnnotation, strings.TrimPrefix(options+",Prune=false", ","))
				if _, err := r.patch(ctx, kube.Ref{Kind: "Namespace", Name: namespace.Name}, guard); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func predates(object metav1.Object, family map[kube.Ref]*argo.Application) bool {
	for _, app := range family {
		if !object.GetCreationTimestamp().Time.Before(app.CreationTimestamp.Time) {
			return false
		}
	}
	return true
}
