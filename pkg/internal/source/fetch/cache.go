package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"
)

const (
	// keepUnused is how long a ref is remembered after its last use.
	keepUnused = 30 * 24 * time.Hour
	// keepReplaced is how long a checkout that no ref names is kept after its last use,
	// for a process that may still be reading it.
	keepReplaced = 15 * time.Minute
	lockInterval = 20 * time.Millisecond
)

// entry is one repository's directory in the cache, locked. It holds
//
//	COMMIT/    a checkout, which gets this name only when it is whole
//	ref-HASH   the commit that a ref last named
//	tmp-*      work in progress, or what a killed process left
//
// The time of a file or directory is that of its last use.
type entry struct {
	dir  string
	lock *flock.Flock
}

func digest(parts ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

func openEntry(ctx context.Context, cacheDir string, g *Git) (entry, error) {
	if cacheDir == "" {
		return entry{}, errors.New("there is no cache directory")
	}
	dir, err := filepath.Abs(filepath.Join(cacheDir, gitDir, digest(g.repo.authority(), g.repo.name(), g.noSubmodules)))
	if err != nil {
		return entry{}, err
	}
	// Private repositories are kept here too.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return entry{}, fmt.Errorf("making the cache: %w", err)
	}
	e := entryAt(dir)
	if _, err := e.lock.TryLockContext(ctx, lockInterval); err != nil {
		return entry{}, fmt.Errorf("locking the cache: %w", err)
	}
	label := strings.TrimPrefix(g.repo.authority()+"/"+g.repo.name(), "/")
	_ = os.WriteFile(dir+LabelSuffix, []byte(label), 0o600) // only for List
	return e, nil
}

func entryAt(dir string) entry { return entry{dir, flock.New(filepath.Join(dir, lockFile))} }

func (e entry) close() { _ = e.lock.Close() }

func (e entry) refFile(ref string) string {
	return filepath.Join(e.dir, "ref-"+digest(cmp.Or(ref, "HEAD")))
}

func (e entry) has(commit string) bool {
	if !plumbing.IsHash(commit) {
		return false
	}
	_, err := os.Stat(filepath.Join(e.dir, commit))
	return err == nil
}

// lookup returns the commit that ref last named, if its checkout is here.
func (e entry) lookup(ref string) string {
	if commit := strings.ToLower(ref); e.has(commit) {
		return commit
	}
	if commit, _ := os.ReadFile(e.refFile(ref)); e.has(string(commit)) {
		return string(commit)
	}
	return ""
}

func (e entry) scratch() (string, error) { return os.MkdirTemp(e.dir, "tmp-") }

// add makes dir the checkout of a commit, and tidies the other repositories that nobody is using.
func (e entry) add(dir, commit string) error {
	siblings, _ := os.ReadDir(filepath.Dir(e.dir))
	for _, sibling := range siblings {
		other := entryAt(filepath.Join(filepath.Dir(e.dir), sibling.Name()))
		if other.dir == e.dir || !sibling.IsDir() {
			continue
		}
		if locked, _ := other.lock.TryLock(); locked {
			other.prune()
		}
		other.close()
	}
	if e.has(commit) {
		return nil
	}
	return os.Rename(dir, filepath.Join(e.dir, commit))
}

// use records that ref names commit, and returns the checkout.
func (e entry) use(ref, commit string) (string, error) {
	dir, temporary := filepath.Join(e.dir, commit), filepath.Join(e.dir, "tmp-ref")
	err := cmp.Or(
		os.Chtimes(dir, time.Now(), time.Now()),
		os.WriteFile(temporary, []byte(commit), 0o600),
	)
	if err == nil {
		err = os.Rename(temporary, e.refFile(ref))
	}
	if err != nil {
		return "", fmt.Errorf("writing to the cache: %w", err)
	}
	e.prune()
	return dir, nil
}

// prune removes what is no longer needed. What it cannot remove is tried again next time.
func (e entry) prune() {
	files, _ := os.ReadDir(e.dir)
	named := map[string]bool{}
	var old []string
	for _, file := range files {
		name := filepath.Join(e.dir, file.Name())
		info, err := file.Info()
		if err != nil {
			continue
		}
		isRef, age := strings.HasPrefix(file.Name(), "ref-"), time.Since(info.ModTime())
		switch {
		case strings.HasPrefix(file.Name(), "tmp-"), isRef && age > keepUnused:
			_ = os.RemoveAll(name)
		case isRef:
			commit, _ := os.ReadFile(name)
			named[string(commit)] = true
		case plumbing.IsHash(file.Name()) && age > keepReplaced:
			old = append(old, file.Name())
		}
	}
	for _, commit := range old {
		// It loses its name first, so that half of a checkout is never taken for a whole one.
		trash := filepath.Join(e.dir, "tmp-"+commit)
		if !named[commit] && os.Rename(filepath.Join(e.dir, commit), trash) == nil {
			_ = os.RemoveAll(trash)
		}
	}
}
