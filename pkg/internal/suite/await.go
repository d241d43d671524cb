package suite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// await returns nil once a Job or a Pod has succeeded.
func (r Runner) await(ctx context.Context, test *unstructured.Unstructured, say func(string)) error {
	var seen bool
	var findings diagnose.Findings
	err := wait.NewMonitor(r.Cluster, r.Grace).Until(ctx, test.GetName(), say, func() (_ wait.Status, err error) {
		job, pods := r.jobs.Get(test.GetNamespace(), test.GetName()), podsOf(r.Cluster, test)
		switch {
		case test.GetKind() == "Pod" && len(pods) > 0:
			findings, err = judgePod(r.Cluster, pods[0], time.Now())
		case job != nil && job.UID == test.GetUID():
			findings, err = judgeJob(r.Cluster, job, pods, time.Now())
		case seen:
			return wait.Status{}, errors.New("something has deleted it before it ended")
		default:
			return wait.Status{Findings: diagnose.Waiting("starting")}, nil
		}
		seen = true
		return wait.Status{Findings: findings}, err
	})
	if errors.Is(err, wait.ErrStalled) {
		return errors.New("it cannot start: " + findings.Headline())
	}
	return err
}

// podsOf returns a test's pods, oldest first, without those of an earlier test that had its name.
func podsOf(cluster *observe.Observer, test *unstructured.Unstructured) []*corev1.Pod {
	pods := slices.DeleteFunc(cluster.Pods.Under(kube.RefOf(test)), func(pod *corev1.Pod) bool {
		return pod.UID != test.GetUID() && !metav1.IsControlledBy(pod, test)
	})
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	return pods
}

// judgePod returns what a pod is waited for, or why it has failed. It has succeeded if there is neither.
func judgePod(cluster *observe.Observer, pod *corev1.Pod, now time.Time) (diagnose.Findings, error) {
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return nil, nil
	case corev1.PodFailed:
		return nil, errors.New(whyFailed(cluster, pod, now))
	case corev1.PodRunning: // A container that exits may be meant to try again, so only the deadline ends this.
	default:
		if finding, unready := diagnose.Pod(cluster, pod, now); unready {
			return diagnose.Findings{finding}, nil
		}
	}
	return diagnose.Waiting("running"), nil
}

func whyFailed(cluster *observe.Observer, pod *corev1.Pod, now time.Time) string {
	finding, _ := diagnose.Pod(cluster, pod, now)
	return cmp.Or(pod.Status.Message, finding.Text, "its pod has failed")
}

// judgeJob is judgePod for a Job with its pods.
func judgeJob(
	cluster *observe.Observer, job *batchv1.Job, pods []*corev1.Pod, now time.Time,
) (diagnose.Findings, error) {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return nil, nil
		case condition.Type != batchv1.JobFailed:
		case condition.Reason == batchv1.JobReasonBackoffLimitExceeded && len(pods) > 0 &&
			pods[len(pods)-1].Status.Phase == corev1.PodFailed:
			return nil, errors.New(whyFailed(cluster, pods[len(pods)-1], now))
		default:
			return nil, errors.New(strings.TrimSuffix(condition.Reason+": "+condition.Message, ": "))
		}
	}
	for _, pod := range pods {
		if findings, _ := judgePod(cluster, pod, now); len(findings) > 0 {
			return findings, nil
		}
	}
	ref := kube.Ref{Kind: "Job", Namespace: job.Namespace, Name: job.Name}
	for _, event := range cluster.Events.Under(ref) {
		if len(pods) == 0 && event.InvolvedObject.UID == job.UID && event.Reason == "FailedCreate" {
			return diagnose.Findings{{Text: event.Message, Kind: diagnose.Cause}}, nil
		}
	}
	return diagnose.Waiting("running"), nil
}
