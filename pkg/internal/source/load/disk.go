package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// The limits of one package.
const (
	maxBytes = 64 << 20
	maxFiles = 20000
	maxDepth = 64
)

// maxHints bounds the missing directories that get a suggestion, each of which lists its neighbours.
const maxHints = 20

// disk reads a package from a local directory or from the checkout of a remote one.
type disk struct {
	dir  string // the package's directory, with no symbolic links
	base string // its name as the user gave it
	// checkout, when set, is the root of a remote's files, which nothing may leave.
	checkout   string
	repository string

	ignorers ignorers
	// leaveOut, which is set for a repository, is told of each file that cannot be published.
	leaveOut func(name, why string)
	// held, if it is set, has a repository's files in place of dir.
	held filetree.Tree

	bytes   int64
	files   int
	missing int
}

func within(root, name string) bool {
	relative, err := filepath.Rel(root, name)
	return err == nil && filepath.IsLocal(relative)
}

// resolve follows the symbolic links in a path.
func (d *disk) resolve(name string) (string, fs.FileInfo, error) {
	outside := errors.New("leads out of its repository, which a remote package may not do")
	if d.checkout != "" && !within(d.checkout, name) {
		return "", nil, outside
	}
	resolved, err := filepath.EvalSymlinks(name)
	switch {
	case err != nil && strings.Contains(err.Error(), "too many links"):
		return "", nil, badLink("is a symbolic link loop: remove the link")
	case err != nil:
		return "", nil, err
	case d.checkout != "" && !within(d.checkout, resolved):
		return "", nil, outside
	}
	info, err := os.Stat(resolved)
	return resolved, info, err
}

func (d *disk) baseOf(name string) string {
	if name == d.checkout {
		return d.repository
	}
	return filepath.Base(name)
}

func (d *disk) file(name string) ([]byte, error) {
	resolved, info, err := d.resolve(filepath.Join(d.dir, name))
	if err != nil {
		return nil, err
	}
	return d.read(resolved, info)
}

// hasContent takes Windows' reparse points for files, as those that OneDrive keeps are. Reading any other fails aloud.
// A junction is not among them: go.mod has Go show it as a symbolic link.
func hasContent(info fs.FileInfo) bool { return info.Mode().Type()&^fs.ModeIrregular == 0 }

func (d *disk) read(name string, info fs.FileInfo) ([]byte, error) {
	if !hasContent(info) {
		return nil, errors.New("is not a regular file")
	}
	if d.bytes += info.Size(); d.bytes > maxBytes {
		what, _ := d.limit()
		return nil, fmt.Errorf(
			"takes the %s past its limit of %d MiB: move large files out, or have Git ignore them", what, maxBytes>>20)
	}
	return os.ReadFile(name)
}

func (d *disk) isDirectory(name string) bool {
	_, info, err := d.resolve(filepath.Join(d.dir, filepath.FromSlash(name)))
	return err == nil && info.IsDir()
}

// limit returns what is being read, and how many files it may have.
func (d *disk) limit() (what string, files int) {
	if d.leaveOut != nil {
		return "repository", maxRepositoryFiles
	}
	return "package", maxFiles
}

func (d *disk) directory(name string) (Directory, error) {
	given := filepath.Join(d.dir, filepath.FromSlash(name))
	directory := Directory{Base: d.baseOf(given), Files: filetree.Tree{}}
	if name == "." {
		directory.Base = d.base
	}
	root, info, err := d.resolve(given)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if d.missing++; d.missing > maxHints {
			return Directory{}, errors.New("no such directory")
		}
		return Directory{}, fmt.Errorf("no such directory%s", suggestSibling(given))
	case err != nil:
		return Directory{}, err
	case !info.IsDir():
		return Directory{}, errors.New("is a file: name the directory that holds it")
	}
	w := walker{disk: d, root: root, tree: directory.Files}
	if d.ignorers != nil { // a commit holds only what Git tracks
		w.ignore = d.ignorers.of(d.dir, root)
	}
	if err := w.walk(root, "", nil); err != nil {
		return Directory{}, err
	}
	return directory, nil
}

// badLink says why a symbolic link cannot be published and, after a colon, what to do.
type badLink string

func (b badLink) Error() string { return string(b) }

// walker copies one directory into a tree.
type walker struct {
	*disk
	root   string
	ignore *ignorer
	tree   filetree.Tree
}

// walk adds dir under prefix. parents are the directories that it is being reached through.
func (w *walker) walk(dir, prefix string, parents []string) error {
	if parents = append(parents, dir); len(parents) > maxDepth {
		return fmt.Errorf("%s is nested more than %d directories deep, which is the limit", prefix, maxDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, published := filepath.Join(dir, entry.Name()), path.Join(prefix, entry.Name())
		if strings.EqualFold(entry.Name(), ".git") || w.ignore.ignores(name, entry.IsDir()) {
			continue
		}
		w.files++
		if what, most := w.limit(); w.files > most {
			return fmt.Errorf("takes the %s past its limit of %d files: move some out, or have Git ignore them", what, most)
		}
		below, err := w.add(name, published, entry, parents)
		if link, broken := errors.AsType[badLink](err); broken && w.leaveOut != nil {
			why, _, _ := strings.Cut(link.Error(), ":")
			w.leaveOut(published, strings.Replace(why, "package", "repository", 1))
		} else if err != nil {
			return fmt.Errorf("%s %w", published, err)
		}
		if below != "" {
			if err := w.walk(below, published, parents); err != nil {
				return err
			}
		}
	}
	return nil
}

// add puts one entry in the tree, or returns the directory to descend into. A link to something in
// the published directory stays a link. One to elsewhere in the package is replaced by a copy.
func (w *walker) add(name, published string, entry fs.DirEntry, parents []string) (string, error) {
	info, err := entry.Info()
	if err == nil && entry.Type()&fs.ModeSymlink != 0 {
		name, info, err = w.resolve(name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(entry.Name(), ".#"): // an editor's lock
			return "", nil
		case errors.Is(err, fs.ErrNotExist):
			return "", badLink("is a symbolic link to nothing: remove the link")
		case err != nil:
		case !within(w.root, name) && !within(w.dir, name) && w.checkout == "":
			return "", badLink("is a symbolic link that leads out of the package: copy its target in instead")
		case slices.ContainsFunc(parents, func(parent string) bool { return within(name, parent) }):
			return "", badLink("is a symbolic link loop: remove the link")
		case w.ignore.ignores(name, info.IsDir()):
			return "", nil
		case within(w.root, name):
			target, err := filepath.Rel(filepath.Join(w.root, path.Dir(published)), name)
			w.tree[published] = filetree.File{Link: filepath.ToSlash(target)}
			return "", err
		}
	}
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return name, nil
	case !hasContent(info): // Git leaves out sockets and pipes too
		return "", nil
	}
	if w.leaveOut != nil && isAttachment(published, info.Size()) {
		w.leaveOut(published, "is no manifest, and too large to be put in one")
		return "", nil
	}
	data, err := w.read(name, info)
	w.tree[published] = filetree.File{Data: data, Executable: info.Mode()&0o100 != 0}
	return "", err
}
