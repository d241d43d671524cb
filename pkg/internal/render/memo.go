package render

import (
	"context"
	"sync"
)

// memo remembers results by key, so that Applications which share a source share its fetch.
type memo struct{ entries sync.Map }

type memoEntry[T any] struct {
	turn  chan struct{}
	done  bool
	value T
	err   error
}

// remember returns what get returned for the key. A result that ctx cut short is not kept.
func remember[T any](ctx context.Context, m *memo, key any, get func() (T, error)) (T, error) {
	stored, known := m.entries.Load(key)
	if !known {
		stored, _ = m.entries.LoadOrStore(key, &memoEntry[T]{turn: make(chan struct{}, 1)})
	}
	entry := stored.(*memoEntry[T])
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
	if !entry.done {
		entry.value, entry.err = get()
		entry.done = ctx.Err() == nil
	}
	return entry.value, entry.err
}

// share is remember for what lies outside. A result is shared with the Cache's other Renderers, and
// an error is not, since the user may have put its cause right.
func share[T any](ctx context.Context, r *Renderer, what any, get func() (T, error)) (T, error) {
	key := [2]any{r.Fetcher, what}
	return remember(ctx, &r.memo, key, func() (T, error) {
		value, err := remember(ctx, r.fetches(), key, get)
		if err != nil {
			r.fetches().entries.Delete(key)
		}
		return value, err
	})
}
