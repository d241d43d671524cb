package diagnose

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

func TestAnImageThatIsNotBuilt(t *testing.T) {
	const missing = `failed to resolve reference "a.io/b:1": a.io/b:1: not found`
	for name, c := range map[string]struct {
		build, message string
		beside         Finding
		final          bool
	}{
		"missing":                     {build: "run make", message: missing, final: true},
		"missing, with no annotation": {message: missing},
		"the registry is down":        {build: "run make", message: "connection refused"},
		"a sync is to come":           {build: "run make", message: missing, beside: Finding{Outdated: true}},
		"a newer pod is starting":     {build: "run make", message: missing, beside: Finding{Kind: Starting}},
		"a newer pod is pulling":      {build: "run make", message: missing, beside: Finding{Kind: Pulling}},
	} {
		findings := Findings{failedPull(c.message, c.build), c.beside}
		if findings.Final() != c.final {
			t.Errorf("%s: final is %v", name, !c.final)
		}
		if report := findings.Report(""); strings.Contains(report, "to build the image: run make") != (c.build != "") {
			t.Errorf("%s: the report is\n%s", name, report)
		}
	}
}

func failedPull(message, build string) Finding {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{buildAnnotation: build}}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Image: "a.io/b:1",
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: message}}}}
	finding, _ := Pod(observe.Of(), pod, time.Now())
	return finding
}

func TestARateLimitIsNamed(t *testing.T) {
	for message, limited := range map[string]bool{
		"unexpected status from HEAD request to https://a.io/v2/b/manifests/1: 429 Too Many Requests": true,
		"Server message: toomanyrequests: Rate exceeded":                                              true,
		"a.io/b:429: not found": false,
	} {
		report := Findings{failedPull(message, "")}.Report("")
		if (strings.Contains(report, "rate limit") && strings.Contains(report, "--registry-mirror")) != limited {
			t.Errorf("%s: the report is\n%s", message, report)
		}
	}
}
