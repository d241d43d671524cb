package workflow

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// Save is a request to keep a cluster's state.
type Save struct {
	// Cluster is the cluster's name, and As the snapshot's name or file. With none, it is named after the time.
	Cluster, As string
	// Force replaces an earlier snapshot.
	Force bool
	// Binary is this program's version.
	Binary   string
	Reporter progress.Reporter
}

// Execute returns the new snapshot.
func (s Save) Execute(ctx context.Context) (Saved, error) {
	name := cmp.Or(s.As, strings.ReplaceAll(s.Cluster, ".", "-")+time.Now().Format("-20060102-150405"))
	cluster, err := openTarget(ctx, s.Cluster, "", s.Reporter)
	if err != nil {
		return Saved{}, err
	}
	ctx, held, err := acquire(ctx, cluster, s.Reporter.Note)
	if err != nil {
		return Saved{}, err
	}
	defer held.Release()
	path, err := s.destination(name)
	if err != nil {
		return Saved{}, err
	}
	snapshots, err := able[target.Snapshotter](ctx, cluster)
	if err != nil {
		return Saved{}, err
	}
	state, err := s.readState(ctx, cluster)
	if err != nil {
		return Saved{}, err
	}
	err = progress.Step(s.Reporter, "snapshot", func(say func(string)) error {
		return snapshots.Save(ctx, path, s.Binary, state, s.Reporter, say)
	})
	return describeSnapshot(name, path), err
}

// destination returns a file that may be written.
func (s Save) destination(name string) (string, error) {
	store, err := snapshotStore()
	if err != nil {
		return "", err
	}
	path, err := store.Path(name)
	if err == nil && !snapshot.IsFile(name) {
		err = os.MkdirAll(store.Dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	if dir, err := os.Stat(filepath.Dir(path)); err != nil || !dir.IsDir() {
		return "", problem.New("%s: there is no directory %s: make it first", path, filepath.Dir(path))
	}
	switch old, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", err
	case !old.Mode().IsRegular():
		return "", problem.New("%s is not a file: name one", path)
	case !s.Force:
		return "", problem.New("%s exists: choose another name, or give --force to replace it", name)
	}
	return path, nil
}

// readState takes no Lease, which would be saved as held.
func (s Save) readState(ctx context.Context, cluster target.Target) (*record.State, error) {
	status, err := cluster.Inspect(ctx)
	switch {
	case err != nil:
		return nil, err
	case status.State == target.Absent:
		return nil, status.NoPlatform
	case status.State == target.Stopped:
		return nil, stopped(s.Cluster)
	}
	state, err := record.NewStore(status.Client).Read(ctx)
	if err == nil && state.Format == 0 {
		err = noPlatformYet(s.Cluster)
	}
	return state, err
}
