package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// What a failure shows: the last lines of each container's log, for the last pods.
const (
	logLines, logBytes int64 = 200, 1 << 20
	maxPods                  = 3
	explainTimeout           = 30 * time.Second
)

// explain gives a failure's message, and as its details the test's logs and the conditions of the other objects
// that are not ready. The test is nil if it was not made.
func (r Runner) explain(ctx context.Context, failure error, test *made, all []made) (message, details string) {
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	oneLine := func(text string) string { return diagnose.Waiting(text).Headline() }
	redact, err := r.Redactor(ctx)
	if err != nil {
		return oneLine(failure.Error()), fmt.Sprintf("No log is shown, since its secrets cannot be struck out: %v", err)
	}
	var findings diagnose.Findings
	if test != nil {
		pods := podsOf(r.Cluster, test.object)
		for _, pod := range pods[max(0, len(pods)-maxPods):] {
			findings = append(findings, r.logsOf(ctx, pod, redact)...)
		}
	}
	for _, one := range all {
		live, err := one.api.Get(ctx, one.object.GetName(), metav1.GetOptions{})
		if err == nil && strings.Contains(live.GroupVersionKind().Group, ".") && len(diagnose.Conditions(live)) > 0 {
			unready := diagnose.Findings{{Object: kube.RefOf(live), Text: "not ready"}}
			unready.Enrich(ctx, r.Client)
			findings = append(findings, unready...)
		}
	}
	var text strings.Builder
	for i := range findings { // One report would show only the first few.
		text.WriteString(findings[i : i+1].Report(""))
	}
	return oneLine(redact(failure.Error())), strings.TrimSpace(redact(text.String()))
}

// logsOf redacts before a report shortens the lines, which could cut a secret in two.
func (r Runner) logsOf(ctx context.Context, pod *corev1.Pod, redact func(string) string) (findings diagnose.Findings) {
	ref := kube.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		options := &corev1.PodLogOptions{Container: container.Name, TailLines: new(logLines), LimitBytes: new(logBytes)}
		log, err := r.Client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
		// A container that has not run has no log.
		if text := strings.TrimSpace(redact(string(log))); err == nil && text != "" {
			findings = append(findings, diagnose.Finding{
				Object: ref, Text: "the log of container " + container.Name, Details: strings.Split(text, "\n"),
			})
		}
	}
	if finding, unready := diagnose.Pod(r.Cluster, pod, time.Now()); unready && len(findings) == 0 {
		return diagnose.Findings{finding}
	}
	return findings
}
