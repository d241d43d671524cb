package volumes

import (
	"maps"
	"slices"
	"strings"
	"testing"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// patched returns annotations as they are once a holder's changes have been merged into them.
func patched(annotations map[string]string, guarded bool) map[string]string {
	result := maps.Clone(annotations)
	for key, value := range changes(holder{object: &metav1.ObjectMeta{Annotations: annotations}, guarded: guarded}) {
		if delete(result, key); value.(*string) != nil {
			result[key] = *value.(*string)
		}
	}
	return result
}

func TestMarksAreTakenBackWhole(t *testing.T) {
	const options = argocd.OptionsAnnotation
	for name, own := range map[string]map[string]string{
		"none":                  {"other": "x"},
		"options of its own":    {options: "Replace=true,Prune=confirm", compareAnnotation: "ServerSideDiff=true"},
		"a policy of its own":   {keepAnnotation: "keep"},
		"the very same options": {options: "Prune=false,Delete=confirm"},
	} {
		marked := patched(own, true)
		if !strings.HasPrefix(marked[options], "Prune=false,") || !strings.HasSuffix(marked[options], own[options]) {
			t.Errorf("%s: the options are %q", name, marked[options])
		}
		if again := patched(marked, true); !maps.Equal(again, marked) {
			t.Errorf("%s: marking twice gives %v, and once %v", name, again, marked)
		}
		if back := patched(marked, false); !maps.Equal(back, own) {
			t.Errorf("%s: unmarking leaves %v", name, back)
		}
		// A sync writes a manifest's new value over the mark.
		marked[options] = "Force=true"
		if back := patched(patched(marked, true), false); back[options] != "Force=true" {
			t.Errorf("%s: after a sync, unmarking leaves %v", name, back)
		}
	}
}

func TestTheMarksOfAnEarlierReleaseAreTakenBack(t *testing.T) {
	left := map[string]string{keepAnnotation: "keep", argocd.OptionsAnnotation: "Prune=confirm",
		undoAnnotation: `{"argocd.argoproj.io/sync-options":"Replace=true",` +
			`"helm.sh/resource-policy":null,"idpbuilder.dev/unmark":null}`}
	if got := patched(left, false); !maps.Equal(got, map[string]string{argocd.OptionsAnnotation: "Replace=true"}) {
		t.Errorf("unmarking leaves %v", got)
	}
}

func TestWhatIsKept(t *testing.T) {
	resource := func(kind, name string, extraneous bool) []argo.ResourceStatus {
		return []argo.ResourceStatus{{Kind: kind, Namespace: "n", Name: name, RequiresPruning: extraneous}}
	}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "my-db"}}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "pg-data"}}}
	const name = "pg-data-my-db-3"
	for what, test := range map[string]struct {
		resources []argo.ResourceStatus
		sync      argo.SyncStatusCode
		origin    string
		kept      bool
	}{
		"in the source":                     {resources: resource(claimKind, name, false)},
		"no longer in the source":           {resources: resource(claimKind, name, true), kept: true},
		"the source does not render":        {resources: resource(claimKind, name, true), sync: "Unknown"},
		"of a StatefulSet with no replicas": {resources: resource("StatefulSet", "my-db", false)},
		"of a StatefulSet that has left":    {resources: resource("StatefulSet", "my-db", true), kept: true},
		"of an operator that has paused":    {resources: resource("Postgres", "db", false), origin: "uid Postgres db"},
		"of a package that has dropped it":  {origin: "uid Postgres db", kept: true},
		"a copy of such a one":              {origin: "another Postgres db"},
		"of someone else":                   {},
	} {
		app := &argo.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "db"}}
		app.Status.Resources, app.Status.Sync.Status = test.resources, test.sync
		claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "v"}}
		claim.Namespace, claim.Name, claim.UID = "n", name, "uid"
		claim.Annotations = map[string]string{packageAnnotation: "db", originAnnotation: test.origin}
		pkg := record.Package{Owns: record.Owns{Applications: []kube.Ref{argocd.Ref(app)}}}
		pkg.Name = "db"
		kept := List(observe.Of(app, claim, set), record.Record{Packages: []record.Package{pkg}})
		if slices.Equal(kept, []Kept{{Package: "db", Claim: "n/" + name}}) != test.kept || len(kept) > 0 && !test.kept {
			t.Errorf("%s: %v is kept", what, kept)
		}
	}
}
