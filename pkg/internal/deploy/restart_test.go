package deploy

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

func TestStatusesFromBeforeARestartAreNotBelieved(t *testing.T) {
	for name, test := range map[string]struct {
		podReady             corev1.ConditionStatus
		podIP                string
		counted              int32
		overstated, outdated bool
	}{
		"the pod is starting":        {corev1.ConditionFalse, "10.0.0.1", 1, true, true},
		"the pod has a new address":  {corev1.ConditionTrue, "10.0.0.2", 1, false, true},
		"all agree that it is ready": {corev1.ConditionTrue, "10.0.0.1", 1, false, false},
		"all agree that it is not":   {corev1.ConditionFalse, "10.0.0.2", 0, false, false},
	} {
		o := &observe.Observer{
			Pods: observe.NewCache(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "web-1-a", OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-1", Controller: new(true)}}},
				Status:     corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: test.podIP}}, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: test.podReady}}},
			}),
			Deployments:  observe.NewCache(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "web"}, Status: appsv1.DeploymentStatus{ReadyReplicas: test.counted}}),
			StatefulSets: observe.NewCache[*appsv1.StatefulSet](),
			DaemonSets:   observe.NewCache[*appsv1.DaemonSet](),
			Endpoints: observe.NewCache(&discoveryv1.EndpointSlice{
				ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "web-x", Labels: map[string]string{discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"}},
				Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.0.0.1"}, TargetRef: &corev1.ObjectReference{Namespace: "n", Name: "web-1-a"},
					Conditions: discoveryv1.EndpointConditions{Serving: new(test.counted > 0)}}},
			}),
		}
		if overstated, outdated := overstatedWorkload(o), outdatedEndpoint(o); overstated != test.overstated || outdated != test.outdated {
			t.Errorf("%s: the workload is overstated: %v; the endpoint is outdated: %v", name, overstated, outdated)
		}
	}
}
