package workflow

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// maxRestarts is how many restarts one run outlasts. A node that stops more often has a fault of its own.
const maxRestarts = 2

// restartError ends an attempt during which a node has stopped.
type restartError struct{ node string }

func (e restartError) Error() string { return "the node " + e.node + " stopped during the run" }

// outlastRestarts makes another attempt when a node's restart has spoilt one. Every step is idempotent.
func (r Run) outlastRestarts(ctx context.Context, cluster target.Target, attempt func(Run) error) error {
	for restarts := 0; ; restarts++ {
		err := attempt(r)
		node := restartedNode(ctx, cluster, err)
		if node == "" {
			return err
		}
		if restarts == maxRestarts {
			return fmt.Errorf("the node %s stopped %d times during the run: "+
				"see its container's log, and whether the engine has enough memory", node, restarts+1)
		}
		r.Reporter.Warn(restartError{node}.Error() + ": going on once it has restarted")
		// The cluster has been made by now. If it is gone, someone has deleted it on purpose.
		r.Recreate, r.Existing, r.resumed = false, true, true
	}
}

// restartedNode returns the node whose restart is behind an error, or nothing. The error itself may say anything:
// an API server that has just started refuses even its administrator.
func restartedNode(ctx context.Context, cluster target.Target, err error) string {
	watcher, ok := cluster.(target.RestartWatcher)
	if _, badInput := errors.AsType[problem.List](err); !ok || err == nil || badInput || ctx.Err() != nil {
		return ""
	}
	if restart, ok := errors.AsType[restartError](err); ok {
		return restart.node
	}
	return watcher.Restarted(ctx)
}

// untilRestart ends a step as soon as a node stops. Left to run, the step would time out on watches that have died,
// or succeed on statuses from before.
func untilRestart(ctx context.Context, cluster target.Target, step func(context.Context) error) error {
	watcher, ok := cluster.(target.RestartWatcher)
	if !ok {
		return step(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	var node string
	var watching sync.WaitGroup
	watching.Go(func() {
		node = watcher.AwaitRestart(ctx)
		cancel()
	})
	err := step(ctx)
	cancel()
	if watching.Wait(); node != "" {
		return restartError{node}
	}
	return err
}
