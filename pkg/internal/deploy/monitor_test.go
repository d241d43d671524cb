package deploy

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

func TestWhenAWaitIsHopeless(t *testing.T) {
	fault := func(attempts int) status {
		return status{findings: diagnose.Findings{{Verdict: diagnose.Cause, Attempts: attempts}}}
	}
	reached := func(milestone string) status { return status{milestones: []string{milestone}} }
	type look struct {
		wait   string
		status status
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "p"}, Status: corev1.PodStatus{
		ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}}}}}
	pulling := &corev1.Event{InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "n", Name: "p"}, Reason: "Pulling"}

	for name, test := range map[string]struct {
		looks      map[int][]look // by second
		pullsUntil int
		want       int // the second, or -1 for never
	}{
		"a cause and no progress":            {looks: map[int][]look{0: {{"web", fault(0)}}}, want: 10},
		"no cause":                           {looks: map[int][]look{0: {{"web", waitingFor("")}}}, want: -1},
		"a cause that comes late":            {looks: map[int][]look{0: {{"web", waitingFor("")}}, 50: {{"web", fault(0)}}}, want: 60},
		"a fault long after one that healed": {looks: map[int][]look{0: {{"web", fault(0)}}, 2: {{"web", waitingFor("")}}, 90: {{"web", fault(0)}}}, want: 100},
		"something else is starting":         {looks: map[int][]look{0: {{"web", fault(0)}, {"db", waitingFor("")}}}, want: 30},
		"something else progresses":          {looks: map[int][]look{0: {{"web", fault(0)}, {"db", waitingFor("")}}, 25: {{"db", reached("db")}}}, want: 35},
		"an image is being pulled":           {looks: map[int][]look{0: {{"web", fault(0)}}}, pullsUntil: 70, want: 79},
		"crashing again is no change":        {looks: map[int][]look{0: {{"web", fault(1)}}, 5: {{"web", fault(2)}}}, want: 10},
		"a crash loop gets one more try after progress": {looks: map[int][]look{
			0: {{"web", fault(4)}, {"db", waitingFor("")}}, 5: {{"db", reached("db")}}, 80: {{"web", fault(5)}}}, want: 80},
	} {
		t.Run(name, func(t *testing.T) {
			observer := &observe.Observer{Pods: observe.NewCache(pod), Events: observe.NewCache(pulling)}
			m, start, got := newMonitor(observer, 10*time.Second), time.Now(), -1
			var web status
			for second := 0; second < 200 && got < 0; second++ {
				now := start.Add(time.Duration(second) * time.Second)
				if second == test.pullsUntil {
					observer.Pods = observe.NewCache[*corev1.Pod]()
				}
				for _, l := range test.looks[second] {
					if m.record(l.wait, l.status, now); l.wait == "web" {
						web = l.status
					}
				}
				m.record("web", web, now)
				if m.hopeless("web", now) {
					got = second
				}
			}
			if got != test.want {
				t.Errorf("gave up at second %d, want %d", got, test.want)
			}
		})
	}
}

func TestAContainerMustStayUp(t *testing.T) {
	for name, test := range map[string]struct {
		probe    *corev1.Probe
		restarts int32
		skew     time.Duration
		want     int
	}{
		"with a probe":                  {probe: &corev1.Probe{}, want: 0},
		"with none":                     {want: 3},
		"after a restart":               {probe: &corev1.Probe{}, restarts: 1, want: 10},
		"on a node whose clock is fast": {skew: time.Hour, want: 3},
	} {
		start := time.Now()
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "p"},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{ReadinessProbe: test.probe}}},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
				ContainerStatuses: []corev1.ContainerStatus{{Ready: true, RestartCount: test.restarts,
					State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(start.Add(test.skew))}}}}}}
		w, got := podWatcher{&observe.Observer{Pods: observe.NewCache(pod)}, map[string]time.Time{}}, 0
		for got < 60 && len(w.unsettled(kube.Ref{Kind: "Pod", Namespace: "n", Name: "p"}, start.Add(time.Duration(got)*time.Second))) > 0 {
			got++
		}
		if got != test.want {
			t.Errorf("%s: settled after %d s, want %d", name, got, test.want)
		}
	}
}
