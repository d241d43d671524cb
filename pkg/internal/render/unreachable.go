package render

import (
	"context"
	"errors"
)

// ErrUnreachable is matched by the error for an outside source that does not answer, or refuses the user.
var ErrUnreachable = errors.New("unreachable")

// unreachable matches ErrUnreachable, and keeps the words of its cause.
type unreachable struct{ error }

func (u unreachable) Unwrap() []error { return []error{u.error, ErrUnreachable} }

type hostKey string

// contact calls try, unless the first call for the host found it down. Calls wait for that first one,
// so that a host which never answers costs one timeout. isDown tells such an error from a refusal.
func (r *Renderer) contact(ctx context.Context, host string, isDown func(error) bool, try func() error) (err error) {
	tried := false
	_, down := remember(ctx, r.fetches(), hostKey(host), func() (struct{}, error) {
		if tried, err = true, try(); err != nil && isDown(err) {
			return struct{}{}, err
		}
		return struct{}{}, nil
	})
	switch {
	case tried:
		return err
	case down != nil:
		return down
	}
	return try()
}
