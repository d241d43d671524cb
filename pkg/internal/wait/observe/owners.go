package observe

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

const ownerIndex = "owner"

func ownerKeys(item any) ([]string, error) {
	var keys []string
	add := func(kind, namespace, name string) {
		keys = append(keys, kube.Ref{Kind: kind, Namespace: namespace, Name: name}.String())
		// A ReplicaSet is named after its Deployment or Rollout, with a hash added.
		if i := strings.LastIndex(name, "-"); kind == "ReplicaSet" && i > 0 {
			for _, kind := range []string{"Deployment", "Rollout"} {
				keys = append(keys, kube.Ref{Kind: kind, Namespace: namespace, Name: name[:i]}.String())
			}
		}
		// A CronJob's Job is named after it, with the time added.
		if stem := strings.TrimRight(name, "0123456789"); kind == "Job" && len(name)-len(stem) >= 8 {
			keys = append(keys, kube.Ref{Kind: "CronJob", Namespace: namespace, Name: strings.TrimSuffix(stem, "-")}.String())
		}
	}
	switch object := item.(type) {
	case *corev1.Event:
		add(object.InvolvedObject.Kind, object.InvolvedObject.Namespace, object.InvolvedObject.Name)
	case metav1.Object:
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			add(owner.Kind, object.GetNamespace(), owner.Name)
		}
	}
	if pod, ok := item.(*corev1.Pod); ok {
		add("Pod", pod.Namespace, pod.Name)
	}
	return keys, nil
}
