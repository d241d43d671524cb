package assess

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

const repository = "http://gitea/admin/web"

// done returns an automated Application that is synced and healthy at the commit "new".
func done(edits ...func(*argo.Application)) *argo.Application {
	app := &argo.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "web", ResourceVersion: "10"}}
	app.Spec.Source = &argo.ApplicationSource{RepoURL: repository + ".git"}
	app.Spec.SyncPolicy = &argo.SyncPolicy{Automated: &argo.SyncPolicyAutomated{}}
	app.Status.Sync = argo.SyncStatus{Status: "Synced", Revision: "new"}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
	app.Status.Health.Status = "Healthy"
	app.Status.Resources = []argo.ResourceStatus{{Kind: "Deployment", Namespace: "n", Name: "web", Status: "Synced"}}
	app.Status.OperationState = &argo.OperationState{
		Phase: "Succeeded", Operation: argo.Operation{Sync: &argo.SyncOperation{Revision: "new"}},
	}
	for _, edit := range edits {
		edit(app)
	}
	return app
}

func viewOf(objects ...metav1.Object) View {
	return View{Cluster: observe.Of(objects...), Pushed: map[string]Push{repository: {Commit: "new"}}}
}

func behind(app *argo.Application) { app.Status.Sync.Revision = "old" }
func plain(app *argo.Application)  { app.Status.SourceType = argo.ApplicationSourceTypeDirectory }
func manual(app *argo.Application) { app.Spec.SyncPolicy = nil }

func outside(app *argo.Application) {
	app.Spec.Source.RepoURL = "https://example.com/web"
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
}

func policy(policy argo.SyncPolicyAutomated) func(*argo.Application) {
	return func(app *argo.Application) { app.Spec.SyncPolicy.Automated = &policy }
}

// drifted adds a resource that is out of sync.
func drifted(kind string, extraneous bool) func(*argo.Application) {
	return func(app *argo.Application) {
		app.Status.Sync.Status = "OutOfSync"
		app.Status.Resources = append(app.Status.Resources,
			argo.ResourceStatus{Kind: kind, Namespace: "n", Name: "b", Status: "OutOfSync", RequiresPruning: extraneous})
	}
}

func emptied(app *argo.Application) {
	app.Status.Resources = nil
	drifted("ConfigMap", true)(app)
}

func operation(state argo.OperationState) func(*argo.Application) {
	return func(app *argo.Application) {
		state.Operation = app.Status.OperationState.Operation
		app.Status.OperationState = &state
	}
}

// TestApplication plays a run against an Argo CD that answers each request and changes nothing.
func TestApplication(t *testing.T) {
	type edits = []func(*argo.Application)
	refresh, prune, sync := Action{Verb: Refresh}, Action{Verb: Sync, Prune: true}, Action{Verb: Sync}
	rejected := &argo.SyncOperationResult{Resources: argo.ResourceResults{
		{Kind: "Service", Namespace: "n", Name: "web", Status: "SyncFailed", Message: "port 99999 is invalid"},
	}}
	for name, test := range map[string]struct {
		app       edits
		restarted bool
		actions   []Action
		// want is in the last findings' report, or is the state if there are none.
		want, warning string
		final         bool
	}{
		"done at the pushed commit": {want: Healthy},
		"an outside source":         {app: edits{outside}, actions: []Action{refresh}, want: Healthy},
		"after a restart":           {restarted: true, actions: []Action{refresh}, want: Healthy},
		"not compared yet": {
			app: edits{func(app *argo.Application) { app.Status = argo.ApplicationStatus{} }}, want: "to compare",
		},
		"healthy at an older commit": {app: edits{behind}, actions: []Action{refresh}, want: "to compare"},
		"healthy for an older spec": {
			app:     edits{func(app *argo.Application) { app.Spec.Source.Path = "other" }},
			actions: []Action{refresh}, want: "to compare",
		},
		"a new commit of plain manifests": {
			app: edits{behind, plain}, actions: []Action{{Verb: Sync, Prune: true, Commit: "new"}}, want: "to compare",
		},
		"the same with prune: false": {
			app:     edits{behind, plain, policy(argo.SyncPolicyAutomated{Prune: new(false)})},
			actions: []Action{{Verb: Sync, Commit: "new"}}, want: "to compare",
		},
		"a source that does not render": {
			app: edits{func(app *argo.Application) {
				app.Status.Conditions = []argo.ApplicationCondition{
					{Type: "ComparisonError", Message: "rpc error: code = Unknown desc = no colour"},
				}
			}},
			actions: []Action{{Verb: HardRefresh}}, want: "no colour",
		},
		"an object has left the directory": {
			app: edits{drifted("ConfigMap", true)}, actions: []Action{refresh, prune}, want: "no longer in the source",
		},
		"an object has left an outside source": {
			app: edits{outside, drifted("ConfigMap", true)}, actions: []Action{refresh, sync}, want: "automated.prune",
		},
		"prune: false is obeyed": {
			app:  edits{drifted("ConfigMap", true), policy(argo.SyncPolicyAutomated{Prune: new(false)})},
			want: Healthy, warning: "stays: ConfigMap n/b",
		},
		"nothing would be left": {app: edits{emptied}, actions: []Action{refresh, sync}, want: "allowEmpty"},
		"and that is allowed": {
			app:     edits{emptied, policy(argo.SyncPolicyAutomated{AllowEmpty: new(true)})},
			actions: []Action{refresh, prune}, want: "no longer in the source",
		},
		"drift is synced once": {
			app: edits{drifted("ConfigMap", false)}, actions: []Action{refresh, prune}, want: "stays out of sync",
		},
		"a changed Secret is not": {
			app: edits{drifted("Secret", false)}, actions: []Action{refresh}, want: "new random values",
		},
		"a failed sync is tried once more": {
			app:     edits{operation(argo.OperationState{Phase: "Failed", SyncResult: rejected})},
			actions: []Action{refresh, prune}, want: "Service n/web: cannot be applied: port 99999 is invalid",
		},
		"a sync window": {
			app:  edits{operation(argo.OperationState{Phase: "Running", Message: "Sync operation blocked by sync window"})},
			want: "blocked by sync window", final: true,
		},
		"Prune=confirm": {
			app:  edits{operation(argo.OperationState{Phase: "Running", Message: "waiting for pruning confirmation of /A/b"})},
			want: "pruning confirmation of /A/b", final: true,
		},
		"manual and out of sync": {app: edits{manual, drifted("ConfigMap", false)}, want: Manual},
		"manual and behind":      {app: edits{manual, behind}, actions: []Action{refresh}, want: Manual},
		"manual and in sync":     {app: edits{manual}, want: Healthy},
		"degraded": {
			app: edits{func(app *argo.Application) {
				app.Status.Health.Status = "Degraded"
				app.Status.Resources[0].Health = &argo.HealthStatus{Status: "Degraded", Message: "deadline exceeded"}
			}},
			want: "Deployment n/web: deadline exceeded",
		},
	} {
		t.Run(name, func(t *testing.T) {
			app, view, now := done(test.app...), viewOf(), time.Now()
			if test.restarted {
				view.Restart = now.Add(-time.Minute)
			}
			var actions []Action
			verdict, memory := Application(app, view, Memory{}, now)
			for verdict.Action.Verb != None && len(actions) < 5 {
				actions = append(actions, verdict.Action)
				verdict, memory = Application(app, view, memory.After(verdict.Action, app, view, now), now)
			}
			if !slices.Equal(actions, test.actions) {
				t.Errorf("the actions are %+v, want %+v", actions, test.actions)
			}
			if got := cmp.Or(verdict.Findings.Report(""), verdict.State); !strings.Contains(got, test.want) ||
				len(verdict.Findings) > 0 && (test.want == Healthy || test.want == Manual) {
				t.Errorf("the verdict is %q, want %q", got, test.want)
			}
			got := strings.Join(verdict.Warnings, "")
			if !strings.Contains(got, test.warning) || got != "" && test.warning == "" {
				t.Errorf("the warning is %q, want %q", got, test.warning)
			}
			if verdict.Findings.Final() != test.final {
				t.Errorf("whether waiting is in vain: %v", !test.final)
			}
		})
	}
}

func TestWhatWasSeenBeforeOurWriteIsNotBelieved(t *testing.T) {
	if verdict, _ := Application(done(), viewOf(), Memory{Version: 11}, time.Now()); len(verdict.Findings) == 0 {
		t.Error("version 10 is called done after a write made version 11")
	}
}

func TestALostRefreshIsAskedForAgain(t *testing.T) {
	app, view, start := done(outside), viewOf(), time.Now()
	verdict, memory := Application(app, view, Memory{}, start)
	memory = memory.After(verdict.Action, app, view, start)
	app.Annotations = map[string]string{argo.AnnotationKeyRefresh: "normal"}
	var reminded []int
	for second := range 30 {
		now := start.Add(time.Duration(second) * time.Second)
		if verdict, memory = Application(app, view, memory, now); verdict.Action.Verb == Remind {
			reminded, memory = append(reminded, second), memory.After(verdict.Action, app, view, now)
		}
	}
	if !slices.Equal(reminded, []int{4, 11, 24}) || len(verdict.Findings) == 0 {
		t.Errorf("it was reminded after %v seconds, and ends with %+v", reminded, verdict)
	}
}

func TestArgoCDIsLeftToCompareAfterItsSync(t *testing.T) {
	app, ended := done(drifted("ConfigMap", false)), time.Now()
	app.Status.OperationState.FinishedAt = &metav1.Time{Time: ended}
	for after, want := range map[time.Duration]Verb{time.Second: None, 4 * time.Second: Refresh, -time.Hour: Refresh} {
		verdict, _ := Application(app, viewOf(), Memory{}, ended.Add(after))
		if verdict.Action.Verb != want || !strings.Contains(verdict.Findings.Report(""), "differs from its source") {
			t.Errorf("after %s: %+v", after, verdict)
		}
	}
}

func TestASyncOfAnOlderCommitIsStopped(t *testing.T) {
	app := done(operation(argo.OperationState{Phase: "Running"}))
	app.Status.OperationState.Operation.Sync.Revision = "old"
	if verdict, _ := Application(app, viewOf(), Memory{}, time.Now()); verdict.Action.Verb != Terminate {
		t.Errorf("the action is %+v", verdict.Action)
	}
}

func TestAChangeThatIsHeldBack(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "n", Name: "web", Generation: 2}
	deployment := func(paused bool, observed int64, updated int32) metav1.Object {
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Paused: paused},
			Status: appsv1.DeploymentStatus{ObservedGeneration: observed, UpdatedReplicas: updated}}
	}
	set := func(strategy appsv1.StatefulSetUpdateStrategy, updated int32) metav1.Object {
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{UpdateStrategy: strategy},
			Status: appsv1.StatefulSetStatus{ObservedGeneration: 2, UpdatedReplicas: updated}}
	}
	onDelete := appsv1.StatefulSetUpdateStrategy{Type: "OnDelete"}
	partition := appsv1.StatefulSetUpdateStrategy{
		RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))},
	}
	daemons := &appsv1.DaemonSet{ObjectMeta: meta,
		Spec:   appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: "OnDelete"}},
		Status: appsv1.DaemonSetStatus{ObservedGeneration: 2, DesiredNumberScheduled: 1}}
	for name, test := range map[string]struct {
		kind     string
		workload metav1.Object
		want     string
	}{
		"paused and changed":      {"Deployment", deployment(true, 2, 0), Paused},
		"paused and current":      {"Deployment", deployment(true, 2, 1), Healthy},
		"paused and not seen yet": {"Deployment", deployment(true, 1, 1), Progressing},
		"OnDelete and changed":    {"StatefulSet", set(onDelete, 0), Paused},
		"OnDelete and current":    {"StatefulSet", set(onDelete, 1), Healthy},
		"behind a partition":      {"StatefulSet", set(partition, 0), Paused},
		"a DaemonSet":             {"DaemonSet", daemons, Paused},
	} {
		app := done(func(app *argo.Application) { app.Status.Resources[0].Kind = test.kind })
		verdict, _ := Application(app, viewOf(test.workload), Memory{}, time.Now())
		if len(verdict.Findings) > 0 {
			verdict.State = Progressing
		}
		if verdict.State != test.want || (test.want == Paused) != strings.Contains(verdict.Message, test.kind+" n/web") {
			t.Errorf("%s: %s, %q", name, verdict.State, verdict.Message)
		}
	}
}

func TestAContainerMustStayUp(t *testing.T) {
	start := time.Now()
	pod := func(name string, probe *corev1.Probe, restarts int32, started time.Duration) *corev1.Pod {
		at := metav1.NewTime(start.Add(started))
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{ReadinessProbe: probe}}}}
		pod.Namespace, pod.Name = "n", name
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-1", Controller: new(true)}}
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning,
			Conditions: []corev1.PodCondition{
				{Type: corev1.PodReady, Status: "True"}, {Type: corev1.ContainersReady, LastTransitionTime: at},
			},
			ContainerStatuses: []corev1.ContainerStatus{{ContainerID: name, Ready: true, RestartCount: restarts,
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at}}}}}
		return pod
	}
	probe := &corev1.Probe{}
	// rebooted returns a pod whose node came up a minute ago, and whose container's last run began some time before now.
	rebooted := func(lastRun time.Duration) []metav1.Object {
		again := pod("a", probe, 1, 0)
		last := &corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(start.Add(-lastRun))}
		again.Status.ContainerStatuses[0].LastTerminationState.Terminated = last
		return []metav1.Object{again}
	}
	for name, test := range map[string]struct {
		pods []metav1.Object
		want time.Duration
		// blocks says that what requires the Application waits too.
		blocks bool
	}{
		"with a probe":                  {[]metav1.Object{pod("a", probe, 0, 0)}, 3500 * time.Millisecond, false},
		"with none":                     {[]metav1.Object{pod("a", nil, 0, 0)}, 3 * time.Second, true},
		"after a restart":               {[]metav1.Object{pod("a", probe, 1, 0)}, 10 * time.Second, true},
		"that ended with its node":      {rebooted(time.Hour), 3500 * time.Millisecond, false},
		"that crashed since its node":   {rebooted(time.Second), 10 * time.Second, true},
		"on a node whose clock is fast": {[]metav1.Object{pod("a", nil, 0, time.Hour)}, 3 * time.Second, true},
		"that has long been up":         {[]metav1.Object{pod("a", probe, 0, -time.Hour)}, 0, false},
		"beside a settled replica":      {[]metav1.Object{pod("a", probe, 0, -time.Hour), pod("b", probe, 0, 0)}, 0, false},
	} {
		view, got := viewOf(test.pods...), time.Duration(0)
		if strings.HasSuffix(name, "its node") {
			view.Restart = start.Add(-time.Minute)
		}
		verdict, memory := Application(done(), view, Memory{Compared: true}, start)
		blocks := !verdict.Findings.OnlySettling()
		for len(verdict.Findings) > 0 && got < time.Minute {
			got += 500 * time.Millisecond
			verdict, memory = Application(done(), view, memory, start.Add(got))
		}
		if got != test.want || blocks != test.blocks {
			t.Errorf("%s: settled after %s, want %s; blocks: %v", name, got, test.want, blocks)
		}
	}
}
