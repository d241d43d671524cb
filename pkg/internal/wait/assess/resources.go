package assess

import (
	"cmp"
	"fmt"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// resources explains the resources that are not healthy and the hooks that are running, and finds the workloads
// that hold a change back.
func resources(app *argo.Application, view View, memory Memory, now time.Time) (Verdict, Memory) {
	verdict, cluster := Verdict{State: Healthy}, view.Cluster
	containers := uptimes{before: memory.upSince, since: map[string]time.Time{}, now: now, restart: view.Restart}
	for _, resource := range app.Status.Resources {
		ref, health := argocd.ResourceRef(resource), cmp.Or(resource.Health, &argo.HealthStatus{Status: "Healthy"})
		if resource.Hook || argocd.IsApplication(ref) {
			continue
		}
		verdict.Milestones = append(verdict.Milestones, PodMilestones(cluster, ref)...)
		if resource.Status == argo.SyncStatusCodeSynced {
			verdict.Milestones = append(verdict.Milestones, "synced "+ref.String())
		}
		switch {
		case health.Status == "Healthy" || health.Status == "Suspended":
			verdict.Milestones = append(verdict.Milestones, "healthy "+ref.String())
			verdict.Findings = append(verdict.Findings, containers.unsettled(cluster, ref)...)
			if why, known := heldBack(cluster, ref, health.Status == "Suspended"); !known {
				text := "its controller has not seen the change yet"
				verdict.Findings = append(verdict.Findings, diagnose.Finding{Object: ref, Text: text, Kind: diagnose.Starting})
			} else if why != "" {
				verdict.State, verdict.Message = Paused, fmt.Sprintf("the change is not running, because %s %s", ref, why)
			}
		case health.Status == "Missing" || healthy(app): // not applied yet, or excused from the Application's health
		default:
			text := cmp.Or(health.Message, string(health.Status))
			finding := diagnose.Resource(cluster, ref, text, health.Status == "Degraded", now)
			finding.Outdated = resource.Status != argo.SyncStatusCodeSynced
			verdict.Findings = append(verdict.Findings, finding)
		}
	}
	if state := app.Status.OperationState; argocd.Operating(app) && state != nil && state.SyncResult != nil {
		for _, hook := range state.SyncResult.Resources {
			if ref := argocd.ResultRef(hook); hook.HookType != "" && hook.HookPhase.Running() {
				text := string(hook.HookType) + " hook is running"
				verdict.Milestones = append(verdict.Milestones, PodMilestones(cluster, ref)...)
				verdict.Findings = append(verdict.Findings, diagnose.Resource(cluster, ref, text, false, now))
			}
		}
	}
	memory.upSince = containers.since
	return verdict, memory
}

// heldBack says why a workload that Argo CD calls healthy or suspended does not run its present template.
// That is not known until its controller has seen the template.
func heldBack(cluster *observe.Observer, ref kube.Ref, suspended bool) (why string, known bool) {
	if ref.Kind == "Rollout" && suspended {
		return "is paused: promote it", true
	}
	rollout := RolloutOf(cluster, ref)
	if rollout.Hold == "" {
		return "", true
	}
	if rollout.Updated >= rollout.Wanted {
		rollout.Hold = ""
	}
	return rollout.Hold, rollout.Observed >= rollout.Generation
}

// Rollout is how far a Deployment, StatefulSet or DaemonSet has come. It is zero for any other object.
type Rollout struct {
	Generation, Observed          int64
	Wanted, Total, Updated, Ready int32
	// Hold says why it does not replace its pods by itself, and what does.
	Hold string
}

// RolloutOf reads a workload's status.
func RolloutOf(cluster *observe.Observer, ref kube.Ref) (r Rollout) {
	const onDelete = "has the update strategy OnDelete: delete its pods"
	if d := cluster.Deployments.Get(ref.Namespace, ref.Name); ref.Kind == "Deployment" && d != nil {
		r = Rollout{Generation: d.Generation, Observed: d.Status.ObservedGeneration, Wanted: ptr.Deref(d.Spec.Replicas, 1),
			Total: d.Status.Replicas, Updated: d.Status.UpdatedReplicas, Ready: d.Status.AvailableReplicas}
		if d.Spec.Paused {
			r.Hold = "is paused: resume it"
		}
	} else if s := cluster.StatefulSets.Get(ref.Namespace, ref.Name); ref.Kind == "StatefulSet" && s != nil {
		r = Rollout{Generation: s.Generation, Observed: s.Status.ObservedGeneration, Wanted: ptr.Deref(s.Spec.Replicas, 1),
			Total: s.Status.Replicas, Updated: s.Status.UpdatedReplicas, Ready: s.Status.ReadyReplicas}
		if strategy := s.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			r.Hold = onDelete
		} else if strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0 {
			r.Hold = "has a partition: lower it"
		}
	} else if d := cluster.DaemonSets.Get(ref.Namespace, ref.Name); ref.Kind == "DaemonSet" && d != nil {
		r = Rollout{Generation: d.Generation, Observed: d.Status.ObservedGeneration, Wanted: d.Status.DesiredNumberScheduled,
			Total: d.Status.CurrentNumberScheduled, Updated: d.Status.UpdatedNumberScheduled, Ready: d.Status.NumberAvailable}
		if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			r.Hold = onDelete
		}
	}
	return r
}

// Done reports whether the workload runs only the template of a generation, or of a later one, with every pod ready.
func (r Rollout) Done(generation int64) bool {
	return r.Observed >= generation && r.Total == r.Wanted && r.Updated == r.Wanted && r.Ready == r.Wanted
}

// PodMilestones names how many of a workload's pods have reached each stage. Replacing a pod reaches nothing new.
func PodMilestones(cluster *observe.Observer, workload kube.Ref) (milestones []string) {
	if workload.Kind == "CronJob" { // whose pods come by the clock
		return nil
	}
	counts := map[corev1.PodConditionType]int{}
	for _, pod := range cluster.Pods.Under(workload) {
		for _, condition := range pod.Status.Conditions {
			if condition.Status == corev1.ConditionTrue {
				counts[condition.Type]++
				milestones = append(milestones, fmt.Sprint(workload, condition.Type, counts[condition.Type]))
			}
		}
	}
	return milestones
}
