package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// Packages deploys a plan's Applications and binds its zones, each as soon as what it requires is healthy.
type Packages struct {
	Env      *environment.Environment
	Monitor  *wait.Monitor
	Reporter progress.Reporter
	// Applications is told of each one, and waits for it.
	Applications *wait.Applications
	// NoWait waits only for what something else requires.
	NoWait bool
	// Excused names the packages that were broken before this run, and that it is not about.
	// They are applied as far as their requirements are healthy, and never waited for.
	Excused     []string
	Directories Directories
}

// Apply returns once each has been healthy.
func (s Packages) Apply(ctx context.Context, p *plan.Plan) error {
	var tasks []*task
	zones := &zoneBinder{env: s.Env, monitor: s.Monitor, plan: p}
	ofPackage, ofApplication := map[*plan.Package][]*task{}, map[*plan.Application]*task{}
	for _, pkg := range p.Packages {
		excused := slices.Contains(s.Excused, pkg.Name)
		var required, own []*task
		for _, other := range pkg.Requires {
			required = append(required, ofPackage[other]...)
		}
		if len(pkg.Objects) > 0 || len(pkg.Repositories) > 0 && !pkg.IsRepo() {
			required = []*task{newTask("package "+pkg.Name, required, func(ctx context.Context, t *task) error {
				return progress.Step(s.Reporter, t.name, func(func(string)) error { return s.shared(ctx, pkg) })
			})}
			tasks = append(tasks, required...)
		}
		for _, app := range pkg.Applications {
			after := slices.Clone(required)
			for _, other := range app.Requires {
				after = append(after, ofApplication[other])
			}
			ref := kube.RefOf(app.Unstructured())
			tracker := s.Applications.Track(ref, pkg.Name)
			ofApplication[app] = newTask(wait.Row(ref), after, func(ctx context.Context, t *task) error {
				return s.application(ctx, app, tracker, t, excused)
			})
			own = append(own, ofApplication[app])
		}
		if len(pkg.Spec.DNS) > 0 && !excused {
			own = append(own, newTask("dns "+pkg.Name, required, func(ctx context.Context, t *task) error {
				return progress.Step(s.Reporter, t.name, func(say func(string)) error {
					return zones.bind(ctx, t.name, pkg.Spec.DNS, say)
				})
			}))
		}
		if tasks, ofPackage[pkg] = append(tasks, own...), own; len(own) == 0 { // it only passes its requirements on
			ofPackage[pkg] = required
		}
	}
	return runTasks(ctx, s.Reporter, tasks)
}

// shared publishes and applies what any of a package's Applications may need.
func (s Packages) shared(ctx context.Context, pkg *plan.Package) error {
	for _, repository := range pkg.Repositories {
		if pkg.IsRepo() { // which has been published already
			break
		} else if err := s.publish(ctx, repository, nil); err != nil {
			return err
		}
	}
	for _, object := range pkg.Objects {
		if _, err := s.Env.Client.ApplyKnownFields(ctx, object.Unstructured()); err != nil {
			return fmt.Errorf("%s: %w", object.At(nil), err)
		}
	}
	return nil
}

func (s Packages) application(
	ctx context.Context, app *plan.Application, tracker *wait.Tracker, t *task, excused bool,
) error {
	// Publishing has waited its turn too: Argo CD would sync a new commit of an existing Application by itself.
	for _, repository := range app.Repositories {
		s.Reporter.Update(t.name, progress.Running, "publishing "+repository.Origin)
		if err := s.publish(ctx, repository, nil); err != nil {
			return err
		}
	}
	applied, err := s.Env.Client.ApplyKnownFields(ctx, app.Unstructured())
	if err == nil && applied.GetDeletionTimestamp() != nil && !excused { // by an interrupted removal, or by hand
		s.Reporter.Update(t.name, progress.Running, "waiting for its deletion to end")
		if err := awaitDeletion(ctx, s.Env, s.Monitor, t.name, s.Env.Cluster.Family(kube.RefOf(applied)), false); err != nil {
			return err
		}
		applied, err = s.Env.Client.ApplyKnownFields(ctx, app.Unstructured())
	}
	if tracker.Applied(applied, err); err != nil {
		return fmt.Errorf("%s: %w", app.At(nil), err)
	}
	switch {
	case excused:
		t.unhealthy = !tracker.Glance()
		s.Reporter.Update(t.name, progress.Done, "not waited for")
		return tracker.Refresh(ctx)
	case s.NoWait && !t.needed:
		s.Reporter.Update(t.name, progress.Done, "applied")
		return tracker.Refresh(ctx)
	}
	return tracker.Wait(ctx, t.release)
}
