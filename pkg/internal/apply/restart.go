package apply

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Restart has workloads replace their pods, as `kubectl rollout restart` does. It returns them as they are then stored.
func Restart(
	ctx context.Context, env *environment.Environment, reporter progress.Reporter, why string, workloads []kube.Ref,
) (restarted []*unstructured.Unstructured, _ error) {
	// Two restarts in one second must differ.
	now := kube.Annotations(kube.Fields{"kubectl.kubernetes.io/restartedAt": time.Now().Format(time.RFC3339Nano)})
	for _, ref := range workloads {
		if hold := assess.RolloutOf(env.Cluster, ref).Hold; hold != "" {
			reporter.Warn(fmt.Sprintf("%s %s, and is not restarted, because it %s", ref, why, hold))
			continue
		}
		reporter.Note(fmt.Sprintf("restarting %s, which %s", ref, why))
		if _, err := env.Client.Patch(ctx, ref, kube.Fields{"spec": kube.Fields{"template": now}}); err != nil {
			return nil, err
		}
		if stored, err := env.Client.Get(ctx, ref); err == nil {
			restarted = append(restarted, stored)
		} else if !kube.Gone(err) {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
	}
	return restarted, nil
}

// AwaitRestarts returns once those of some workloads that still exist run only new pods, which have stayed up.
func AwaitRestarts(
	ctx context.Context, env *environment.Environment, monitor *wait.Monitor, reporter progress.Reporter,
	workloads []*unstructured.Unstructured,
) error {
	if len(workloads) == 0 {
		return nil
	}
	const name = "restart"
	rollouts, settling := &wait.Rollouts{Cluster: env.Cluster}, assess.Memory{}
	return progress.Step(reporter, name, func(say func(string)) error {
		return monitor.Until(ctx, name, say, func() (wait.Status, error) {
			var refs []kube.Ref
			rollouts.Workloads = nil
			for _, workload := range workloads {
				if ref := kube.RefOf(workload); assess.RolloutOf(env.Cluster, ref).Generation > 0 {
					refs, rollouts.Workloads = append(refs, ref), append(rollouts.Workloads, workload)
				}
			}
			status := rollouts.Status()
			var doubts diagnose.Findings
			if doubts, settling = assess.Settling(env.Cluster, refs, settling, time.Now()); len(status.Findings) == 0 {
				status.Findings = doubts
			}
			return status, replaceStuckPods(ctx, env, rollouts.Workloads)
		})
	})
}
