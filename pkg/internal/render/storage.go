package render

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// maxFileSize bounds a file that is read or downloaded.
const maxFileSize = 128 << 20

// storage holds a repository's files. Its paths are clean, and have no link before their last part.
type storage interface {
	// stat does not follow a link, but gives its target. An absolute target starts at the storage's top.
	stat(name string) (mode fs.FileMode, target string, err error)
	list(dir string) ([]string, error)
	read(name string) ([]byte, error)
}

// memory is a tree, with an index of its directories.
type memory struct {
	tree filetree.Tree
	dirs map[string][]string
	// id is how workers know it.
	id string
	// sums has the hashes of the files that were read.
	sums sync.Map
}

func newMemory(tree filetree.Tree) *memory {
	dirs := map[string][]string{".": nil}
	for name := range tree {
		for known := false; !known; name = path.Dir(name) {
			_, known = dirs[path.Dir(name)]
			dirs[path.Dir(name)] = append(dirs[path.Dir(name)], path.Base(name))
		}
	}
	for _, names := range dirs {
		slices.Sort(names)
	}
	return &memory{tree: tree, dirs: dirs, id: rand.Text()}
}

func (m *memory) stat(name string) (fs.FileMode, string, error) {
	if _, ok := m.dirs[name]; ok {
		return fs.ModeDir, "", nil
	}
	file, ok := m.tree[name]
	switch {
	case !ok:
		return 0, "", fs.ErrNotExist
	case file.Link != "":
		return fs.ModeSymlink, file.Link, nil
	}
	return 0, "", nil
}

func (m *memory) list(dir string) ([]string, error) { return m.dirs[dir], nil }
func (m *memory) read(name string) ([]byte, error)  { return m.tree[name].Data, nil }

// disk is an absolute directory.
type disk string

func (d disk) path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

func (d disk) stat(name string) (fs.FileMode, string, error) {
	// On Windows a part such as ..\x would climb.
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return 0, "", errOutside
	}
	info, err := os.Lstat(d.path(name))
	if err != nil {
		return 0, "", err
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return info.Mode(), "", nil
	}
	target, err := os.Readlink(d.path(name))
	if filepath.IsAbs(target) || strings.HasPrefix(filepath.ToSlash(target), "/") {
		if target, err = filepath.Rel(string(d), target); err != nil {
			return 0, "", errOutside
		}
		target = "/" + target
	}
	return fs.ModeSymlink, filepath.ToSlash(target), err
}

func (d disk) list(dir string) ([]string, error) {
	entries, err := os.ReadDir(d.path(dir))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (d disk) read(name string) ([]byte, error) {
	if info, err := os.Stat(d.path(name)); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxFileSize>>20)
	}
	return os.ReadFile(d.path(name))
}
