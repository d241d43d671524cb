package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const defaultTimeout = 5 * time.Minute

// ErrNotCached is matched by the error of an offline Fetcher whose cache lacks what was asked for.
var ErrNotCached = errors.New("not in the cache")

// limits bounds one fetch, submodules included.
type limits struct{ download, bytes, files int64 }

func usualLimits() limits { return limits{download: 512 << 20, bytes: 1 << 30, files: 200_000} }

// Fetcher gets repositories through a cache on disk, which processes may share.
type Fetcher struct {
	// CacheDir is made when it is missing.
	CacheDir string
	// Offline forbids the network.
	Offline bool
}

// Fetch returns a directory, named after the commit, with the repository's files at g.Ref. The caller must
// not change it. g.Dir is inside it, but other symbolic links are as they were committed, and may point anywhere.
// A ref or a directory that does not exist is a problem.List.
func (f Fetcher) Fetch(ctx context.Context, g *Git) (root string, err error) {
	return f.fetch(ctx, g, usualLimits())
}

func (f Fetcher) fetch(parent context.Context, g *Git, most limits) (string, error) {
	timeout := cmp.Or(g.timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	root, err := f.checkout(ctx, g, most)
	var missing *noRefError
	switch {
	case err == nil:
		return root, checkDir(root, g)
	case parent.Err() != nil:
		err = parent.Err()
	case ctx.Err() != nil:
		err = fmt.Errorf("not done after %s (allow more with ?timeout=SECONDS): %w", timeout, ctx.Err())
	case errors.As(err, &missing):
		return "", problem.New("%s: %v", g, err)
	}
	return "", fmt.Errorf("cannot fetch %s: %w", g, err)
}

func (f Fetcher) checkout(ctx context.Context, g *Git, most limits) (string, error) {
	entry, err := openEntry(ctx, f.CacheDir, g)
	if err != nil {
		return "", err
	}
	defer entry.close()

	// A file URL needs no network, and a full commit never changes.
	offline := f.Offline && g.repo.scheme != "file"
	ref := g.tagPrefix + g.Ref
	known := entry.lookup(ref)
	if known != "" && (offline || plumbing.IsHash(g.Ref)) {
		return entry.use(ref, known)
	}
	if offline {
		return "", fmt.Errorf("%w: run once without --offline", ErrNotCached)
	}

	from, err := connect(ctx, g.repo)
	if err != nil {
		return "", err
	}
	defer from.close()
	want, err := resolve(from, from.refFor(g))
	if err != nil {
		return "", err
	}
	if want.tip.IsZero() && known != "" && strings.HasPrefix(known, want.commit) {
		want.commit = known
	}
	if entry.has(want.commit) {
		return entry.use(ref, want.commit)
	}

	scratch, err := entry.scratch()
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // The next fetch removes what is left.
	out := exporter{scratch: scratch, submodules: !g.noSubmodules, most: most}
	dir := filepath.Join(scratch, "files")
	commit, err := out.export(ctx, dir, g.repo, from, want)
	if err != nil {
		return "", err
	}
	if err := entry.add(dir, commit); err != nil {
		return "", err
	}
	return entry.use(ref, commit)
}

// checkDir makes sure that g.Dir exists, and that no symbolic link takes it out of the repository.
func checkDir(dir string, g *Git) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	_, err = root.Stat(filepath.FromSlash(cmp.Or(g.Dir, ".")))
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := fs.ReadDir(root.FS(), path.Dir(g.Dir))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return problem.New("%s: the repository has no %q%s", g, g.Dir, problem.Suggest(path.Base(g.Dir), names))
	} else if err != nil {
		return problem.New("%s: %q is not a place inside the repository: %v", g, g.Dir, errors.Unwrap(err))
	}
	return nil
}
