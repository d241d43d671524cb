package deploy

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// A container with no probe is ready as soon as it runs, so one that crashes at once looks healthy for a
// moment, on each restart too. It counts as ready when it has stayed up this long.
const (
	settleUnprobed  = 3 * time.Second
	settleRestarted = 10 * time.Second
)

// drainPeriod is how long a Service may still send traffic to a pod that is stopping. kube-proxy
// announces nothing, and updates its rules at most once a second.
const drainPeriod = 2 * time.Second

// podWatcher follows the pods of the workloads of one wait.
type podWatcher struct {
	observer *observe.Observer
	// seen is when each run of a container, or each stopping pod, was first noticed, which needs no trust in the node's clock.
	seen map[string]time.Time
}

// milestones names how many of a workload's pods have reached each stage. Replacing a pod reaches nothing new.
func (w *podWatcher) milestones(workload kube.Ref) []string {
	var milestones []string
	counts := map[corev1.PodConditionType]int{}
	for _, pod := range w.observer.Pods.Under(workload) {
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionTrue {
				counts[condition.Type]++
				milestones = append(milestones, fmt.Sprint(workload, condition.Type, counts[condition.Type]))
			}
		}
	}
	return milestones
}

// unsettled returns what casts doubt on a workload that is said to be healthy.
func (w *podWatcher) unsettled(workload kube.Ref, now time.Time) diagnose.Findings {
	if workload.Kind == "Job" {
		return nil
	}
	var findings diagnose.Findings
	for _, pod := range w.observer.Pods.Under(workload) {
		if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if finding, unready := diagnose.Pod(w.observer, pod); unready && finding.Verdict == diagnose.Cause {
			findings = append(findings, finding)
			continue
		}
		for _, status := range pod.Status.ContainerStatuses {
			if w.settled(pod, status, now) {
				continue
			}
			finding := diagnose.Finding{Text: "has just started", Verdict: diagnose.Starting}
			if status.RestartCount > 0 {
				finding = diagnose.Crashed(status, nil)
			}
			finding.Object = kube.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
			findings = append(findings, finding)
		}
	}
	return findings
}

func (w *podWatcher) settled(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) bool {
	if status.State.Running == nil {
		// One that has ended well is done, unless it will be started again.
		return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	}
	if slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == status.Name && (c.ReadinessProbe != nil || c.StartupProbe != nil) && status.RestartCount == 0
	}) {
		return true
	}
	need := settleUnprobed
	if status.RestartCount > 0 {
		need = settleRestarted
	}
	return max(w.since(status.ContainerID, now), now.Sub(status.State.Running.StartedAt.Time)) >= need
}

// draining reports whether a pod of an earlier template may still be answering.
func (w *podWatcher) draining(workload kube.Ref, now time.Time) (draining bool) {
	for _, pod := range w.observer.Pods.Under(workload) {
		if pod.DeletionTimestamp != nil && w.since(string(pod.UID), now) < drainPeriod {
			draining = true
		}
	}
	return draining
}

func (w *podWatcher) since(key string, now time.Time) time.Duration {
	if w.seen[key].IsZero() {
		w.seen[key] = now
	}
	return now.Sub(w.seen[key])
}
