package observe

import (
	"cmp"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Workload is a Deployment, a StatefulSet or a DaemonSet.
type Workload struct {
	kube.Ref
	Pod corev1.PodSpec
}

// Workloads returns all of them.
func (o *Observer) Workloads() (all []Workload) {
	add := func(kind string, object metav1.Object, pod corev1.PodSpec) {
		ref := kube.Ref{Group: "apps", Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
		all = append(all, Workload{ref, pod})
	}
	for _, one := range o.Deployments.All() {
		add("Deployment", one, one.Spec.Template.Spec)
	}
	for _, one := range o.StatefulSets.All() {
		add("StatefulSet", one, one.Spec.Template.Spec)
	}
	for _, one := range o.DaemonSets.All() {
		add("DaemonSet", one, one.Spec.Template.Spec)
	}
	return all
}

// Containers returns a pod's, with its init containers.
func Containers(pod corev1.PodSpec) []corev1.Container {
	return slices.Concat(pod.InitContainers, pod.Containers)
}

// Images returns those that pods and workloads name.
func (o *Observer) Images() (images []string) {
	all := o.Workloads()
	for _, pod := range o.Pods.All() {
		all = append(all, Workload{Pod: pod.Spec})
	}
	for _, one := range all {
		for _, container := range Containers(one.Pod) {
			images = append(images, container.Image)
		}
	}
	return images
}

// PodsOfApplication returns the pods of an Application's resources and hooks, and of the workloads that an operator
// has made for those.
func (o *Observer) PodsOfApplication(app *argo.Application) (pods []*corev1.Pod) {
	var owners []kube.Ref
	for _, resource := range app.Status.Resources {
		owners = append(owners, argocd.ResourceRef(resource))
	}
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil {
		for _, result := range state.SyncResult.Resources {
			if result.HookType != "" {
				owners = append(owners, argocd.ResultRef(result))
			}
		}
	}
	for _, owner := range owners {
		pods = slices.Concat(pods, o.Pods.Under(owner), podsOfMade(o, o.Deployments, "Deployment", owner),
			podsOfMade(o, o.StatefulSets, "StatefulSet", owner), podsOfMade(o, o.DaemonSets, "DaemonSet", owner))
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(string(a.UID), string(b.UID)))
	})
	return slices.CompactFunc(pods, func(a, b *corev1.Pod) bool { return a.UID == b.UID })
}

func podsOfMade[T metav1.Object](o *Observer, made Cache[T], kind string, owner kube.Ref) (pods []*corev1.Pod) {
	for _, workload := range made.Under(owner) {
		ref := kube.Ref{Kind: kind, Namespace: workload.GetNamespace(), Name: workload.GetName()}
		pods = append(pods, o.Pods.Under(ref)...)
	}
	return pods
}
