package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const (
	maxLinks = 40
	maxPath  = 4096
	// maxWalk bounds a walk, which links to directories can make far larger than the repository.
	maxWalk = 200_000
)

var (
	errMissing = errors.New("no such file or directory")
	errOutside = errors.New("it is outside the repository")
)

// repository is the files of a source. Its methods take slash-separated paths from its top,
// and follow symbolic links, but never out of it.
type repository struct {
	// label is how messages name it.
	label    string
	revision string
	storage  storage
}

// isOwn reports whether the user can change its files.
func (r *repository) isOwn() bool { return r.revision == unpublished }

func (r *repository) at(name string) problem.Place {
	if name = path.Clean(name); name == "." {
		return problem.Place{File: r.label}
	} else if r.label == "." {
		return problem.Place{File: name}
	}
	return problem.Place{File: r.label + "/" + name}
}

// resolve returns a path without links.
func (r *repository) resolve(name string) (resolved string, isDir bool, err error) {
	resolved, isDir = ".", true
	for rest, links := strings.Split(name, "/"), 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		if next == ".." {
			return "", false, errOutside
		}
		mode, target, err := r.storage.stat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist) || !isDir:
			return "", false, errMissing
		case err != nil:
			return "", false, err
		case mode&fs.ModeSymlink == 0:
			resolved, isDir = next, mode.IsDir()
		case links == maxLinks:
			return "", false, errors.New("its symbolic links form a loop")
		default:
			if path.IsAbs(target) {
				resolved = "."
			}
			rest, links = append(strings.Split(target, "/"), rest...), links+1
		}
	}
	return resolved, isDir, nil
}

func (r *repository) isFile(name string) bool {
	_, isDir, err := r.resolve(name)
	return err == nil && !isDir
}

func (r *repository) read(name string) ([]byte, error) {
	resolved, isDir, err := r.resolve(name)
	if err != nil {
		return nil, err
	}
	if isDir {
		return nil, errors.New("it is a directory")
	}
	return r.storage.read(resolved)
}

// list returns the names in a directory, in order.
func (r *repository) list(dir string) ([]string, error) {
	resolved, _, err := r.resolve(dir)
	if err != nil {
		return nil, err
	}
	return r.storage.list(resolved)
}

// suggest names a neighbour of a path that does not exist.
func (r *repository) suggest(name string) string {
	names, _ := r.list(path.Dir(name))
	return problem.Suggest(path.Base(name), names)
}

// walk visits all that is below dir, in order and by its path from dir. A visit that returns fs.SkipDir
// is not descended into. Without follow, a link to a directory is visited as a file.
func (r *repository) walk(dir string, follow bool, visit func(name string, isDir bool) error) error {
	visited := 0
	var descend func(resolved, prefix string) error
	descend = func(resolved, prefix string) error {
		names, err := r.storage.list(resolved)
		if err != nil {
			return err
		}
		for _, name := range names {
			if visited++; visited > maxWalk {
				return limitFault("%s has more than %d files, which is the limit", r.at(dir), maxWalk)
			}
			inner := path.Join(resolved, name)
			mode, _, _ := r.storage.stat(inner) // What is wrong with a file shows when it is read.
			isDir := mode.IsDir()
			if follow && mode&fs.ModeSymlink != 0 {
				inner, isDir, _ = r.resolve(inner)
				leadsUp := isDir && (inner == "." || strings.HasPrefix(resolved+"/", inner+"/"))
				if leadsUp || len(prefix) > maxPath {
					return faultAt(r.at(path.Join(dir, prefix, name)), "this symbolic link forms a loop")
				}
			}
			err := visit(prefix+name, isDir)
			if err == nil && isDir {
				err = descend(inner, prefix+name+"/")
			}
			if err != nil && !errors.Is(err, fs.SkipDir) {
				return err
			}
		}
		return nil
	}
	resolved, _, err := r.resolve(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", r.at(dir), err)
	}
	return descend(resolved, "")
}
