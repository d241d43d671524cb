package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

// object returns YAML for "Kind/name", which is also its UID, with more metadata and more fields in flow style.
func object(id, metadata, rest string) string {
	kind, name, _ := strings.Cut(id, "/")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, uid: %s, generation: 1, %s}, %s}",
		versionOf(kind), kind, name, id, metadata, rest)
}

func versionOf(kind string) string {
	switch kind {
	case "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet":
		return "apps/v1"
	case "Job", "CronJob":
		return "batch/v1"
	case "NoDefaultsPolicy":
		return api.Group + "/v1alpha1"
	}
	return "v1"
}

func ref(id string) string {
	kind, name, _ := strings.Cut(id, "/")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}", versionOf(kind), kind, name, id)
}

func ownedBy(id string) string { return "ownerReferences: [" + ref(id) + "]" }

func policy(name string, mode api.Mode) string {
	return object("NoDefaultsPolicy/"+name, "", fmt.Sprintf("spec: {mode: %q}", mode))
}

const terminating = "deletionTimestamp: '2020-01-01T00:00:00Z', finalizers: [a.example/b]"

// world is one namespace behind a fake API server.
type world struct {
	*reconciler
	t         *testing.T
	namespace string
	server    client.WithWatch
	recorder  *events.FakeRecorder
	deleted   []string
}

func newWorld(t *testing.T, namespace string, documents ...string) *world {
	t.Helper()
	types, err := newScheme()
	must(t, err)
	b := fake.NewClientBuilder().WithScheme(types).WithStatusSubresource(&api.NoDefaultsPolicy{})
	b.WithObjects(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: home},
		Data:       map[string]string{"systemNamespaces": "argocd gitea", "trackingLabels": "acme.example/app"}})
	for _, document := range documents {
		u := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(document), u))
		u.SetNamespace(namespace)
		b.WithObjects(u)
	}
	w := &world{t: t, namespace: namespace, recorder: events.NewFakeRecorder(1000), server: b.Build()}
	w.reconciler = &reconciler{live: w.server, events: w.recorder}
	w.client = interceptor.NewClient(w.server, interceptor.Funcs{Delete: w.delete})
	return w
}

func (w *world) delete(
	ctx context.Context, server client.WithWatch, object client.Object, options ...client.DeleteOption,
) error {
	id, given := string(object.GetUID()), (&client.DeleteOptions{}).ApplyOptions(options)
	want := &client.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions: &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}}
	same(w.t, "the options for deleting "+id, given, want)
	err := server.Delete(ctx, object, options...)
	if err == nil {
		w.deleted = append(w.deleted, id)
	}
	return err
}

func (w *world) try() (reconcile.Result, error) {
	return w.Reconcile(w.t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Namespace: w.namespace}})
}

// pass reconciles, and returns the reasons of the Events.
func (w *world) pass() (reasons []string) {
	w.t.Helper()
	_, err := w.try()
	must(w.t, err)
	for len(w.recorder.Events) > 0 {
		reasons = append(reasons, strings.Fields(<-w.recorder.Events)[1])
	}
	return reasons
}

func (w *world) policy(name string) *api.NoDefaultsPolicy {
	w.t.Helper()
	var p api.NoDefaultsPolicy
	must(w.t, w.server.Get(w.t.Context(), client.ObjectKey{Namespace: w.namespace, Name: name}, &p))
	return &p
}

func (w *world) setMode(name string, mode api.Mode) {
	p := w.policy(name)
	p.Spec.Mode, p.Generation = mode, p.Generation+1
	must(w.t, w.server.Update(w.t.Context(), p))
}

// marks returns "POD=POLICIES" for each annotated pod.
func (w *world) marks() (marks []string) {
	var pods corev1.PodList
	must(w.t, w.server.List(w.t.Context(), &pods))
	for _, pod := range pods.Items {
		if value, ok := pod.Annotations[api.Annotation]; ok {
			marks = append(marks, pod.Name+"="+value)
		}
	}
	slices.Sort(marks)
	return marks
}

func (w *world) condition(kind string) metav1.ConditionStatus {
	return meta.FindStatusCondition(w.policy("p").Status.Conditions, kind).Status
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestWhichPodsViolate(t *testing.T) {
	w := newWorld(t, "shop", policy("p", ""),
		object("Pod/default", "", "spec: {serviceAccountName: default}"),
		object("Pod/empty", "", ""),
		object("Pod/own", "", "spec: {serviceAccountName: web}"),
		object("Pod/succeeded", "annotations: {"+api.Annotation+": p}", "status: {phase: Succeeded}"),
		object("Pod/failed", "", "status: {phase: Failed}"),
		object("Pod/terminating", terminating, ""),
		object("Pod/static", "annotations: {kubernetes.io/config.mirror: x}, "+ownedBy("Node/n1"), ""))
	elsewhere := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "elsewhere"}}
	must(t, w.server.Create(t.Context(), elsewhere))
	same(t, "events", w.pass(), []string{"DefaultServiceAccount", "DefaultServiceAccount", "Annotated", "Annotated"})
	same(t, "annotations", w.marks(), []string{"default=p", "empty=p"})
	same(t, "violations", w.policy("p").Status.Violations,
		[]api.Violation{{Pod: "default", Reason: api.Annotated}, {Pod: "empty", Reason: api.Annotated}})
	same(t, "deleted", w.deleted, nil)
	same(t, "Compliant", w.condition(api.Compliant), "False")
	same(t, "Ready", w.condition(api.Ready), "True")

	before := w.policy("p").ResourceVersion
	same(t, "events of a second pass", w.pass(), nil)
	same(t, "the policy's version after it", w.policy("p").ResourceVersion, before)
}

func TestTwoPoliciesAndTheirEnd(t *testing.T) {
	w := newWorld(t, "shop", policy("p", api.Annotate), policy("q", api.Annotate),
		object("Pod/a", "annotations: {keep: me}", ""))
	w.pass()
	same(t, "annotations", w.marks(), []string{"a=p,q"})
	same(t, "the second policy's count", w.policy("q").Status.ViolationCount, 1)
	for _, step := range []struct {
		gone string
		want []string
	}{{"p", []string{"a=q"}}, {"q", nil}} {
		must(t, w.server.Delete(t.Context(), w.policy(step.gone)))
		w.pass()
		same(t, "annotations without "+step.gone, w.marks(), step.want)
	}
	var pod corev1.Pod
	must(t, w.server.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "a"}, &pod))
	same(t, "the other annotations", pod.Annotations, map[string]string{"keep": "me"})
}

func TestAModeChange(t *testing.T) {
	w := newWorld(t, "shop", policy("a", api.Annotate), policy("p", api.Annotate), object("Pod/a", "", ""))
	w.pass()
	w.setMode("p", api.Delete)
	same(t, "events", w.pass(), []string{"Deleted"})
	same(t, "deleted", w.deleted, []string{"Pod/a"})
	w.pass()
	same(t, "Compliant", w.condition(api.Compliant), "True")
	same(t, "observedGeneration", w.policy("p").Status.ObservedGeneration, 2)
}

func TestTheListIsBounded(t *testing.T) {
	documents := []string{policy("p", api.Annotate)}
	for i := range api.MaxViolations + 3 {
		documents = append(documents, object(fmt.Sprint("Pod/p", i), "", ""))
	}
	w := newWorld(t, "shop", documents...)
	w.pass()
	status := w.policy("p").Status
	same(t, "listed, counted and annotated",
		[]int{len(status.Violations), status.ViolationCount, len(w.marks())}, []int{50, 53, 53})
	same(t, "events of a second pass", w.pass(), nil)
}

func TestWhatIsDeleted(t *testing.T) {
	const tracked = "annotations: {argocd.argoproj.io/tracking-id: x}"
	chain := func(pod, set, deployment string) []string {
		return []string{
			object("Pod/a", ownedBy("ReplicaSet/r")+", "+pod, ""),
			object("ReplicaSet/r", ownedBy("Deployment/d")+", "+set, ""),
			object("Deployment/d", deployment, ""),
		}
	}
	under := func(id, rest string) []string {
		return []string{object("Pod/a", ownedBy(id), ""), object(id, "", rest)}
	}
	cron := func(rest string) []string {
		return []string{
			object("Pod/a", ownedBy("Job/j"), ""),
			object("Job/j", ownedBy("CronJob/c"), ""),
			object("CronJob/c", "", rest),
		}
	}
	pod := func(metadata string) []string { return []string{object("Pod/a", metadata, "")} }
	labelled := func(label string) []string { return chain("", "", "labels: {"+label+": x}") }
	// misowned is a pod whose reference to an existing Job has one change.
	misowned := func(old, text string) []string {
		return append(pod(strings.Replace(ownedBy("Job/j"), old, text, 1)), object("Job/j", "", ""))
	}
	const corrected = "spec: {template: {spec: {serviceAccountName: web}}}"
	twoPods := append(chain("", "", ""), object("Pod/b", ownedBy("ReplicaSet/r"), ""))
	twoOwners := "ownerReferences: [" + ref("Job/j") + ", {apiVersion: v1, kind: Secret, name: s, uid: s}]"
	for name, c := range map[string]struct {
		objects []string
		reason  api.Reason
		deleted []string
	}{
		"a bare pod":         {pod(""), api.Deleting, []string{"Pod/a"}},
		"a Deployment, once": {twoPods, api.Deleting, []string{"Deployment/d"}},
		"a StatefulSet":      {under("StatefulSet/s", ""), api.Deleting, []string{"StatefulSet/s"}},
		"a DaemonSet":        {under("DaemonSet/s", ""), api.Deleting, []string{"DaemonSet/s"}},
		"a ReplicationController": {
			under("ReplicationController/s", ""), api.Deleting, []string{"ReplicationController/s"},
		},
		"a CronJob":                   {cron(""), api.Deleting, []string{"CronJob/c"}},
		"an owner that is going":      {chain("", "", terminating), api.Deleting, nil},
		"a corrected StatefulSet":     {under("StatefulSet/s", corrected), api.OwnerCorrected, nil},
		"a corrected CronJob":         {cron("spec: {jobTemplate: {" + corrected + "}}"), api.OwnerCorrected, nil},
		"tracked at the top":          {chain("", "", tracked), api.ManagedByArgoCD, nil},
		"tracked in the middle":       {chain("", tracked, ""), api.ManagedByArgoCD, nil},
		"tracked at the pod":          {chain(tracked, "", ""), api.ManagedByArgoCD, nil},
		"a plain Helm release":        {labelled("app.kubernetes.io/instance"), api.Deleting, []string{"Deployment/d"}},
		"tracked by Argo CD's label":  {labelled("argocd.argoproj.io/instance"), api.ManagedByArgoCD, nil},
		"tracked by the user's label": {labelled("acme.example/app"), api.ManagedByArgoCD, nil},
		"a cycle":                     {chain("", "", ownedBy("ReplicaSet/r")), api.OwnerAmbiguous, nil},
		"two owners":                  {chain("", "", twoOwners), api.OwnerAmbiguous, nil},
		"an owner, not a controller":  {misowned("true", "false"), api.OwnerAmbiguous, nil},
		"a missing owner":             {chain("", "", "")[:2], api.OwnerMissing, nil},
		"an owner made anew":          {misowned("uid: ", "uid: old"), api.OwnerMissing, nil},
		"an unknown kind on top":      {chain("", "", ownedBy("Widget/w")), api.OwnerUnknown, nil},
		"a Job of another group":      {misowned("batch/", "acme.example/"), api.OwnerUnknown, nil},
		"a Node":                      {pod(ownedBy("Node/n1")), api.OwnerUnknown, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "shop", append(c.objects, policy("p", api.Delete))...)
			reasons := w.pass()
			same(t, "deleted", w.deleted, c.deleted)
			same(t, "the reason", w.policy("p").Status.Violations[0].Reason, c.reason)
			if c.reason != api.Deleting {
				same(t, "annotations", w.marks(), []string{"a=p"})
				same(t, "events", reasons, []string{"DefaultServiceAccount", string(c.reason)})
			}
		})
	}
}

func TestSystemNamespaces(t *testing.T) {
	for namespace, want := range map[string]api.Reason{
		"kube-system": api.SystemNamespace, "kube-x": api.SystemNamespace, "gitea": api.SystemNamespace,
		"kubernetes": api.Deleting, "argo": api.Deleting,
	} {
		w := newWorld(t, namespace, policy("p", api.Delete), object("Pod/a", "", ""))
		w.pass()
		same(t, namespace, w.policy("p").Status.Violations[0].Reason, want)
		same(t, namespace+": deleted", len(w.deleted) > 0, want == api.Deleting)
	}
}

func jobWorld(t *testing.T) *world {
	return newWorld(t, "shop", policy("p", api.Delete), object("Pod/a", ownedBy("Job/j"), ""), object("Job/j", "", ""))
}

// afterReading runs a function after each live read of an object of this name, and lets it fail the read.
func (w *world) afterReading(name string, then func(client.Object) error) {
	w.live = interceptor.NewClient(w.server, interceptor.Funcs{
		Get: func(
			ctx context.Context, server client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption,
		) error {
			if err := server.Get(ctx, key, object); err != nil || key.Name != name {
				return err
			}
			return then(object)
		}})
}

func TestFailuresAreReportedAndDeleteNothing(t *testing.T) {
	long := errors.New(strings.Repeat("é", 2000))
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "jobs"}, "j", long)
	for name, arrange := range map[string]func(*world){
		"no right to read the owner": func(w *world) { w.afterReading("j", func(client.Object) error { return forbidden }) },
		"no right to delete it": func(w *world) {
			w.client = interceptor.NewClient(w.server, interceptor.Funcs{
				Delete: func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error { return forbidden },
			})
		},
		"no settings": func(w *world) {
			must(t, w.server.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: home}}))
		},
	} {
		w := jobWorld(t)
		arrange(w)
		if _, err := w.try(); err == nil {
			t.Errorf("%s: no error, so no retry", name)
		}
		violation := w.policy("p").Status.Violations[0]
		same(t, name+": deleted", w.deleted, nil)
		same(t, name+": the reason", violation.Reason, api.Failed)
		same(t, name+": the message fits an Event", len(violation.Message) <= 1024, true)
		same(t, name+": Ready", w.condition(api.Ready), "False")
		same(t, name+": annotations", w.marks(), []string{"a=p"})
	}
}

func TestAChangeAfterTheDecisionStopsTheDeletion(t *testing.T) {
	for name, change := range map[string]func(*world, client.Object){
		"Argo CD adopts the owner": func(w *world, job client.Object) {
			job.SetAnnotations(map[string]string{trackingAnnotation: "x"})
			must(t, w.server.Update(t.Context(), job))
		},
		"the mode changes": func(w *world, _ client.Object) { w.setMode("p", api.Annotate) },
		"the policy goes":  func(w *world, _ client.Object) { must(t, w.server.Delete(t.Context(), w.policy("p"))) },
	} {
		w := jobWorld(t)
		w.afterReading("j", func(job client.Object) error {
			change(w, job.DeepCopyObject().(client.Object))
			return nil
		})
		result, err := w.try()
		must(t, err)
		same(t, name+": tried again", result.RequeueAfter > 0, true)
		w.live = w.server
		w.pass()
		same(t, name+": deleted", w.deleted, nil)
	}
}

func TestRetiring(t *testing.T) {
	for name, c := range map[string]struct {
		deployment string
		marks      []string
		ready      metav1.ConditionStatus
	}{
		"a restart":               {object("Deployment/own", "", ""), []string{"a=p"}, "True"},
		"the Deployment is going": {object("Deployment/own", terminating, ""), nil, "False"},
		"the Deployment has gone": {object("Deployment/other", "", ""), nil, "False"},
	} {
		w := newWorld(t, home, policy("p", api.Annotate), object("Pod/a", "", ""), c.deployment)
		w.pass()
		must(t, w.retire(t.Context(), "own"))
		same(t, name+": annotations", w.marks(), c.marks)
		same(t, name+": Ready", w.condition(api.Ready), c.ready)
	}
}
