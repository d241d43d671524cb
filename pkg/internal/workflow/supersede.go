package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
)

// ErrSuperseded ends a pass of dev that was still waiting when a newer save came.
var ErrSuperseded = errors.New("a newer save takes over")

var errWatchEnded = errors.New("changes are no longer noticed")

// supersedeAfter lets a healthy pass finish: one that is cut short loses the connections that make the next one fast.
const supersedeAfter = 2 * time.Second

// executeUntilSave does a pass, and gives it up for a save once it has only been waiting for a while.
// Every step is idempotent, so the next pass finishes the job.
func executeUntilSave(ctx context.Context, pass *Pass, watcher *Watcher) (*Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	gate := &waitGate{Reporter: pass.Reporter, clusterExists: pass.Existing, waiting: make(chan struct{})}
	pass.Reporter = gate
	var listener sync.WaitGroup
	var saved bool
	listener.Go(func() {
		select {
		case <-ctx.Done():
			return
		case <-gate.waiting:
		}
		select {
		case <-ctx.Done():
		case err := <-watcher.Changes():
			if saved = true; err != nil {
				cancel(fmt.Errorf("%w: %w", errWatchEnded, err))
			}
			cancel(ErrSuperseded)
		}
	})
	result, err := pass.Execute(ctx)
	cancel(ErrSuperseded)
	// Even a pass that succeeded at the last moment counts as superseded, since the save has been received.
	if listener.Wait(); saved {
		err = context.Cause(ctx)
	}
	return result, err
}

// waitGate follows a pass's progress to learn from when on it may be cut short.
type waitGate struct {
	progress.Reporter
	clusterExists bool
	once          sync.Once
	waiting       chan struct{}
}

// Update implements progress.Reporter. A pass that may be making the cluster or installing its core
// is safe until it gets to the Applications. A later one is safe until it has planned and written the record.
func (g *waitGate) Update(row string, state progress.State, detail string) {
	g.Reporter.Update(row, state, detail)
	if strings.HasPrefix(row, "application") || g.clusterExists && row == clusterRow && state == progress.Done {
		g.once.Do(func() { time.AfterFunc(supersedeAfter, func() { close(g.waiting) }) })
	}
}
