package observe

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
)

// FollowJobs returns the cluster's Jobs, whose changes it signals from now on. Only tests wait on them.
func (o *Observer) FollowJobs(ctx context.Context) (jobs Cache[*batchv1.Job], _ error) {
	err := followBuiltin(ctx, o, &jobs, o.client.BatchV1().RESTClient(), "jobs")
	return jobs, err
}
