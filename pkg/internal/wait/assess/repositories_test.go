package assess

import (
	"testing"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

func TestOnlyRefused(t *testing.T) {
	const invalid = "application destination spec is invalid: there are no clusters with this name: prod"
	for _, row := range []struct {
		message  string
		expected int
		want     bool
	}{
		{invalid, 1, true},
		{invalid, 0, false},
		{invalid + " (and 2 more)", 3, true},
		{invalid + " (and 2 more)", 2, false},
		{"application references project team which does not exist", 5, false},
	} {
		if got := onlyRefused(row.message, row.expected); got != row.want {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}

func TestAnApplicationOfARepository(t *testing.T) {
	const url, remote = "http://gitea/copy.git", "https://example.test/gitops"
	ref := kube.Ref{Group: argocd.Group, Kind: argocd.ApplicationKind, Namespace: "argocd", Name: "web"}
	marked := func(app *argo.Application) { app.Annotations = map[string]string{plan.SkippedAnnotation: "earlier"} }
	for name, row := range map[string]struct {
		edit    func(*argo.Application)
		member  plan.Member
		changed bool
		// The state is that of a verdict with no findings.
		state string
		verb  Verb
	}{
		"a new commit that leaves it alike": {state: Healthy},
		"a new commit that changes it":      {changed: true, verb: Refresh},
		"out of sync, with no automation": {verb: Refresh, edit: func(app *argo.Application) {
			app.Status.Sync.Status, app.Status.Resources = "OutOfSync", []argo.ResourceStatus{{Status: "OutOfSync"}}
		}},
		"skipped":           {member: plan.Member{Skipped: "asked", Held: true}, changed: true, state: Skipped},
		"no longer skipped": {edit: marked, changed: true, verb: Refresh},
		"skipped and deleted": {verb: Release, edit: func(app *argo.Application) {
			marked(app)
			app.DeletionTimestamp, app.Finalizers = &metav1.Time{}, []string{argo.ResourcesFinalizerName}
		}},
		"at the remote": {edit: func(app *argo.Application) { app.Spec.Source.RepoURL = remote }},
	} {
		app := &argo.Application{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
		app.Spec.Source = &argo.ApplicationSource{RepoURL: url, TargetRevision: "develop"}
		app.Status.Sync = argo.SyncStatus{Status: "Synced", Revision: "old"}
		app.Status.Sync.ComparedTo.Source = *app.Spec.Source
		if app.Status.Health.Status = "Healthy"; row.edit != nil {
			row.edit(app)
		}
		view := View{
			Cluster: observe.Of(),
			Pushed: map[string]Push{"http://gitea/copy": {
				Commit: "new", Branches: []string{"develop"}, Unchanged: map[string]map[string]bool{"old": {"web": !row.changed}},
			}},
			Repositories: Repositories{
				Members: map[kube.Ref]plan.Member{ref: row.member}, IsRemote: func(url string) bool { return url == remote },
			},
		}
		verdict, _ := Application(Automate(app), view, Memory{}, time.Now())
		if len(verdict.Findings) > 0 {
			verdict.State = ""
		}
		if verdict.State != row.state || verdict.Action.Verb != row.verb {
			t.Errorf("%s: got %+v", name, verdict)
		}
	}
}
