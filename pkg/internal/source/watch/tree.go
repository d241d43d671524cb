package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// effect is what an event means, from the least to the most.
type effect int

const (
	unchanged effect = iota
	edited
	// reshaped means that the directories to watch may be others now.
	reshaped
)

// Rules returns the test of whether a path below root is left out.
type Rules func(root string) func(name string, isDir bool) bool

// root is a path that was asked for.
type root struct {
	path string
	// found is what was at the path when it was last looked at, or nil.
	found fs.FileInfo
	// rules, if it is set, takes the place of Git's. owner tells it from other rules for the same path.
	rules Rules
	owner string
	// ignores is set for a directory.
	ignores func(name string, isDir bool) bool
}

// covers reports whether a change to name is a change to the root.
func (r *root) covers(name string, isDir bool) bool {
	below, err := filepath.Rel(r.path, name)
	if err != nil || !filepath.IsLocal(below) {
		return false
	}
	// The files at a package's top are read whatever Git's rules say.
	isDefinition := r.rules == nil && !isDir && filepath.Dir(name) == r.path && yamldoc.IsYAML(name)
	return name == r.path || isDefinition || r.ignores != nil && !r.ignores(name, isDir)
}

// tree knows which directories are watched, and which events in them matter.
type tree struct {
	system  system
	roots   []*root
	watched map[string]bool
	noise   noise
}

func newTree(system system, signature string) tree {
	return tree{system: system, watched: map[string]bool{}, noise: noise{signature, map[string]bool{}}}
}

func (t *tree) add(path, owner string, rules Rules) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for _, r := range t.roots {
		if r.owner == owner && (r.path == path || t.walks(r, path)) {
			r.rules = rules
			return nil
		}
	}
	r := &root{path: path, owner: owner, rules: rules}
	t.roots = append(t.roots, r)
	return t.watchRoot(r)
}

// walks reports whether path is a directory that is watched as a part of the root.
func (t *tree) walks(r *root, path string) bool { return t.watched[path] && r.covers(path, true) }

func (t *tree) watchRoot(r *root) error {
	r.found, _ = os.Stat(r.path) // checkRoots notices when a missing one is back
	if r.found == nil {
		return nil
	} else if !r.found.IsDir() {
		// Many editors save by replacing the file, which would end a watch of the file itself.
		return t.watch(filepath.Dir(r.path))
	}
	if r.ignores = load.Ignored(r.path); r.rules != nil {
		r.ignores = r.rules(r.path)
	}
	return filepath.WalkDir(r.path, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil
		case name != r.path && (entry.Name() == "node_modules" || r.ignores(name, true)):
			return fs.SkipDir // on macOS each file in a watched directory takes a descriptor
		}
		return t.watch(name)
	})
}

func (t *tree) watch(dir string) error {
	if t.watched[dir] {
		return nil
	}
	if err := t.system.Add(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("watching %s: %w; have Git ignore what no package needs, or raise the system's limit", dir, err)
	}
	t.watched[dir] = true
	return nil
}

// rewatch starts afresh, since the watch of a directory that has moved goes on under its old name.
func (t *tree) rewatch() error {
	for dir := range t.watched {
		_ = t.system.Remove(dir) // the watch of a deleted directory has ended by itself
	}
	clear(t.watched)
	for _, r := range t.roots {
		if err := t.watchRoot(r); err != nil {
			return err
		}
	}
	return nil
}

// checkRoots looks for a root that has appeared, vanished or been replaced.
func (t *tree) checkRoots() effect {
	for _, r := range t.roots {
		now, _ := os.Stat(r.path)
		if (now != nil || r.found != nil) && !os.SameFile(now, r.found) {
			return reshaped
		}
	}
	return unchanged
}

func (t *tree) effectOf(event fsnotify.Event) effect {
	name := event.Name
	info, _ := os.Lstat(name)
	isDir := t.watched[name] || info != nil && info.IsDir()
	moved := event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename)
	covered := func(isDir bool) bool {
		return slices.ContainsFunc(t.roots, func(r *root) bool { return r.covers(name, isDir) })
	}
	isRoot := slices.ContainsFunc(t.roots, func(r *root) bool { return r.path == name })
	switch {
	case !covered(isDir):
		return unchanged
	case moved && (isDir || isRoot), slices.Contains([]string{".gitignore", ".dockerignore"}, filepath.Ext(name)):
		return reshaped
	case isDir: // Windows also reports a write to the directory of a file that changed
		return unchanged
	case info == nil && !yamldoc.IsYAML(name) && !covered(true): // it may have been a directory that Git ignores
		return unchanged
	case !isRoot && t.noise.is(name):
		return unchanged
	}
	return edited
}
