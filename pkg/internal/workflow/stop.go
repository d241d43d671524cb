package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// Stop stops a cluster of ours, and reports whether it was running.
func Stop(ctx context.Context, name string, reporter progress.Reporter) (wasRunning bool, _ error) {
	cluster, err := openTarget(ctx, name, "", reporter)
	if err != nil {
		return false, err
	}
	starter, err := able[target.Starter](ctx, cluster)
	if err != nil {
		return false, err
	}
	ctx, held, err := acquire(ctx, cluster, reporter.Note)
	if err != nil {
		return false, err
	}
	defer held.Release()
	err = progress.Step(reporter, "stop", func(func(string)) (err error) {
		wasRunning, err = starter.Stop(ctx, reporter)
		return err
	})
	return wasRunning, err
}
