// Package watch tells when the files that a run has read are saved again.
package watch

import (
	"fmt"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quietPeriod joins the several events of one save, or of one checkout.
	quietPeriod = 40 * time.Millisecond
	// checkPeriod is how often a path is compared with what is being watched there. The system follows a directory,
	// not its path, so no event says that a deleted one is back, or that a directory above it was replaced.
	checkPeriod = 500 * time.Millisecond
)

// system is the operating system's part. It watches single directories, without those below them.
type system interface {
	Add(dir string) error
	Remove(dir string) error
	Close() error
}

// Watcher watches files, and directories with all that would be published from them.
type Watcher struct {
	changes chan error
	// arrived says that the inbox has something new.
	arrived chan struct{}
	closed  chan struct{}

	// The inbox has a lock of its own, which is never held during a call to the system.
	inboxLock sync.Mutex
	inbox     []fsnotify.Event
	overflow  bool

	treeLock sync.Mutex
	tree     tree
}

// New returns a watcher of nothing yet. A file that holds the text signature is taken for the program's own log.
func New(signature string) (*Watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching for changes: %w", err)
	}
	return start(notifier, notifier.Events, notifier.Errors, signature), nil
}

func start(system system, events <-chan fsnotify.Event, losses <-chan error, signature string) *Watcher {
	w := &Watcher{
		changes: make(chan error, 1),
		arrived: make(chan struct{}, 1),
		closed:  make(chan struct{}),
		tree:    newTree(system, signature),
	}
	go w.collect(events, losses)
	go w.announce()
	return w
}

// Add watches files and directories, from now until Close. They need not exist yet.
func (w *Watcher) Add(paths ...string) error { return w.AddWith("", nil, paths...) }

// AddWith is Add for an owner that has rules of its own, in place of Git's.
func (w *Watcher) AddWith(owner string, rules Rules, paths ...string) error {
	w.treeLock.Lock()
	defer w.treeLock.Unlock()
	for _, path := range paths {
		if err := w.tree.add(path, owner, rules); err != nil {
			return err
		}
	}
	return nil
}

// Changes yields nil once something has changed and has then been quiet for a moment, however often it changed
// since the last receive. An error means that the watch has ended.
func (w *Watcher) Changes() <-chan error { return w.changes }

// Close ends the watch.
func (w *Watcher) Close() {
	close(w.closed)
	_ = w.tree.system.Close() // nothing is left to do about a failure
}

// collect only moves events to the inbox. On Windows, Add waits for the goroutine that delivers events,
// so whoever receives them must never call it, or wait for anyone who does.
func (w *Watcher) collect(events <-chan fsnotify.Event, losses <-chan error) {
	for open := true; open; {
		var event fsnotify.Event
		var loss error
		select {
		case event, open = <-events:
		case loss, open = <-losses:
		}
		w.inboxLock.Lock()
		w.inbox, w.overflow = append(w.inbox, event), w.overflow || loss != nil
		w.inboxLock.Unlock()
		select {
		case w.arrived <- struct{}{}:
		default:
		}
	}
}

// announce turns bursts of events into single changes.
func (w *Watcher) announce() {
	check := time.NewTicker(checkPeriod)
	defer check.Stop()
	var quiet <-chan time.Time
	var pending effect
	for {
		found := unchanged
		select {
		case <-w.closed:
			return
		case <-w.arrived:
			found = w.readInbox()
		case <-check.C:
			found = w.checkRoots()
		case <-quiet:
			if pending == edited {
				select {
				case w.changes <- nil:
				default: // the one before has not been received yet, and stands for both
				}
			} else if err := w.rewatch(); err != nil {
				select {
				case w.changes <- err:
				case <-w.closed:
				}
				return
			} else {
				found = edited // a new directory may still be filling, so it gets a quiet period too
			}
			pending = unchanged
		}
		if found != unchanged {
			pending, quiet = max(pending, found), time.After(quietPeriod)
		}
	}
}

func (w *Watcher) readInbox() (found effect) {
	w.inboxLock.Lock()
	events, overflow := w.inbox, w.overflow
	w.inbox, w.overflow = nil, false
	w.inboxLock.Unlock()
	if overflow {
		return reshaped
	}
	w.treeLock.Lock()
	defer w.treeLock.Unlock()
	for _, event := range events {
		found = max(found, w.tree.effectOf(event))
	}
	return found
}

func (w *Watcher) checkRoots() effect {
	w.treeLock.Lock()
	defer w.treeLock.Unlock()
	return w.tree.checkRoots()
}

func (w *Watcher) rewatch() error {
	w.treeLock.Lock()
	defer w.treeLock.Unlock()
	return w.tree.rewatch()
}
