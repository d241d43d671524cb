package diagnose

import (
	"strings"
	"testing"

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
		"a newer pod is starting":     {build: "run make", message: missing, beside: Finding{Verdict: Starting}},
		"a newer pod is pulling":      {build: "run make", message: missing, beside: Finding{Verdict: Pulling}},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{buildAnnotation: c.build}}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Image: "a.io/b:1",
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: c.message}}}}
		finding, _ := Pod(&observe.Observer{Events: observe.NewCache[*corev1.Event]()}, pod)
		findings := Findings{finding, c.beside}
		if findings.Final() != c.final {
			t.Errorf("%s: final is %v", name, !c.final)
		}
		if report := findings.Report(""); strings.Contains(report, "to build the image: run make") != (c.build != "") {
			t.Errorf("%s: the report is\n%s", name, report)
		}
	}
}
