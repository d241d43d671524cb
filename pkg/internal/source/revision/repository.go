// Package revision reads the history of a repository on this machine. It writes nothing to it.
package revision

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// repository is the history of one work tree. It must be closed.
type repository struct{ *filesystem.Storage }

// open does without go-git's own, which refuses the extensions that partial clones and sparse checkouts turn on.
func open(top string) (repository, error) {
	dir := gitDir(top)
	var common billy.Filesystem
	if named := pointer(filepath.Join(dir, "commondir"), ""); named != "" {
		common = osfs.New(named)
	}
	r := repository{filesystem.NewStorageWithOptions(
		dotgit.NewRepositoryFilesystem(osfs.New(dir), common), cache.NewObjectLRUDefault(), filesystem.Options{
			KeepDescriptors:      true,
			LargeObjectThreshold: 8 << 20,
			AlternatesFS:         osfs.New(filepath.VolumeName(dir) + string(filepath.Separator)),
		})}
	config, err := r.Config()
	if err != nil {
		return r, fmt.Errorf("reading Git's configuration: %w", err)
	}
	for name, usual := range map[string]string{"objectformat": "sha1", "refstorage": "files"} {
		if value := config.Raw.Section("extensions").Option(name); cmp.Or(value, usual) != usual {
			return r, fmt.Errorf("it has extensions.%s = %s, which cannot be read: use a clone with %s", name, value, usual)
		}
	}
	return r, nil
}

func gitDir(top string) string {
	return cmp.Or(pointer(filepath.Join(top, ".git"), "gitdir:"), filepath.Join(top, ".git"))
}

// pointer returns the directory that one of Git's small files names, or nothing if there is no such file.
func pointer(file, prefix string) string {
	data, _ := os.ReadFile(file)
	dir := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if dir == "" || filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(filepath.Dir(file), dir)
}

// nearestTop returns the top of the nearest work tree that holds a path, or nothing.
func nearestTop(name string) string {
	for ; ; name = filepath.Dir(name) {
		if _, err := os.Lstat(filepath.Join(name, ".git")); err == nil {
			return name
		} else if name == filepath.Dir(name) {
			return ""
		}
	}
}

// locate returns the work tree whose commits say what a path held, and the path inside it. The path need not exist.
// For a submodule that is the repository around it, unless the user is working inside the submodule.
func locate(name string) (top, inside string) {
	top = nearestTop(name)
	// A link that stays inside the work tree is followed later, as the commit has it.
	if resolved := resolve(name); top == "" || !within(resolve(top), resolved) {
		name, top = resolved, nearestTop(resolved)
	}
	here, _ := os.Getwd()
	for top != "" && isSubmodule(top) && !within(resolve(top), resolve(here)) {
		top = nearestTop(filepath.Dir(top))
	}
	if top == "" {
		return "", ""
	}
	inside, _ = filepath.Rel(top, name) // both are absolute
	return resolve(top), inside
}

func isSubmodule(top string) bool {
	outer := nearestTop(filepath.Dir(top))
	return outer != "" && within(resolve(filepath.Join(gitDir(outer), "modules")), resolve(gitDir(top)))
}

// resolve follows the symbolic links in as much of a path as exists.
func resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	} else if name == filepath.Dir(name) {
		return name
	}
	return filepath.Join(resolve(filepath.Dir(name)), filepath.Base(name))
}

func within(root, name string) bool {
	relative, err := filepath.Rel(root, name)
	return err == nil && filepath.IsLocal(relative)
}
