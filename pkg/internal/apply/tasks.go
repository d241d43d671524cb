package apply

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
)

// task is one Application, or one package's zones, in the order that requirements give.
type task struct {
	name  string
	after []*task
	do    func(context.Context, *task) error
	// needed says that another task comes after it.
	needed bool
	// unhealthy, if it is set by the time of the release, has the tasks after it passed over.
	unhealthy bool
	// release lets those start, at the latest when do has returned.
	release  func()
	released chan struct{}
}

func newTask(name string, after []*task, do func(context.Context, *task) error) *task {
	for _, required := range after {
		required.needed = true
	}
	released := make(chan struct{})
	return &task{name: name, after: after, do: do, released: released, release: sync.OnceFunc(func() { close(released) })}
}

// runTasks runs all side by side, until one fails.
func runTasks(ctx context.Context, reporter progress.Reporter, tasks []*task) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range tasks {
		group.Go(func() error {
			err := t.run(ctx, reporter)
			if err == nil {
				t.release()
			}
			return err
		})
	}
	return group.Wait()
}

func (t *task) run(ctx context.Context, reporter progress.Reporter) error {
	for _, required := range t.after {
		select {
		case <-required.released:
		default:
			reporter.Update(t.name, progress.Running, "waiting for "+required.name)
		}
		select {
		case <-required.released:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if t.unhealthy = required.unhealthy; t.unhealthy {
			reporter.Update(t.name, progress.Done, "not applied, since "+required.name+" is not healthy")
			return nil
		}
	}
	return t.do(ctx, t)
}
