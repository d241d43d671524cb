package deploy

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// task is one Application, or one package's DNS, in the order that requirements give.
type task struct {
	name  string
	after []*task
	// needed says that another task comes after it.
	needed bool
	done   chan struct{}
}

func newTask(name string, after []*task) *task {
	for _, required := range after {
		required.needed = true
	}
	return &task{name: name, after: after, done: make(chan struct{})}
}

func (t *task) awaitTurn(ctx context.Context, say func(string)) error {
	for _, required := range t.after {
		select {
		case <-required.done:
			continue
		default:
			say("waiting for " + required.name)
		}
		select {
		case <-required.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// packages deploys every package, each as soon as what it requires is healthy.
func (r *run) packages(ctx context.Context) error {
	if err := r.provide(ctx); err != nil {
		return err
	}
	group, stopped := errgroup.WithContext(ctx)
	for _, job := range r.schedule(stopped) {
		group.Go(job)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// A package may have written the user's own DNS rules.
	if err := r.dns.update(ctx, core.DNS, false, func(string) {}); err != nil || r.NoWait {
		return err
	}
	return r.confirm(ctx)
}

// provide makes the packages' Secrets and accounts, unless the run before on this connection has made the same.
func (r *run) provide(ctx context.Context) error {
	wanted := map[string]any{}
	for _, pkg := range r.Plan.Packages {
		wanted[pkg.Name] = pkg.Spec
	}
	if r.CoreIsCurrent && reflect.DeepEqual(wanted, r.Connection.provided) {
		return nil
	}
	if err := r.secrets(ctx); err != nil {
		return err
	}
	r.Connection.provided = wanted // a run that fails closes the connection
	return r.accounts(ctx)
}

// schedule returns the jobs to run side by side.
func (r *run) schedule(ctx context.Context) []func() error {
	var jobs []func() error
	ofPackage, ofApplication := map[*plan.Package][]*task{}, map[*plan.Application]*task{}
	for _, pkg := range r.Plan.Packages {
		var required []*task
		for _, other := range pkg.Requires {
			required = append(required, ofPackage[other]...)
		}
		for _, app := range pkg.Applications {
			after := slices.Clone(required)
			for _, other := range app.Requires {
				after = append(after, ofApplication[other])
			}
			t := r.newTracker(kube.RefOf(app.Unstructured()), pkg.Name, nil)
			own := newTask(t.row(), after)
			r.trackers, ofApplication[app], ofPackage[pkg] = append(r.trackers, t), own, append(ofPackage[pkg], own)
			jobs = append(jobs, func() error { return r.application(ctx, app, t, own) })
		}
		if len(pkg.Spec.DNS) > 0 {
			own := newTask("dns "+pkg.Name, required)
			ofPackage[pkg] = append(ofPackage[pkg], own)
			jobs = append(jobs, func() error {
				if err := own.awaitTurn(ctx, func(string) {}); err != nil {
					return err
				}
				if err := r.dns.bind(ctx, pkg); err != nil {
					return err
				}
				close(own.done)
				return nil
			})
		}
		if len(ofPackage[pkg]) == 0 { // it only passes its requirements on
			ofPackage[pkg] = required
		}
	}
	return jobs
}

func (r *run) application(ctx context.Context, app *plan.Application, t *tracker, own *task) error {
	say := func(detail string) { r.Reporter.Update(t.row(), progress.Running, detail) }
	// Publishing waits too: Argo CD would sync a new commit of an existing Application by itself.
	if err := own.awaitTurn(ctx, say); err != nil {
		return err
	}
	for _, repository := range app.Repositories {
		say("publishing " + repository.Origin)
		err := r.gitea.with(ctx, func(client *gitea.Client) error {
			result, err := client.Publish(ctx, repository.Name, plan.Branch, repository.Files)
			if err == nil {
				r.commits.Store(strings.TrimSuffix(repository.URL, ".git"), published{result.Commit, hasHooks(repository.Files)})
			}
			for _, commit := range result.Undone {
				r.Reporter.Warn(fmt.Sprintf("publishing %s undid the commit %s in Gitea's repository %s. "+
					"It is still in the history there: to keep the change, make it in the package",
					repository.Origin, commit, repository.Name))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("publishing %s: %w", repository.Origin, err)
		}
	}
	applied, err := r.Client.ApplyKnownFields(ctx, app.Unstructured())
	if err == nil && applied.GetDeletionTimestamp() != nil { // by an interrupted removal, or by hand
		say("waiting for its deletion to end")
		family := map[kube.Ref]*argo.Application{}
		r.family(t.ref, family)
		if err := cmp.Or(r.awaitDeletion(ctx, t.row(), family), r.unmark(ctx)); err != nil {
			return err
		}
		applied, err = r.Client.ApplyKnownFields(ctx, app.Unstructured())
	}
	if err != nil {
		t.state.State, t.state.Message = StateFailed, err.Error()
		return fmt.Errorf("%s: %w", app.At(nil), err)
	}
	t.version, t.state.State = observe.Version(applied), StateApplied
	if r.NoWait && !own.needed {
		key, value := argo.AnnotationKeyRefresh, string(argo.RefreshTypeNormal)
		if app.Kind() == setKind {
			key, value = setRefreshAnnotation, "true"
		}
		_, err := t.write(ctx, annotation(key, value))
		r.Reporter.Update(t.row(), progress.Done, "applied")
		return err
	}
	if err := t.wait(ctx); err != nil {
		return err
	}
	close(own.done)
	return nil
}

// published is what a run has pushed to one repository.
type published struct {
	commit string
	hooks  bool
}

func hasHooks(files filetree.Tree) bool {
	for _, file := range files {
		if bytes.Contains(file.Data, []byte("argocd.argoproj.io/hook")) || bytes.Contains(file.Data, []byte("helm.sh/hook")) {
			return true
		}
	}
	return false
}

// confirm returns once all Applications are done at the same moment. One can break another, or fail later.
func (r *run) confirm(ctx context.Context) error {
	for again := true; again; {
		again = false
		for _, t := range r.trackers {
			current, err := t.look(ctx)
			if err == nil && len(current.findings) > 0 {
				again, err = true, t.wait(ctx)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
