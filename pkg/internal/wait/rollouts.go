package wait

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// drainPeriod is how long a Service may still send traffic to a pod that is stopping. kube-proxy
// announces nothing, and updates its rules at most once a second.
const drainPeriod = 2 * time.Second

// Rollouts follows workloads that a run has applied itself.
type Rollouts struct {
	Cluster   *observe.Observer
	Workloads []*unstructured.Unstructured
	// AcceptOldPods accepts a workload whose new pods fail while old ones still serve. A package may
	// have broken CoreDNS's configuration, and only a later step can deploy the fix.
	AcceptOldPods bool

	// stopping is when each pod was first seen to stop, which needs no trust in the node's clock.
	stopping map[types.UID]time.Time
}

// Status has no findings once each workload runs only its present pod template, with every pod ready.
func (r *Rollouts) Status() (status Status) {
	now := time.Now()
	for _, workload := range r.Workloads {
		ref := kube.RefOf(workload)
		status.Milestones = append(status.Milestones, assess.PodMilestones(r.Cluster, ref)...)
		if rollout := assess.RolloutOf(r.Cluster, ref); !rollout.Done(workload.GetGeneration()) {
			found := unreadyWorkload(r.Cluster, ref, rollout, now)
			if !r.AcceptOldPods || rollout.Ready == 0 || !found.Has(diagnose.Cause) {
				status.Findings = append(status.Findings, found...)
			}
		} else if r.draining(ref, now) {
			stopping := diagnose.Finding{Object: ref, Text: "an old pod is stopping", Kind: diagnose.Starting}
			status.Findings = append(status.Findings, stopping)
		}
	}
	return status
}

func unreadyWorkload(cluster *observe.Observer, ref kube.Ref, rollout assess.Rollout, now time.Time) diagnose.Findings {
	text := fmt.Sprintf("%d of %d ready", rollout.Ready, rollout.Wanted)
	return diagnose.Findings{diagnose.Resource(cluster, ref, text, false, now)}
}

// draining reports whether a pod of an earlier template may still be answering.
func (r *Rollouts) draining(workload kube.Ref, now time.Time) (draining bool) {
	if r.stopping == nil {
		r.stopping = map[types.UID]time.Time{}
	}
	for _, pod := range r.Cluster.Pods.Under(workload) {
		if pod.DeletionTimestamp != nil {
			r.stopping[pod.UID] = cmp.Or(r.stopping[pod.UID], now)
			draining = draining || now.Sub(r.stopping[pod.UID]) < drainPeriod
		}
	}
	return draining
}
