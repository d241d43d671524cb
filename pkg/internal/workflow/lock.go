package workflow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lease"
)

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a directory for the cache: %w", err)
	}
	return filepath.Join(dir, "idpbuilder"), nil
}

// turn is one run's sole use of a cluster.
type turn struct {
	// holder names this run, and previous the one that had the lock before it.
	holder, previous string
	releases         []func()
	cancel           context.CancelCauseFunc
	mutex            sync.Mutex
	lost             error
}

// newTurn returns a context that ends if the turn is lost.
func newTurn(ctx context.Context) (context.Context, *turn) {
	host, _ := os.Hostname() // only for messages
	t := &turn{holder: fmt.Sprintf("process %d on %s, since %s", os.Getpid(), host, time.Now().Format(time.RFC3339))}
	ctx, t.cancel = context.WithCancelCause(ctx)
	return ctx, t
}

func (t *turn) end() {
	for _, release := range slices.Backward(t.releases) {
		release()
	}
	t.cancel(nil)
}

// explain returns the loss of the turn in place of the error that it caused.
func (t *turn) explain(err error) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.lost != nil {
		return t.lost
	}
	return err
}

// contextLock names the lock of a context, whose own name may be any text.
func contextLock(context string) string {
	return fmt.Sprintf("context_%.8x", sha256.Sum256([]byte(context)))
}

// lock keeps this user's other runs away from a cluster, even one with no API server yet: a second run would
// take a cluster that is still being made for a half-built one. The system drops the lock of a process that is killed.
func (t *turn) lock(ctx context.Context, name string, say func(string)) error {
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "locks", name)
	holder := func() string {
		text, _ := os.ReadFile(path + ".pid") // without it, a dead run's Lease is waited out
		return strings.TrimSpace(string(text))
	}
	file := flock.New(path + ".lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("locking the cluster: %w", err)
	}
	locked, err := file.TryLock()
	if err == nil && !locked {
		waiting := fmt.Sprintf("waiting for another idpbuilder (%s) to finish with the cluster", holder())
		say(waiting)
		if _, err = file.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return fmt.Errorf("%s: %w", waiting, err)
		}
	} else if err != nil {
		return fmt.Errorf("locking the cluster: %w", err)
	}
	t.previous, t.releases = holder(), append(t.releases, func() { _ = file.Close() })
	_ = os.WriteFile(path+".pid", []byte(t.holder), 0o600)
	return nil
}

// lease keeps everyone else's runs away too.
func (t *turn) lease(ctx context.Context, client *kube.Client, say func(string)) error {
	said := ""
	release, err := lease.Claim{Holder: t.holder, Dead: t.previous,
		Waiting: func(text string) {
			if text != said {
				said = text
				say(text)
			}
		},
		Lost: func(err error) {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			t.lost = err
			t.cancel(err)
		},
	}.Acquire(ctx, client)
	if err == nil {
		t.releases = append(t.releases, release)
	}
	return err
}
