package observe

import (
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Family returns an Application, or those of an ApplicationSet, and all that they generate. Parents come first.
func (o *Observer) Family(refs ...kube.Ref) []*argo.Application {
	var family []*argo.Application
	seen := map[kube.Ref]bool{} // an Application may manage itself, or its parent
	for queue := slices.Clone(refs); len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		if seen[ref] {
			continue
		}
		seen[ref] = true
		if ref.Kind == argocd.SetKind {
			for _, app := range o.Applications.Under(ref) {
				queue = append(queue, argocd.Ref(app))
			}
		} else if app := o.Applications.Get(ref.Namespace, ref.Name); app != nil {
			family = append(family, app)
			for _, resource := range app.Status.Resources {
				if child := argocd.ResourceRef(resource); argocd.IsApplication(child) {
					queue = append(queue, child)
				}
			}
		}
	}
	return family
}

// PodsOf returns the pods that a Service selects, without those that are being deleted.
func (o *Observer) PodsOf(service *corev1.Service) []*corev1.Pod {
	selector := labels.SelectorFromSet(service.Spec.Selector)
	return slices.DeleteFunc(o.Pods.All(), func(pod *corev1.Pod) bool {
		return pod.Namespace != service.Namespace || pod.DeletionTimestamp != nil || !selector.Matches(labels.Set(pod.Labels))
	})
}
