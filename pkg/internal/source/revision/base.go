package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Base gives local paths as they were at a revision, in whichever repositories hold them. It must be closed.
type Base struct {
	// Ref is a branch, a tag or a commit. REF... is the merge base of REF and HEAD,
	// and an empty one is the merge base with the default branch.
	Ref string
	// Commits has one for each repository that has been asked about.
	Commits []Commit
	// Unversioned are the paths asked about that no commit could hold: Git ignores them, or they are in no repository.
	Unversioned []string
	scratch     string
}

// Commit is what Ref names in one repository.
type Commit struct {
	Hash string
	// Description is the ref, or says which merge base it is.
	Description string
	top, files  string
	tree        plumbing.Hash
	// exported says that files has been written.
	exported bool
}

func (c Commit) String() string { return fmt.Sprintf("%s (%.10s)", c.Description, c.Hash) }

// Path returns where to read an absolute path as it was, or nothing if it did not exist.
// A path that is not under version control stands for itself.
func (b *Base) Path(ctx context.Context, name string) (string, error) {
	if top, inside := locate(name); top != "" {
		commit, err := b.commitOf(ctx, top)
		if err == nil {
			err = commit.export(ctx)
		}
		if err != nil {
			return "", err
		}
		then := filepath.Join(commit.files, inside)
		if _, err := os.Lstat(then); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return then, err
		} else if !isIgnored(top, filepath.Join(top, inside)) {
			return "", nil
		}
	}
	if !slices.Contains(b.Unversioned, name) {
		b.Unversioned = append(b.Unversioned, name)
	}
	return name, nil
}

// IsAboutOnly reports whether an absolute path is in a repository, and no other has been asked about in its place.
func (b *Base) IsAboutOnly(name string) bool {
	top, _ := locate(name)
	return top != "" && (len(b.Commits) == 0 ||
		slices.ContainsFunc(b.Commits, func(c Commit) bool { return c.top == top }))
}

func isIgnored(top, name string) bool {
	info, err := os.Stat(name)
	return err == nil && load.Ignored(top)(name, info.IsDir())
}

// Close removes the copies that Path has named.
func (b *Base) Close() {
	_ = os.RemoveAll(b.scratch) // it is among the temporary files
}

// commitOf returns one of Commits, which is good until the next call.
func (b *Base) commitOf(ctx context.Context, top string) (*Commit, error) {
	if i := slices.IndexFunc(b.Commits, func(c Commit) bool { return c.top == top }); i >= 0 {
		return &b.Commits[i], nil
	}
	r, err := open(top)
	defer func() { _ = r.Close() }()
	if err != nil {
		return nil, problem.New("the repository %s: %v", top, err)
	}
	found, description, err := r.find(ctx, b.Ref)
	if err != nil {
		return nil, problem.New("the repository %s: %v", top, err)
	}
	if b.scratch == "" {
		if b.scratch, err = os.MkdirTemp("", "idpbuilder-base-"); err != nil {
			return nil, err
		}
	}
	// The copy keeps the directory's name, after which a published directory is named.
	files := filepath.Join(b.scratch, strconv.Itoa(len(b.Commits)), filepath.Base(top))
	b.Commits = append(b.Commits,
		Commit{Hash: found.Hash.String(), Description: description, top: top, files: files, tree: found.TreeHash})
	return &b.Commits[len(b.Commits)-1], nil
}

func (c *Commit) export(ctx context.Context) error {
	if c.exported {
		return nil
	}
	r, err := open(c.top)
	defer func() { _ = r.Close() }()
	if err == nil {
		err = cmp.Or(os.RemoveAll(c.files), r.export(ctx, c.top, c.Hash, c.files)) // An earlier try may have failed.
	}
	if c.exported = err == nil; err != nil {
		return fmt.Errorf("reading %s of the repository %s: %w", c, c.top, err)
	}
	return nil
}

// export takes each submodule from the work tree's own clone of it. One that is not checked out stays empty,
// as it is in the working copy.
func (r repository) export(ctx context.Context, top, commit, dir string) error {
	submodules, err := fetch.Export(ctx, r, commit, dir)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return fmt.Errorf("%w: in a partial clone, `git diff --stat %s` fetches what is missing", err, commit)
	} else if err != nil {
		return err
	}
	for inside, commit := range submodules {
		below := filepath.Join(top, inside)
		if nearestTop(below) != below {
			continue
		}
		module, err := open(below)
		if err == nil {
			if _, err = module.named(commit); err != nil {
				err = fmt.Errorf("%w: run `git fetch` in it", err)
			} else {
				err = module.export(ctx, below, commit, filepath.Join(dir, inside))
			}
		}
		if _ = module.Close(); err != nil {
			return fmt.Errorf("submodule %s: %w", inside, err)
		}
	}
	return nil
}
