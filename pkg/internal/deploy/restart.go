package deploy

import (
	"context"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/kube"
)

// reportPeriod bounds the wait for a node that was only paused, whose containers never start again.
const reportPeriod = time.Minute

// awaitRestart waits until the kubelet has reported on its pods. Until then the API shows them
// as ready, as they were when the node stopped.
func (r *run) awaitRestart(ctx context.Context) error {
	began := time.Now()
	return r.monitor.until(ctx, "the node", func() (status, error) {
		for _, pod := range r.observer.Pods.All() {
			for _, container := range pod.Status.ContainerStatuses {
				running := container.State.Running
				if kube.Ready(pod) && running != nil && running.StartedAt.Time.Before(r.Began.Truncate(time.Second)) && time.Since(began) < reportPeriod {
					return waitingFor("waiting for its pods to start again"), nil
				}
			}
		}
		return status{}, nil
	})
}
