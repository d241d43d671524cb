package workflow

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// Snapshot is one that is open for reading.
type Snapshot = snapshot.Snapshot

// OpenSnapshot opens one by its name or its file.
func OpenSnapshot(nameOrFile string) (*Snapshot, error) {
	store, err := snapshotStore()
	if err != nil {
		return nil, err
	}
	path, err := store.Find(nameOrFile)
	if err != nil {
		return nil, err
	}
	return snapshot.Open(path)
}

// Saved is one row of `snapshot list`. One that cannot be read has only its name, path, size and error.
type Saved struct {
	Name     string    `json:"name"`
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	Cluster  string    `json:"cluster"`
	Created  time.Time `json:"created,omitzero"`
	Packages []string  `json:"packages"`
	Error    string    `json:"error,omitempty"`
}

func describeSnapshot(name, path string) Saved {
	row := Saved{Name: name, Path: path, Packages: []string{}}
	if info, err := os.Stat(path); err == nil {
		row.Bytes = info.Size()
	}
	opened, err := snapshot.Open(path)
	if err != nil {
		row.Error = err.Error()
		return row
	}
	defer opened.Close()
	row.Cluster, row.Created, row.Packages = opened.Cluster(), opened.Created, append(row.Packages, opened.Packages...)
	return row
}

// ListSnapshots returns those that have names.
func ListSnapshots() ([]Saved, error) {
	store, err := snapshotStore()
	if err != nil {
		return nil, err
	}
	names, err := store.Names()
	rows := []Saved{}
	for _, name := range names {
		path, _ := store.Path(name) // Names has checked it.
		rows = append(rows, describeSnapshot(name, path))
	}
	return rows, err
}

// DeleteSnapshots deletes all of them or, if one is not a snapshot, none.
func DeleteSnapshots(namesOrFiles []string) error {
	store, err := snapshotStore()
	if err != nil {
		return err
	}
	var paths []string
	for _, name := range namesOrFiles {
		path, err := store.Find(name)
		if err == nil {
			err = checkIsSnapshot(name, path)
		}
		if err != nil {
			return err
		}
		paths = append(paths, path)
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// checkIsSnapshot guards the user's other files. What is in the store is ours, even if it is damaged.
func checkIsSnapshot(name, path string) error {
	if !snapshot.IsFile(name) {
		return nil
	}
	opened, err := snapshot.Open(path)
	if err == nil {
		opened.Close()
	}
	return err
}
