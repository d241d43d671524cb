// Package lock gives one run the sole use of a cluster.
package lock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/client-go/kubernetes"

	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lease"
)

// Lock is a file lock on this machine and, once the cluster has an API server, the cluster's Lease.
type Lock struct {
	// holder names this run, and previous the one that had the file before it.
	holder, previous string
	leased           bool
	releases         []func()
	cancel           context.CancelCauseFunc
	lost             atomic.Pointer[error]
}

// NameOfContext returns the name under which a kubeconfig's context is locked. The context's own may be any text.
func NameOfContext(context string) string {
	return fmt.Sprintf("context_%.8x", sha256.Sum256([]byte(context)))
}

// Acquire keeps this user's other runs away from a cluster, even from one with no API server yet: a second run would
// take a cluster that is still being made for a half-built one. The system drops the lock of a process that is killed.
// The context that it returns ends if the Lease is lost.
func Acquire(ctx context.Context, dir, name string, say func(string)) (context.Context, *Lock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("locking the cluster: %w", err)
	}
	file, holderFile := flock.New(filepath.Join(dir, name+".lock")), filepath.Join(dir, name+".pid")
	locked, err := file.TryLock()
	if err != nil {
		return nil, nil, fmt.Errorf("locking the cluster: %w", err)
	}
	if !locked {
		waiting := fmt.Sprintf("waiting for another idpbuilder (%s) to finish with the cluster", readHolder(holderFile))
		say(waiting)
		if _, err := file.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", waiting, err)
		}
	}
	host, _ := os.Hostname() // only for messages
	l := &Lock{
		holder:   fmt.Sprintf("process %d on %s, since %s", os.Getpid(), host, time.Now().Format(time.RFC3339)),
		previous: readHolder(holderFile),
		releases: []func(){func() { _ = file.Close() }},
	}
	// Without this file, the next run waits out our Lease if we are killed.
	_ = os.WriteFile(holderFile, []byte(l.holder), 0o600)
	ctx, l.cancel = context.WithCancelCause(ctx)
	return ctx, l, nil
}

func readHolder(file string) string {
	text, _ := os.ReadFile(file) // There is none before the first run.
	return strings.TrimSpace(string(text))
}

// Lease keeps everyone else's runs away too. It does nothing if this run has the Lease already.
func (l *Lock) Lease(ctx context.Context, client kubernetes.Interface, say func(string)) error {
	if l.leased {
		return nil
	}
	said := ""
	claim := lease.Claim{
		Holder: l.holder,
		// We have the file that it had, so it has ended.
		Dead: l.previous,
		Waiting: func(text string) {
			if text != said {
				said = text
				say(text)
			}
		},
		Lost: func(err error) {
			l.lost.Store(&err)
			l.cancel(err)
		},
	}
	release, err := claim.Acquire(ctx, client)
	if err != nil {
		return err
	}
	l.leased, l.releases = true, append(l.releases, release)
	return nil
}

// Lost returns how the Lease was lost, or nil. That is then the cause of any other error of the run.
func (l *Lock) Lost() error {
	if err := l.lost.Load(); err != nil {
		return *err
	}
	return nil
}

// Release gives back the Lease, and then the file.
func (l *Lock) Release() {
	for _, release := range slices.Backward(l.releases) {
		release()
	}
	l.cancel(nil)
}
