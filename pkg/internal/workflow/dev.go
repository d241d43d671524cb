package workflow

import (
	"context"
	"errors"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/watch"
)

// Dev runs create, and then a pass for each save, until its context ends.
type Dev struct {
	First *Pass
	// FlagsFiles are the places where a file of flags is or could be.
	FlagsFiles []string
	// Reload returns the pass that the flags ask for now, or nil if the file of flags is as it was.
	Reload func(context.Context) *Pass
	// Signature is a line that has been printed, by which a log of this process is known.
	Signature string
	Printer   DevPrinter
	// Logs, when set, takes the output of the packages' pods, from the end of the first pass on.
	Logs *Logs
}

// DevPrinter shows what dev does.
type DevPrinter interface {
	// Begin is called before each pass.
	Begin() progress.Reporter
	// End is called after each pass, and returns its error as the user should see it.
	End(*Result, error) error
	// Idle is called with that error, or nil, when dev goes on to wait for a save.
	Idle(error)
	// Retrying says why a pass starts without a save.
	Retrying(reason string)
}

// Execute returns the error of the last pass.
func (d Dev) Execute(ctx context.Context) error {
	watcher, err := watch.New(d.Signature)
	if err != nil {
		return err
	}
	defer watcher.Close()
	env, cache := &environment.Environment{}, render.NewCache()
	defer cache.Close()
	defer env.Close()

	var retries retrier
	var parsed memory
	var logs devLogs
	defer logs.close()
	for pass, first := d.First, true; ; first = false {
		if err := watcher.Add(append(localPaths(pass.Request), d.FlagsFiles...)...); err != nil {
			return err
		}
		pass.env, pass.Cache, pass.Watcher, pass.Reporter = env, cache, watcher, d.Printer.Begin()
		pass.memory = &parsed
		result, err := executeUntilSave(ctx, pass, watcher)
		shown := d.Printer.End(result, err)
		if ctx.Err() != nil || errors.Is(err, errWatchEnded) || first && neverStarted(result, err) {
			return shown
		}

		logs.update(ctx, d.Logs, env, result.change.Plan)
		if !errors.Is(err, ErrSuperseded) {
			d.Printer.Idle(shown)
			reason, err := retries.awaitSaveOrRecovery(ctx, watcher, pass.locator(), result, err)
			if ctx.Err() != nil {
				return shown
			} else if err != nil {
				return err
			} else if reason != "" {
				d.Printer.Retrying(reason)
			}
		}

		if reloaded := d.Reload(ctx); reloaded != nil {
			pass = reloaded
		}
		// What destroys is done once, as it was typed. A half-saved file of flags must not prune the packages.
		pass.Recreate, pass.Prune, pass.Volumes, pass.Existing = false, false, false, true
		pass.Snapshot, pass.Unset, pass.Building.Rebuild = nil, nil, false
	}
}

// neverStarted reports whether a pass failed before it had deployed anything, which leaves nothing to develop on.
func neverStarted(result *Result, err error) bool {
	return isBadInput(err) || err != nil && !errors.Is(err, ErrSuperseded) && len(result.Applications) == 0
}
