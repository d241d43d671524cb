package wait

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
)

// unknownVersion keeps a generated Application from being judged until its version has been read:
// what has been observed of it may be older than its parent's last write.
const unknownVersion = ^uint64(0)

// Applications follows all that one run applies.
type Applications struct {
	client   *kube.Client
	monitor  *Monitor
	reporter progress.Reporter
	known    assess.Repositories
	restart  time.Time
	trackers []*Tracker

	mutex  sync.Mutex
	pushed map[string]assess.Push
}

// NewApplications follows none yet. After a node's start, no status is believed until Argo CD has compared again.
func NewApplications(
	client *kube.Client, monitor *Monitor, reporter progress.Reporter, known assess.Repositories,
	starts map[string]time.Time,
) *Applications {
	return &Applications{client: client, monitor: monitor, reporter: reporter, known: known, restart: Latest(starts)}
}

// Pushed notes the commit that every Application of a repository must come to.
func (a *Applications) Pushed(url string, push assess.Push) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	pushed := map[string]assess.Push{strings.TrimSuffix(url, ".git"): push}
	maps.Copy(pushed, a.pushed) // views that were handed out stay as they were
	a.pushed = pushed
}

func (a *Applications) view() assess.View {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return assess.View{
		Cluster: a.monitor.cluster, Pushed: a.pushed, Repositories: a.known,
		Restart: a.restart, Epoch: a.monitor.epoch(),
	}
}

// Track adds an Application or ApplicationSet that is yet to be applied. Call it before any wait starts.
func (a *Applications) Track(ref kube.Ref, pkg string) *Tracker {
	a.trackers = append(a.trackers, &Tracker{group: a, root: newNode(ref, pkg)})
	return a.trackers[len(a.trackers)-1]
}

// Confirm returns once all that were waited for are done at the same moment. One can break another, or fail later.
func (a *Applications) Confirm(ctx context.Context) error {
	for again := true; again; {
		again = false
		for _, t := range a.trackers {
			if !t.awaited {
				continue
			}
			status, err := t.look(ctx)
			if err == nil && len(status.Findings) > 0 {
				again, err = true, t.Wait(ctx, func() {})
			}
			if err != nil {
				return err
			}
		}
	}
	for _, t := range a.trackers {
		for _, member := range t.root.all() {
			for _, warning := range member.verdict.Warnings {
				a.reporter.Warn(warning)
			}
		}
	}
	return nil
}

// States returns how each stood at its last look, with those that it generates after it.
func (a *Applications) States() []Application {
	states := []Application{}
	for _, t := range a.trackers {
		states = append(states, t.root.states()...)
	}
	return withSkipped(states, a.known)
}

// Tracker acts on the verdicts on one Application or ApplicationSet, and on those that it generates.
type Tracker struct {
	group   *Applications
	root    *node
	awaited bool
}

// Applied notes the result of the run's own write.
func (t *Tracker) Applied(applied metav1.Object, err error) {
	if err != nil {
		t.root.state.State, t.root.state.Message = assess.Failed, err.Error()
		return
	}
	t.root.state.State, t.root.memory.Version = assess.Applied, kube.Version(applied)
}

// Refresh has Argo CD take up what was applied, for a run that does not wait.
func (t *Tracker) Refresh(ctx context.Context) error {
	t.root.verdict.Action = assess.Action{Verb: assess.Refresh}
	_, err := t.act(ctx, t.root, assess.View{})
	return err
}

// Glance judges by what Argo CD last said, and reports whether that is healthy. It asks for nothing.
func (t *Tracker) Glance() bool {
	t.root = glance(t.group.monitor.cluster, t.group.known, t.root.ref, t.root.state.Package, time.Time{})
	return t.root.status.Findings.OnlySettling()
}

// Wait returns once the Application is done. It calls ready as soon as others may depend on it, which
// need not wait for a container that has passed its probe to settle.
func (t *Tracker) Wait(ctx context.Context, ready func()) error {
	t.awaited, ready = true, sync.OnceFunc(ready)
	return t.group.monitor.Until(ctx, Row(t.root.ref), nil, func() (Status, error) {
		status, err := t.look(ctx)
		if err == nil && status.Findings.OnlySettling() {
			ready()
		}
		return status, err
	})
}

// look assesses the tree and makes the requests that are due, until none is.
func (t *Tracker) look(ctx context.Context) (Status, error) {
	first := func(kube.Ref) assess.Memory { return assess.Memory{Version: unknownVersion} }
	for again := true; again; {
		view := t.group.view()
		t.root.assess(view, first, time.Now())
		again = false
		for _, member := range t.root.all() {
			acted, err := t.act(ctx, member, view)
			if err != nil {
				return Status{}, err
			}
			again = again || acted
		}
	}
	t.report()
	return t.root.status, nil
}

// act carries out a node's action, and reports whether its verdict is thereby out of date.
func (t *Tracker) act(ctx context.Context, n *node, view assess.View) (acted bool, err error) {
	client, action := t.group.client, n.verdict.Action
	var version uint64
	switch {
	case n.memory.Version == unknownVersion || action.Verb == assess.ListGenerated:
		failedBefore := n.fault != nil
		n.fault = read(ctx, client, n)
		return n.fault == nil || !failedBefore, context.Cause(ctx)
	case action.Verb == assess.None:
		n.fault = nil
		return false, nil
	case n.ref.Kind == argocd.SetKind:
		version, err = argocd.RefreshSet(ctx, client, n.ref)
	case action.Verb == assess.Refresh:
		version, err = client.Patch(ctx, n.ref, argocd.Refresh(argo.RefreshTypeNormal))
	case action.Verb == assess.Remind:
		version, err = client.Patch(ctx, n.ref, argocd.Remind(n.app))
	case action.Verb == assess.HardRefresh:
		version, err = client.Patch(ctx, n.ref, argocd.Refresh(argo.RefreshTypeHard))
	case action.Verb == assess.Sync:
		version, err = client.Patch(ctx, n.ref, argocd.Sync(n.app, action.Prune, action.Commit))
	case action.Verb == assess.Release:
		version, err = client.Patch(ctx, n.ref, argocd.Release())
	case action.Verb == assess.Terminate:
		version, err = client.Patch(ctx, n.ref, argocd.Terminate(n.app))
	}
	if version == 0 { // it has changed or gone since it was seen, so the next look is at its next version
		n.memory.Version = max(n.memory.Version, n.seen+1)
	} else {
		n.memory = n.memory.After(action, n.app, view, time.Now())
		n.memory.Version = version
	}
	return true, err
}

// read asks the API server itself for what a watch may not show yet.
func read(ctx context.Context, client *kube.Client, n *node) error {
	live, err := client.Get(ctx, n.ref)
	if err != nil {
		return fmt.Errorf("reading %s: %w", n.ref, err)
	}
	if n.memory.Version == unknownVersion {
		n.memory.Version = kube.Version(live)
		return nil
	}
	api := client.Metadata.Resource(argo.SchemeGroupVersion.WithResource("applications"))
	apps, err := api.Namespace(n.ref.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the Applications of %s: %w", n.ref, err)
	}
	n.memory.Generated = []kube.Ref{}
	for _, app := range apps.Items {
		if metav1.IsControlledBy(&app, live) {
			n.memory.Generated = append(n.memory.Generated, argocd.Ref(&app))
		}
	}
	return nil
}

// report gives each Application a row, which speaks of that one alone.
func (t *Tracker) report() {
	for _, n := range t.root.all() {
		state, text := progress.Running, "waiting for the Applications that it makes"
		if len(n.status.Findings) == 0 {
			if state, text = progress.Done, cmp.Or(n.state.Message, n.state.State); n.state.State == assess.Skipped {
				text = "skipped: " + text
			}
		} else if len(n.verdict.Findings) > 0 {
			text = t.group.monitor.describe(Row(t.root.ref), n.verdict.Findings, time.Now())
		}
		t.group.reporter.Update(Row(n.ref), state, text)
	}
}
