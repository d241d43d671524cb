package wait

import (
	"slices"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Application is how an Application or ApplicationSet stands. Its JSON form is what create and status print.
type Application struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Package   string `json:"package"`
	// Parent is KIND/NAME of the one that makes it, and empty for one that is applied directly.
	Parent string `json:"parent,omitempty"`
	// State is one of those that the package assess lists.
	State    string `json:"state"`
	Sync     string `json:"sync,omitempty"`
	Health   string `json:"health,omitempty"`
	Revision string `json:"revision,omitempty"`
	Message  string `json:"message,omitempty"`
	// Repository is its first source.
	Repository string `json:"-"`
}

// node is an Application or ApplicationSet in the tree of those that it generates.
type node struct {
	ref      kube.Ref
	parent   *node
	children []*node
	memory   assess.Memory
	// fault is the API server's error at the last request, if that is to be tried again.
	fault error

	// synced is when its last sync was seen to have ended.
	synced time.Time
	// The rest is the result of the last assessment.
	seen    uint64
	app     *argo.Application
	verdict assess.Verdict
	status  Status
	state   Application
}

func newNode(ref kube.Ref, pkg string) *node {
	state := Application{Name: ref.Name, Namespace: ref.Namespace, Kind: ref.Kind, Package: pkg, State: assess.Pending}
	return &node{ref: ref, state: state}
}

// Row is what progress and failures call an Application or ApplicationSet.
func Row(ref kube.Ref) string {
	return strings.ToLower(ref.Kind) + " " + strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "argocd/")
}

// assess judges the node and all below it, and changes nothing in the cluster.
// A node that it finds for the first time starts with the memory that first returns.
func (n *node) assess(view assess.View, first func(kube.Ref) assess.Memory, now time.Time) {
	n.assessAlone(view, now)
	n.adopt(first)
	n.doubtSets(first)
	n.status = Status{slices.Clone(n.verdict.Findings), n.verdict.Milestones}
	if n.fault != nil {
		n.status.Findings = append(apiFault(n.fault), n.status.Findings...)
	}
	for _, child := range n.children {
		child.assess(view, first, now)
		n.status.Milestones = append(n.status.Milestones, child.status.Milestones...)
		if below := child.status.Findings; len(below) > 0 {
			n.status.Findings = append(n.status.Findings, diagnose.Finding{Object: child.ref, Text: "not healthy", Below: below})
		}
	}
	switch findings := n.status.Findings; {
	case findings.Has(diagnose.Cause):
		n.state.State, n.state.Message = assess.Failed, findings.Headline()
	case len(findings) > 0:
		n.state.State, n.state.Message = assess.Progressing, findings.Headline()
	default:
		n.state.State, n.state.Message = n.verdict.State, n.verdict.Message
	}
	if n.status.Findings.OnlySettling() {
		n.status.Milestones = append(n.status.Milestones, n.ref.String())
	}
}

func (n *node) assessAlone(view assess.View, now time.Time) {
	if n.ref.Kind == argocd.SetKind {
		set := view.Cluster.Sets.Get(n.ref.Namespace, n.ref.Name)
		if n.verdict, n.memory = assess.Set(set, view, n.memory, now); set != nil {
			n.seen, n.state.Repository = kube.Version(set), set.Spec.Template.Spec.GetSource().RepoURL
		}
		return
	}
	n.app = view.Cluster.Applications.Get(n.ref.Namespace, n.ref.Name)
	if slices.Contains(view.Repositories.Names, n.state.Package) {
		n.app = assess.Automate(n.app)
	}
	if n.verdict, n.memory = assess.Application(n.app, view, n.memory, now); n.app != nil {
		n.seen, n.state.Repository = kube.Version(n.app), n.app.Spec.GetSource().RepoURL
		n.state.Sync, n.state.Health = string(n.app.Status.Sync.Status), string(n.app.Status.Health.Status)
		n.state.Revision = strings.Join(argocd.Revisions(n.app), ",")
	}
}

// adopt brings the children into line with the memory. An Application may manage itself or its parent.
func (n *node) adopt(first func(kube.Ref) assess.Memory) {
	known := map[kube.Ref]*node{}
	for _, child := range n.children {
		known[child.ref] = child
	}
	n.children = nil
	for _, ref := range n.memory.Children {
		above := n
		for above != nil && above.ref != ref {
			above = above.parent
		}
		if above != nil {
			continue
		}
		if known[ref] == nil {
			known[ref] = newNode(ref, n.state.Package)
			known[ref].parent, known[ref].memory = n, first(ref)
			known[ref].state.Parent = n.ref.Kind + "/" + n.ref.Name
		}
		n.children = append(n.children, known[ref])
	}
}

// doubtSets has an Application's sets generate anew when a sync of it ends, which may have changed them.
func (n *node) doubtSets(first func(kube.Ref) assess.Memory) {
	if n.app == nil || argocd.Operating(n.app) || n.app.Status.OperationState == nil {
		return
	}
	ended := ptr.Deref(n.app.Status.OperationState.FinishedAt, metav1.Time{}).Time
	for _, child := range n.children {
		if child.ref.Kind == argocd.SetKind && !ended.Equal(n.synced) {
			child.memory = first(child.ref)
		}
	}
	n.synced = ended
}

// all returns the node and those below it, parents first.
func (n *node) all() []*node {
	nodes := []*node{n}
	for _, child := range n.children {
		nodes = append(nodes, child.all()...)
	}
	return nodes
}

func (n *node) states() (states []Application) {
	for _, member := range n.all() {
		states = append(states, member.state)
	}
	return states
}
