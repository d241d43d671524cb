package wait

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

func TestWhenAWaitIsHopeless(t *testing.T) {
	fault := func(attempts int) Status {
		return Status{Findings: diagnose.Findings{{Kind: diagnose.Cause, Attempts: attempts}}}
	}
	starting, reached := Status{Findings: diagnose.Waiting("")}, Status{Milestones: []string{"db"}}
	parked := Status{Findings: diagnose.Findings{{Kind: diagnose.Cause, NeedsUser: true}}}
	type bySecond = map[int]Status
	for name, test := range map[string]struct {
		web, db    bySecond
		pullsUntil int
		want       int // the second, or -1 for never
	}{
		"a cause and no progress":            {web: bySecond{0: fault(0)}, want: 10},
		"no cause":                           {web: bySecond{0: starting}, want: -1},
		"a cause that comes late":            {web: bySecond{0: starting, 50: fault(0)}, want: 60},
		"a fault long after one that healed": {web: bySecond{0: fault(0), 2: starting, 90: fault(0)}, want: 100},
		"something else is starting":         {web: bySecond{0: fault(0)}, db: bySecond{0: starting}, want: 30},
		"something else progresses":          {web: bySecond{0: fault(0)}, db: bySecond{0: starting, 25: reached}, want: 35},
		"an image is being pulled":           {web: bySecond{0: fault(0)}, pullsUntil: 70, want: 79},
		"crashing again is no change":        {web: bySecond{0: fault(1), 5: fault(2)}, want: 10},
		"only the user can help":             {web: bySecond{0: parked}, db: bySecond{0: starting}, want: 5},
		"a crash loop gets one more try after progress": {
			web: bySecond{0: fault(4), 80: fault(5)}, db: bySecond{0: starting, 5: reached}, want: 80,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, start, got := NewMonitor(pullingCluster(), 10*time.Second), time.Now(), -1
			var web Status
			for second := 0; second < 200 && got < 0; second++ {
				now := start.Add(time.Duration(second) * time.Second)
				if second == test.pullsUntil {
					m.cluster = observe.Of()
				}
				if status, ok := test.db[second]; ok {
					m.record("db", status, now)
				}
				if status, ok := test.web[second]; ok {
					web = status
				}
				m.record("web", web, now)
				if m.pulling(now); m.hopeless("web", now) {
					got = second
				}
			}
			if got != test.want {
				t.Errorf("gave up at second %d, want %d", got, test.want)
			}
		})
	}
}

func pullingCluster() *observe.Observer {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "p"}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}},
	}
	involved := corev1.ObjectReference{Kind: "Pod", Namespace: "n", Name: "p"}
	return observe.Of(pod, &corev1.Event{InvolvedObject: involved, Reason: "Pulling"})
}

func TestProgressNamesACauseOnlyWhenItLasts(t *testing.T) {
	m, start := NewMonitor(observe.Of(), time.Minute), time.Now()
	pod := kube.Ref{Kind: "Pod", Name: "p"}
	findings := diagnose.Findings{{Object: pod, Text: "untolerated taint", Kind: diagnose.Cause}}
	m.record("web", Status{Findings: findings}, start)
	for after, want := range map[time.Duration]string{
		10 * time.Second: "waiting for Pod p", 20 * time.Second: "Pod p: untolerated taint",
	} {
		if got := m.describe("web", findings, start.Add(after)); got != want {
			t.Errorf("after %s: %q, want %q", after, got, want)
		}
	}
}

func TestTimeDoesNotRunOutDuringAPull(t *testing.T) {
	for pull, want := range map[time.Duration]time.Duration{
		0: 20 * time.Minute, 10 * time.Minute: 20 * time.Minute, 40 * time.Minute: 45 * time.Minute,
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := WithPullTimeout(t.Context(), 20*time.Minute)
			defer cancel()
			m, start, idle := NewMonitor(pullingCluster(), time.Minute), time.Now(), observe.Of()
			err := m.Until(ctx, "web", nil, func() (Status, error) {
				if time.Since(start) >= pull {
					m.cluster = idle
				}
				return Status{Findings: diagnose.Waiting("starting")}, nil
			})
			if got := time.Since(start).Round(time.Minute); got != want || err == nil || !TimedOut(ctx) {
				t.Errorf("with a pull of %s: ended after %s with %v, want %s", pull, got, err, want)
			}
		})
	}
}
