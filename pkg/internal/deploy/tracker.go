package deploy

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// The states of an Application in a run's outcome.
const (
	StatePending     = "pending"
	StateApplied     = "applied"
	StateProgressing = "progressing"
	StateFailed      = "failed"
	StateManual      = "manual"
	StateHealthy     = "healthy"
)

// Application is how an Application or ApplicationSet stands. Its JSON form is what create prints.
type Application struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Package   string `json:"package"`
	State     string `json:"state"`
	Sync      string `json:"sync,omitempty"`
	Health    string `json:"health,omitempty"`
	Revision  string `json:"revision,omitempty"`
	Message   string `json:"message,omitempty"`
	// Repository is its first source.
	Repository string `json:"-"`
}

// tracker follows one Application or ApplicationSet, and those that it generates.
type tracker struct {
	*run
	ref      kube.Ref
	state    Application
	parent   *tracker
	children []*tracker
	pods     podWatcher
	// version is the least resource version that shows our last write.
	version uint64
	requests
}

func (r *run) newTracker(ref kube.Ref, pkg string, parent *tracker) *tracker {
	return &tracker{run: r, ref: ref, parent: parent, pods: podWatcher{r.observer, map[string]time.Time{}},
		state: Application{Name: ref.Name, Namespace: ref.Namespace, Kind: ref.Kind, Package: pkg, State: StatePending}}
}

func (t *tracker) row() string {
	return strings.ToLower(t.ref.Kind) + " " + strings.TrimPrefix(t.ref.Namespace+"/"+t.ref.Name, "argocd/")
}

// wait returns once the Application is done.
func (t *tracker) wait(ctx context.Context) error {
	return t.monitor.until(ctx, t.row(), func() (status, error) { return t.look(ctx) })
}

// look makes the requests that are due, and says how the Application and those below it stand.
func (t *tracker) look(ctx context.Context) (status, error) {
	look := t.lookAtApplication
	if t.ref.Kind == setKind {
		look = t.lookAtSet
	}
	if t.version == 0 { // generated: what has been observed may be older than its parent's last write
		live, err := t.Client.Get(ctx, t.ref)
		if err != nil {
			return waitingFor("it has not been made yet"), context.Cause(ctx)
		}
		t.version = observe.Version(live)
	}
	t.state.State = StateProgressing
	current, err := look(ctx)
	if err != nil {
		return current, err
	}
	for _, child := range t.children {
		below, err := child.look(ctx)
		if err != nil {
			return current, err
		}
		current.milestones = append(current.milestones, below.milestones...)
		if len(below.findings) > 0 {
			current.findings = append(current.findings, diagnose.Finding{Object: child.ref, Text: "not healthy", Below: below.findings})
		}
	}
	t.state.Message = current.findings.Headline()
	switch {
	case current.findings.Has(diagnose.Cause):
		t.state.State = StateFailed
		fallthrough
	case len(current.findings) > 0:
		t.Reporter.Update(t.row(), progress.Running, t.state.Message)
		return current, nil
	case t.state.State == StateManual:
		t.state.Message = "waiting for a manual sync"
	default:
		t.state.State = StateHealthy
	}
	t.Reporter.Update(t.row(), progress.Done, cmp.Or(t.state.Message, "healthy"))
	current.milestones = append(current.milestones, t.ref.String())
	return current, nil
}

// stale reports whether an observed object is from before our last write.
func (t *tracker) stale(object metav1.Object) bool { return observe.Version(object) < t.version }

// write patches the Application, and makes later looks wait until they see the result.
func (t *tracker) write(ctx context.Context, patch fields) (bool, error) {
	if t.readOnly {
		return false, nil
	}
	version, err := t.patch(ctx, t.ref, patch)
	t.version = max(t.version, version)
	return version > 0, err
}

// adopt makes the given Applications the tracker's children. An Application may manage itself or its parent.
func (t *tracker) adopt(refs []kube.Ref) {
	var children []*tracker
	for _, ref := range refs {
		is := func(other *tracker) bool { return other.ref == ref }
		above := t
		for above != nil && !is(above) {
			above = above.parent
		}
		if i := slices.IndexFunc(t.children, is); i >= 0 {
			children = append(children, t.children[i])
		} else if above == nil {
			children = append(children, t.newTracker(ref, t.state.Package, t))
		}
	}
	t.children = children
}

func (t *tracker) states() []Application {
	states := []Application{t.state}
	for _, child := range t.children {
		states = append(states, child.states()...)
	}
	return states
}
