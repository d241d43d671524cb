package wait

import (
	"strings"
	"testing"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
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
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "web-1-a"}}
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-1", Controller: new(true)}}
		pod.Status.PodIPs = []corev1.PodIP{{IP: test.podIP}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: test.podReady}}
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "web"}}
		deployment.Status.ReadyReplicas = test.counted
		slice := &discoveryv1.EndpointSlice{Endpoints: []discoveryv1.Endpoint{{
			Addresses: []string{"10.0.0.1"}, TargetRef: &corev1.ObjectReference{Namespace: "n", Name: pod.Name},
			Conditions: discoveryv1.EndpointConditions{Serving: new(test.counted > 0)},
		}}}
		slice.Labels = map[string]string{discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"}

		o := observe.Of(pod, deployment, slice)
		overstated, outdated := overstatedWorkload(o), outdatedEndpoint(o)
		if overstated != test.overstated || outdated != test.outdated {
			t.Errorf("%s: the workload is overstated: %v; the endpoint is outdated: %v", name, overstated, outdated)
		}
	}
}

func TestAHealthFromBeforeARestartIsCalledStale(t *testing.T) {
	restart := time.Now()
	for compared, want := range map[time.Duration]string{-time.Minute: "progressing", time.Minute: "healthy"} {
		app := &argo.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "web"}}
		app.Spec.Source, app.Spec.SyncPolicy = &argo.ApplicationSource{}, &argo.SyncPolicy{}
		app.Spec.SyncPolicy.Automated = &argo.SyncPolicyAutomated{}
		app.Status.Sync.Status, app.Status.Health.Status = "Synced", "Healthy"
		app.Status.ReconciledAt = new(metav1.NewTime(restart.Add(compared)))
		state := glance(observe.Of(app), assess.Repositories{}, argocd.Ref(app), "web", restart).state
		if state.State != want || (compared < 0) != strings.Contains(state.Message, "stale") {
			t.Errorf("compared %s after the restart: %+v", compared, state)
		}
	}
}
