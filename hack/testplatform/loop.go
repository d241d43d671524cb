package testplatform

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
)

// loop drives a scripted controller. Each pass looks at all that the controller has cached, so none needs a queue.
type loop chan struct{}

func newLoop() loop { return make(loop, 1) }

// follow has each change in an informer's objects start a pass.
func (l loop) follow(informer cache.SharedIndexInformer) {
	wake := func(any) {
		select {
		case l <- struct{}{}:
		default:
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, _ any) { wake(nil) }}
	_, _ = informer.AddEventHandler(handler) // fails only for an informer that has stopped
}

// run makes passes until the test ends. A write that fails is left to the next, and logged once.
func (l loop) run(t *testing.T, name string, pass func(context.Context) []error) {
	ctx, done, logged := t.Context(), make(chan struct{}), map[string]bool{}
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			for _, err := range pass(ctx) {
				staleCache := apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err)
				if err != nil && !staleCache && ctx.Err() == nil && !logged[err.Error()] {
					logged[err.Error()] = true
					t.Logf("%s: %v", name, err)
				}
			}
			select {
			case <-l:
				time.Sleep(10 * time.Millisecond) // a burst of changes is looked at once
			case <-time.After(250 * time.Millisecond):
			}
		}
	}()
}
