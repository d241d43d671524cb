package assess

import (
	"strings"
	"testing"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

func TestSet(t *testing.T) {
	set := &argo.ApplicationSet{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "teams"}}
	broken := set.DeepCopy()
	broken.Status.Conditions = []argo.ApplicationSetCondition{{Type: "ErrorOccurred", Status: "True", Message: "no key"}}
	child := done()
	child.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "teams", Controller: new(true)}}
	none, one := []kube.Ref{}, []kube.Ref{argocd.Ref(child)}

	for name, test := range map[string]struct {
		set      *argo.ApplicationSet
		observed []metav1.Object
		memory   Memory
		verb     Verb
		want     string
		children int
	}{
		"first it is refreshed": {set: set, verb: Refresh, want: "to generate"},
		"then the API is asked": {set: set, memory: Memory{Compared: true}, verb: ListGenerated},
		"the watch lags":        {set: set, memory: Memory{Compared: true, Generated: one}, want: "to generate"},
		"the watch agrees": {
			set: set, observed: []metav1.Object{child}, memory: Memory{Compared: true, Generated: one}, children: 1,
		},
		"it makes nothing":  {set: set, memory: Memory{Compared: true, Generated: none}, want: "generates no Application"},
		"a generator fails": {set: broken, memory: Memory{Compared: true}, verb: Refresh, want: "no key"},
	} {
		verdict, memory := Set(test.set, viewOf(test.observed...), test.memory, time.Now())
		said := verdict.Findings.Report("") + strings.Join(verdict.Warnings, "")
		if verdict.Action.Verb != test.verb || len(memory.Children) != test.children ||
			!strings.Contains(said, test.want) || said != "" && test.want == "" {
			t.Errorf("%s: %+v with the children %v", name, verdict, memory.Children)
		}
	}
}
