package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// refusalTime is longer than a registry takes to say no.
const refusalTime = 10 * time.Second

// buildAnnotation is on a pod whose image its user has to build, and says how.
const buildAnnotation = "idpbuilder.dev/build"

// Pod explains a pod that is not ready. It returns false for one that is ready, finished or going away.
func Pod(o *observe.Observer, pod *corev1.Pod, now time.Time) (Finding, bool) {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || kube.Ready(pod) {
		return Finding{}, false
	}
	ref := kube.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
	finding := Finding{Text: "starting", Kind: Starting}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			reason, _, _ := strings.Cut(cmp.Or(condition.Message, condition.Reason), " preemption:")
			reason = strings.TrimSuffix(reason, " no new claims to deallocate,")
			finding = Finding{Text: "cannot be scheduled: " + reason, Kind: Cause}
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		finding = Finding{Text: "failed: " + cmp.Or(pod.Status.Message, pod.Status.Reason), Kind: Cause}
	}
	// A StatefulSet's pod has the name, and so the events, of the one before it.
	events := slices.DeleteFunc(eventsOf(o, ref), func(e *corev1.Event) bool { return e.InvolvedObject.UID != pod.UID })
	var containers []Finding
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if found, ok := container(status, events, pod.Annotations[buildAnnotation], now); ok {
			containers = append(containers, found)
		}
	}
	// Later containers only wait for the first, unless they have a fault of their own.
	if i := slices.IndexFunc(containers, func(f Finding) bool { return f.Kind == Cause }); i >= 0 {
		finding = containers[i]
	} else if len(containers) > 0 && finding.Kind != Cause {
		finding = containers[0]
	}
	finding.Object = ref
	return finding, true
}

func container(status corev1.ContainerStatus, events []*corev1.Event, build string, now time.Time) (Finding, bool) {
	waiting, ended := status.State.Waiting, status.State.Terminated
	var last corev1.Event
	if len(events) > 0 {
		last = *events[len(events)-1]
	}
	switch {
	case status.Ready:
		return Finding{}, false
	case waiting != nil && status.RestartCount == 0 && last.Reason == "Pulling" &&
		(!strings.Contains(waiting.Reason, "Image") || now.Sub(last.LastTimestamp.Time) > refusalTime):
		// The reason of an earlier failure stays while the kubelet pulls again.
		return Finding{Text: "pulling " + status.Image, Kind: Pulling}, true
	case waiting != nil && strings.Contains(waiting.Reason, "Image"): // ErrImagePull, ImagePullBackOff, InvalidImageName…
		return unpulled(status.Image, waiting.Message, build), true
	case waiting != nil && strings.HasPrefix(waiting.Reason, "CreateContainer"):
		return Finding{Text: "container " + status.Name + " cannot start: " + waiting.Message, Kind: Cause}, true
	case status.RestartCount > 0 || ended != nil && ended.ExitCode != 0:
		return Crashed(status, events), true
	case ended != nil:
		return Finding{}, false
	case waiting != nil && last.Type == corev1.EventTypeWarning && last.Reason != "FailedScheduling":
		return Finding{Text: last.Message, Kind: Cause}, true
	case waiting != nil:
		return Finding{Text: "starting", Kind: Starting}, true
	}
	finding := Finding{Text: "container " + status.Name + " is not ready", Kind: Starting, Container: status.Name}
	if last.Reason == "Unhealthy" {
		finding.Text += ": " + last.Message
	}
	return finding, true
}

// Crashed explains a container that has ended at least once.
func Crashed(status corev1.ContainerStatus, events []*corev1.Event) Finding {
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{})
	if ended.Reason == "Unknown" && ended.ExitCode == 255 { // containerd's record of one that was lost with its node
		text := "container " + status.Name + " is starting again after its node stopped"
		return Finding{Text: text, Kind: Starting, Container: status.Name}
	}
	text := fmt.Sprintf("container %s keeps exiting, last with code %d", status.Name, ended.ExitCode)
	if status.RestartCount == 0 {
		text = fmt.Sprintf("container %s exited with code %d", status.Name, ended.ExitCode)
	}
	if ended.Reason != "Error" && ended.Reason != "" {
		text += " (" + strings.TrimSuffix(ended.Reason+": "+ended.Message, ": ") + ")"
	}
	liveness := func(event *corev1.Event) bool { return strings.HasPrefix(event.Message, "Liveness probe") }
	if i := slices.IndexFunc(events, liveness); i >= 0 {
		text += "; " + events[i].Message
	}
	return Finding{Text: text, Kind: Cause, Attempts: int(status.RestartCount), Transient: status.State.Running != nil,
		Container: status.Name, Previous: status.State.Terminated == nil}
}

func unpulled(image, message, build string) Finding {
	answer := strings.TrimPrefix(pullError(message), image+": ")
	finding := Finding{Text: "cannot pull " + image + ": " + answer, Kind: Cause, Image: image}
	if strings.Contains(message, "429 Too Many Requests") || strings.Contains(message, "toomanyrequests") {
		// The kubelet tries again by itself, and a limit by the second, as ECR Public has, soon lets it through.
		finding.Transient = true
		finding.Below = Findings{{Text: "the registry has a rate limit, which all who share your address use up: " +
			"wait, pull through --registry-mirror REGISTRY=URL, or log in and give a new cluster --registry-config"}}
	}
	if build != "" {
		finding.NeedsUser = strings.HasSuffix(message, ": not found")
		finding.Below = Findings{{Text: "to build the image: " + build}}
	}
	return finding
}

// pullError drops the layers that the kubelet and the runtime wrap around a registry's answer.
func pullError(message string) string {
	for _, wrapper := range []string{"failed to pull and unpack image ", "failed to resolve reference "} {
		if i := strings.LastIndex(message, wrapper); i >= 0 {
			_, message, _ = strings.Cut(message[i:], `": `)
		}
	}
	return message
}

// eventsOf returns an object's events, oldest first.
func eventsOf(o *observe.Observer, ref kube.Ref) []*corev1.Event {
	events := o.Events.Under(ref)
	slices.SortFunc(events, func(a, b *corev1.Event) int { return cmp.Compare(kube.Version(a), kube.Version(b)) })
	return events
}

// Resource explains an object that is not ready, by its pods and its latest event.
func Resource(o *observe.Observer, ref kube.Ref, text string, degraded bool, now time.Time) Finding {
	finding := Finding{Object: ref, Text: text}
	pods := o.Pods.Under(ref)
	retrying := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning
	})
	for _, pod := range pods {
		found, ok := Pod(o, pod, now)
		// A Job keeps the pod of each failed attempt, and pauses before the next.
		if pod.Status.Phase == corev1.PodFailed && !degraded {
			found.Transient, found.Attempts, ok = true, 1, ok && !retrying
		}
		if ok {
			finding.Below = append(finding.Below, found)
		}
	}
	if ref.Kind == "Pod" && len(finding.Below) == 1 {
		return finding.Below[0]
	}
	if events := eventsOf(o, ref); len(events) > 0 && len(finding.Below) == 0 {
		if last := events[len(events)-1]; last.Type == corev1.EventTypeWarning {
			// An operator warns of much that it then gets over.
			finding.Below = Findings{{Text: last.Message, Kind: Cause, Transient: strings.Contains(ref.Group, ".")}}
		}
	}
	switch {
	case degraded && !Findings(finding.Below).Has(Cause):
		// Many operators call a resource degraded while it starts.
		finding.Kind, finding.Transient = Cause, true
	case len(finding.Below) == 0:
		finding.Kind = Starting
	}
	return finding
}
