package wait

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// reportPeriod bounds the wait for the kubelet, since a clock that was set back makes new containers look old.
const reportPeriod = time.Minute

// Restart waits until the API no longer shows the cluster as it was when a node stopped, given when each node that
// has lately restarted came up. Argo CD's part of that is left to the verdict on each Application.
func Restart(ctx context.Context, monitor *Monitor, starts map[string]time.Time) error {
	if len(starts) == 0 {
		return nil
	}
	if err := monitor.cluster.FollowEndpoints(ctx); err != nil {
		return err
	}
	began := time.Now()
	return monitor.Until(ctx, "the node", nil, func() (Status, error) {
		if time.Since(began) > reportPeriod {
			starts = nil
		}
		return Status{Findings: staleStatuses(monitor.cluster, starts)}, nil
	})
}

// staleStatuses finds what is yet to catch up with a restart: first the kubelet must report
// on its pods, and then the controllers on what follows from them.
func staleStatuses(cluster *observe.Observer, starts map[string]time.Time) diagnose.Findings {
	switch {
	case runningSinceBefore(cluster, starts):
		return diagnose.Waiting("it has restarted, and the statuses of its pods are stale")
	case overstatedWorkload(cluster) || outdatedEndpoint(cluster):
		return diagnose.Waiting("it has restarted, and the statuses that Kubernetes's controllers keep are stale")
	}
	return nil
}

func runningSinceBefore(o *observe.Observer, starts map[string]time.Time) bool {
	return slices.ContainsFunc(o.Pods.All(), func(pod *corev1.Pod) bool {
		start := starts[pod.Spec.NodeName].Truncate(time.Second)
		return kube.Ready(pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Running != nil && c.State.Running.StartedAt.Time.Before(start)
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
	unready := func(pod *corev1.Pod) bool { return !kube.Ready(pod) }
	for ref, count := range said {
		// Pods are found by their ReplicaSet's name, so a Deployment that adopted another's has none.
		if pods := o.Pods.Under(ref); len(pods) > 0 && int(count) > len(slices.DeleteFunc(pods, unready)) {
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
			listed := func(ip corev1.PodIP) bool { return slices.Contains(endpoint.Addresses, ip.IP) }
			if pod == nil || !kube.Ready(pod) || !slices.ContainsFunc(pod.Status.PodIPs, listed) {
				return true
			}
		}
	}
	return false
}
