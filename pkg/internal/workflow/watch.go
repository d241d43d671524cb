package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// quietPeriod joins the several events of one save, or of one checkout.
const quietPeriod = 40 * time.Millisecond

// localDirectories returns the directories on this machine that packages were read from.
func localDirectories(sources []*load.Source) []string {
	var directories []string
	for _, src := range sources {
		if !filepath.IsAbs(src.Location) {
			continue
		}
		dir := src.Location
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		directories = append(directories, dir)
		for name := range src.Directories {
			directories = append(directories, filepath.Join(dir, name))
		}
	}
	return directories
}

// Watcher notices changes below directories.
type Watcher struct{ events *fsnotify.Watcher }

// NewWatcher returns a watcher of nothing yet.
func NewWatcher() (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching for changes: %w", err)
	}
	return &Watcher{events}, nil
}

// Close ends the watch.
func (w *Watcher) Close() { _ = w.events.Close() }

// Add watches directories and all below them. One that is not there is passed over.
func (w *Watcher) Add(directories ...string) error {
	for _, directory := range directories {
		err := filepath.WalkDir(directory, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return nil
			case entry.Name() == ".git" || entry.Name() == "node_modules":
				return fs.SkipDir
			}
			if err := w.events.Add(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("watching %s: %w", name, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Wait returns when something has changed since the last call, and has then been quiet for a moment.
func (w *Watcher) Wait(ctx context.Context) error {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-quiet:
			return nil
		case <-w.events.Errors: // events were lost, so something changed
		case event := <-w.events.Events:
			if event.Has(fsnotify.Create) {
				if err := w.Add(event.Name); err != nil {
					return err
				}
			}
		}
		quiet = time.After(quietPeriod)
	}
}
