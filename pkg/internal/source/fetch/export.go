package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	maxSubmoduleDepth = 5
	maxPathLength     = 4096
	maxGitmodules     = 1 << 20
)

// exporter writes a commit's files, and those of its submodules, to a directory. It downloads into scratch.
// It streams each file, since a repository may be far larger than is fit to hold in memory.
type exporter struct {
	scratch    string
	submodules bool
	most, used limits
	root       *os.Root
	// links are made last, so that no file is written through one.
	links []link
	// skipped has the commit of each submodule that was left out, by its directory.
	skipped map[string]string
}

type link struct{ name, target string }

// module is a repository being exported.
type module struct {
	address address
	top     *object.Tree
	// dir is its place in the export, and depth the number of repositories above it.
	dir   string
	depth int
}

// Export writes the files of a commit to dir, within the limits of a fetch. It leaves the directories of
// submodules empty, and returns the commit of each.
func Export(ctx context.Context, store storer.EncodedObjectStorer, commit, dir string) (map[string]string, error) {
	e := exporter{most: usualLimits()}
	_, err := e.export(ctx, dir, address{}, &remote{local: store}, target{commit: commit})
	return e.skipped, err
}

func (e *exporter) export(ctx context.Context, dir string, a address, from *remote, want target) (string, error) {
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		e.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = e.root.Close() }()
	e.skipped = map[string]string{}
	commit, err := e.repository(ctx, module{address: a}, from, want)
	if err != nil {
		return "", err
	}
	for _, l := range e.links {
		err := e.root.Symlink(filepath.FromSlash(l.target), l.name)
		if err != nil && runtime.GOOS == "windows" {
			// Without the right to make links, Git for Windows does the same.
			err = e.create(l.name, 0o644, strings.NewReader(l.target))
		}
		if err != nil {
			return "", err
		}
	}
	return commit, nil
}

func (e *exporter) repository(ctx context.Context, m module, from *remote, want target) (string, error) {
	store := from.local
	if store == nil {
		dir, err := os.MkdirTemp(e.scratch, "objects-")
		if err != nil {
			return "", err
		}
		disk := filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRUDefault(),
			filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: 8 << 20})
		defer func() { _ = disk.Close() }()
		size, err := from.download(ctx, want, disk, e.most.download-e.used.download)
		if err != nil {
			return "", err
		}
		if e.used.download += size; e.used.download > e.most.download {
			return "", tooLarge(fmt.Sprintf("%d MiB to download", e.most.download>>20))
		}
		store = disk
	}
	commit, err := from.findCommit(ctx, store, want.commit)
	if err != nil {
		return "", err
	}
	if m.top, err = commit.Tree(); err != nil {
		return "", err
	}
	return commit.Hash.String(), e.tree(ctx, m, m.top, "")
}

func tooLarge(limit string) error {
	return fmt.Errorf(
		"the repository has more than %s, which is the limit: clone it, and give the package's directory", limit)
}

func (e *exporter) tree(ctx context.Context, m module, tree *object.Tree, dir string) error {
	for _, entry := range tree.Entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		inside := path.Join(dir, entry.Name)
		name := filepath.FromSlash(path.Join(m.dir, inside))
		if !isFileName(entry.Name) || len(name) > maxPathLength {
			return fmt.Errorf("the repository holds %q, which is not a safe file name",
				strings.TrimPrefix(dir+"/"+entry.Name, "/"))
		}
		if e.used.files++; e.used.files > e.most.files {
			return tooLarge(fmt.Sprintf("%d files", e.most.files))
		}
		if entry.Mode.IsFile() {
			if err := e.file(tree, entry, name); err != nil {
				return err
			}
			continue
		}
		if err := e.root.MkdirAll(name, 0o755); err != nil {
			return err
		}
		if entry.Mode == filemode.Submodule {
			if err := e.submodule(ctx, m, inside, entry.Hash.String()); err != nil {
				return fmt.Errorf("submodule %s (?submodules=false skips it): %w", inside, err)
			}
			continue
		}
		below, err := tree.Tree(entry.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", inside, err)
		}
		if err := e.tree(ctx, m, below, inside); err != nil {
			return err
		}
	}
	return nil
}

// isFileName refuses the names that Git does, which file systems may take for .git or for another directory.
func isFileName(name string) bool {
	return filepath.IsLocal(name) && name != "." && filepath.Base(name) == name &&
		!strings.EqualFold(strings.TrimRight(name, ". "), ".git")
}

func (e *exporter) file(tree *object.Tree, entry object.TreeEntry, name string) error {
	file, err := tree.TreeEntryFile(&entry)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if e.used.bytes += file.Size; e.used.bytes > e.most.bytes {
		return tooLarge(fmt.Sprintf("%d MiB of files", e.most.bytes>>20))
	}
	if entry.Mode == filemode.Symlink {
		if file.Size > maxPathLength {
			return fmt.Errorf("%s: the target of this link is too long", name)
		}
		target, err := file.Contents()
		e.links = append(e.links, link{name, target})
		return err
	}
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if entry.Mode == filemode.Executable {
		return e.create(name, 0o755, content)
	}
	return e.create(name, 0o644, content)
}

func (e *exporter) create(name string, mode os.FileMode, content io.Reader) error {
	file, err := e.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

func (e *exporter) submodule(ctx context.Context, parent module, dir, commit string) error {
	if !e.submodules {
		e.skipped[dir] = commit
		return nil
	}
	location, err := submoduleURL(parent.top, dir)
	if err != nil || location == "" {
		return err
	}
	if parent.depth == maxSubmoduleDepth {
		return fmt.Errorf("submodules are nested more than %d deep, which is the limit", maxSubmoduleDepth)
	}
	a, err := parent.address.resolve(location)
	if err != nil {
		return err
	}
	from, err := connect(ctx, a)
	if err != nil {
		return fmt.Errorf("%s: %w", a, err)
	}
	defer from.close()
	want, err := resolve(from, commit)
	if err == nil {
		child := module{address: a, dir: path.Join(parent.dir, dir), depth: parent.depth + 1}
		_, err = e.repository(ctx, child, from, want)
	}
	return err
}

// submoduleURL returns nothing for a directory that .gitmodules does not list.
func submoduleURL(top *object.Tree, dir string) (string, error) {
	file, err := top.File(".gitmodules")
	if errors.Is(err, object.ErrFileNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	} else if file.Size > maxGitmodules {
		return "", errors.New(".gitmodules is too large")
	}
	text, err := file.Contents()
	modules := config.NewModules()
	if err := cmp.Or(err, modules.Unmarshal([]byte(text))); err != nil {
		return "", fmt.Errorf(".gitmodules: %w", err)
	}
	for _, m := range modules.Submodules {
		if path.Clean(m.Path) == dir {
			return m.URL, nil
		}
	}
	return "", nil
}

// resolve returns the address of a submodule. It has a's credentials only when it is on a's server.
func (a address) resolve(location string) (address, error) {
	if strings.HasPrefix(location, "./") || strings.HasPrefix(location, "../") {
		a.path = path.Join(a.path, location)
		return a, a.check()
	}
	if strings.HasPrefix(location, "/") {
		location = "file://" + location
	}
	sub, err := parseAddress(location)
	switch {
	case err != nil:
		return sub, err
	case sub.scheme == "file" && a.scheme != "file":
		return sub, errors.New("a remote repository may not name one on this machine")
	case sub.scheme == a.scheme && sub.authority() == a.authority() && sub.user == "":
		sub.user, sub.password = a.user, a.password
	}
	return sub, sub.check()
}
