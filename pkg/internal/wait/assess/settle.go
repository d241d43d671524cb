package assess

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Kubernetes calls a container ready as soon as it runs or passes its probe, so one that crashes just after looks
// healthy for a moment, on each restart too. It counts as ready when it has stayed so for this long.
const (
	settleUnprobed = 3 * time.Second
	// settleProbed catches an exit 2 s after the probe has passed, which the kubelet takes over a second to report.
	settleProbed    = 3500 * time.Millisecond
	settleRestarted = 10 * time.Second
)

// uptimes measures how long containers have been up, across looks.
type uptimes struct {
	// before is what the last look knew, and since what this one does, by the container's ID.
	before, since map[string]time.Time
	// restart is that of the View.
	now, restart time.Time
}

// Settling returns what casts doubt on workloads whose pods are ready, as an Application's verdict would.
func Settling(
	cluster *observe.Observer, workloads []kube.Ref, memory Memory, now time.Time,
) (findings diagnose.Findings, _ Memory) {
	containers := uptimes{before: memory.upSince, since: map[string]time.Time{}, now: now}
	for _, workload := range workloads {
		findings = append(findings, containers.unsettled(cluster, workload)...)
	}
	return findings, Memory{upSince: containers.since}
}

// crashed reports whether a container's last run has ended for another reason than its node's restart.
func (u uptimes) crashed(status corev1.ContainerStatus) bool {
	last := status.LastTerminationState.Terminated
	endedWithNode := !u.restart.IsZero() && (last == nil || last.StartedAt.Time.Before(u.restart.Truncate(time.Second)))
	return status.RestartCount > 0 && !endedWithNode
}

// unsettled returns what casts doubt on a workload that is said to be healthy.
func (u uptimes) unsettled(cluster *observe.Observer, workload kube.Ref) (findings diagnose.Findings) {
	if workload.Kind == "Job" || workload.Kind == "CronJob" {
		return nil
	}
	// proven has the templates of which one pod has settled. More replicas of those need not be waited for.
	proven, young := map[string]bool{}, map[string]diagnose.Findings{}
	for _, pod := range cluster.Pods.Under(workload) {
		if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if finding, unready := diagnose.Pod(cluster, pod, u.now); unready && finding.Kind == diagnose.Cause {
			findings = append(findings, finding)
			continue
		}
		template := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] + pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		found := u.ofPod(pod)
		if proven[template] = proven[template] || len(found) == 0; found.OnlySettling() {
			young[template] = append(young[template], found...)
		} else {
			findings = append(findings, found...)
		}
	}
	for _, template := range slices.Sorted(maps.Keys(young)) {
		if !proven[template] {
			findings = append(findings, young[template]...)
		}
	}
	return findings
}

func (u uptimes) ofPod(pod *corev1.Pod) (findings diagnose.Findings) {
	for _, status := range pod.Status.ContainerStatuses {
		probed := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return c.Name == status.Name && (c.ReadinessProbe != nil || c.StartupProbe != nil)
		})
		if u.settled(pod, status, probed) {
			continue
		}
		finding := diagnose.Finding{Text: "has just started", Kind: diagnose.Starting, Settling: probed}
		if u.crashed(status) {
			finding = diagnose.Crashed(status, nil)
		}
		finding.Object = kube.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
		findings = append(findings, finding)
	}
	return findings
}

func (u uptimes) settled(pod *corev1.Pod, status corev1.ContainerStatus, probed bool) bool {
	if status.State.Running == nil {
		// One that has ended well is done, unless it will be started again.
		return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	}
	need, began := settleUnprobed, status.State.Running.StartedAt.Time
	if u.crashed(status) {
		need = settleRestarted
	} else if probed {
		need = settleProbed
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.ContainersReady {
				// The node's times are cut to the second.
				began = condition.LastTransitionTime.Add(time.Second)
			}
		}
	}
	// Our own clock bounds the wait where the node's is fast.
	seen := cmp.Or(u.before[status.ContainerID], u.now)
	u.since[status.ContainerID] = seen
	return max(u.now.Sub(seen), u.now.Sub(began)) >= need
}
