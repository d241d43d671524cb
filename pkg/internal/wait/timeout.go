package wait

import (
	"context"
	"errors"
	"time"
)

const (
	// afterPull is the least time that a run has left when a pull ends, for what was waiting on the image.
	afterPull = 5 * time.Minute
	// longestRun ends a run whatever it is pulling.
	longestRun = 3 * time.Hour
)

type prolongKey struct{}

// WithPullTimeout is context.WithTimeout, except that time does not run out while a wait sees an image being pulled.
// Such a pull is making progress, since containerd fails one that has received nothing for five minutes.
// When the time has run out, the context's cause is context.DeadlineExceeded.
func WithPullTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, release := context.WithTimeout(ctx, max(timeout, longestRun))
	ctx, cancel := context.WithCancelCause(ctx)
	deadline := time.Now().Add(timeout)
	timer := time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	prolong := func() { timer.Reset(max(time.Until(deadline), afterPull)) }
	return context.WithValue(ctx, prolongKey{}, prolong), func() { timer.Stop(); cancel(nil); release() }
}

func prolong(ctx context.Context) {
	if prolong, ok := ctx.Value(prolongKey{}).(func()); ok {
		prolong()
	}
}

// TimedOut reports whether a context has ended because its time ran out.
func TimedOut(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}
