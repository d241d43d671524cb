package deploy

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// reportPeriod bounds the wait for the kubelet, since a clock that was set back makes new containers look old.
const reportPeriod = time.Minute

// awaitRestart waits until the API no longer shows the cluster as it was when its node stopped. The kubelet
// must report on its pods, and then the controllers on what follows from them. Trackers see to Argo CD's part.
func (r *run) awaitRestart(ctx context.Context) error {
	if err := r.observer.FollowEndpoints(ctx); err != nil {
		return err
	}
	began := time.Now()
	return r.monitor.until(ctx, "the node", func() (status, error) {
		switch {
		case time.Since(began) < reportPeriod && runningSinceBefore(r.observer, r.Restarts):
			return waitingFor("waiting for its pods to start again"), nil
		case overstatedWorkload(r.observer) || outdatedEndpoint(r.observer):
			return waitingFor("waiting for Kubernetes's controllers to start again"), nil
		}
		return status{}, nil
	})
}

func runningSinceBefore(o *observe.Observer, starts map[string]time.Time) bool {
	return slices.ContainsFunc(o.Pods.All(), func(pod *corev1.Pod) bool {
		start := starts[pod.Spec.NodeName]
		return kube.Ready(pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
			return container.State.Running != nil && container.State.Running.StartedAt.Time.Before(start.Truncate(time.Second))
		})
	})
}

// overstatedWorkload reports whether a workload's status counts more ready pods than it has.
func overstatedWorkload(o *observe.Observer) bool {
	said := map[kube.Ref]int32{}
	for _, d := range o.Deployments.All() {
		said[kube.Ref{Kind: "Deployment", Namespace: d.Namespace, Name: d.Name}] = d.Status.ReadyReplicas
	}
	for _, s := range o.StatefulSets.All() {
		said[kube.Ref{Kind: "StatefulSet", Namespace: s.Namespace, Name: s.Name}] = s.Status.ReadyReplicas
	}
	for _, d := range o.DaemonSets.All() {
		said[kube.Ref{Kind: "DaemonSet", Namespace: d.Namespace, Name: d.Name}] = d.Status.NumberReady
	}
	for ref, count := range said {
		// Pods are found by their ReplicaSet's name, so a Deployment that adopted another's has none.
		if pods := o.Pods.Under(ref); len(pods) > 0 && int(count) > len(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !kube.Ready(pod) })) {
			return true
		}
	}
	return false
}

// outdatedEndpoint reports whether a Service leads to a pod that is not ready, or that has another address now.
func outdatedEndpoint(o *observe.Observer) bool {
	for _, slice := range o.Endpoints.All() {
		if slice.Labels[discoveryv1.LabelManagedBy] != "endpointslice-controller.k8s.io" {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef == nil || !ptr.Deref(endpoint.Conditions.Serving, false) {
				continue
			}
			pod := o.Pods.Get(endpoint.TargetRef.Namespace, endpoint.TargetRef.Name)
			if pod == nil || !kube.Ready(pod) || !slices.ContainsFunc(pod.Status.PodIPs, func(ip corev1.PodIP) bool { return slices.Contains(endpoint.Addresses, ip.IP) }) {
				return true
			}
		}
	}
	return false
}
