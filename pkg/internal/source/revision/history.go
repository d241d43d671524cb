package revision

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// CommitTagPrefix starts the tag that stands for a pinned commit in a published copy, whose commits are others.
const CommitTagPrefix = "commit-"

// Remotes returns the top of the work tree that holds a directory, if one does, and the URLs of its remotes.
func Remotes(dir string) (top string, urls []string, _ error) {
	if top = nearestTop(dir); top == "" {
		return "", nil, nil
	}
	r, _ := open(top) // The configuration can be read where the history cannot.
	defer func() { _ = r.Close() }()
	config, err := r.Config()
	if err != nil {
		return "", nil, fmt.Errorf("reading Git's configuration: %w", err)
	}
	for _, remote := range config.Remotes {
		urls = append(urls, remote.URLs...) // with insteadOf applied
	}
	for _, remote := range config.Raw.Section("remote").Subsections {
		urls = slices.Concat(urls, remote.OptionAll("url"), remote.OptionAll("pushurl"))
	}
	return top, urls, nil
}

// Pin is a tag or a commit of a repository.
type Pin struct {
	// Tag is its name in a published copy.
	Tag   string
	Files filetree.Tree
}

// History reads the revisions that Applications pin, each once. Its zero value is ready, and safe for concurrent use.
type History struct {
	mutex sync.Mutex
	pins  map[[2]string]func() (*Pin, error)
}

// Pin returns what a targetRevision names in the repository at top. It is nil for a branch, even one that does not
// exist, since any branch means the working copy.
func (h *History) Pin(ctx context.Context, top, revision string) (*Pin, error) {
	if revision == "" || revision == "HEAD" || strings.HasPrefix(revision, "refs/heads/") {
		return nil, nil
	}
	h.mutex.Lock()
	key := [2]string{top, revision}
	if h.pins == nil {
		h.pins = map[[2]string]func() (*Pin, error){}
	}
	if h.pins[key] == nil {
		h.pins[key] = sync.OnceValues(func() (*Pin, error) { return pin(ctx, top, revision) })
	}
	read := h.pins[key]
	h.mutex.Unlock()
	return read()
}

func pin(ctx context.Context, top, revision string) (*Pin, error) {
	r, unreadable := open(top)
	defer func() { _ = r.Close() }()
	if unreadable != nil && mustPin(revision) {
		return nil, fmt.Errorf("%s: %w", revision, unreadable)
	}
	name, tag := r.pinned(revision)
	if name == "" && mustPin(revision) {
		return nil, fmt.Errorf("the working copy's history has no tag or commit %s: run `git fetch --tags`%s",
			revision, r.ifShallow())
	} else if name == "" {
		return nil, nil
	}
	commit, err := r.named(name)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "idpbuilder-revision-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	dir := filepath.Join(scratch, "files")
	if err := r.export(ctx, top, commit.Hash.String(), dir); err != nil {
		return nil, fmt.Errorf("reading the revision %s: %w", revision, err)
	}
	files, err := load.ReadCommit(dir)
	return &Pin{Tag: tag, Files: files}, err
}

func isCommit(name string) bool {
	return len(name) >= 7 && len(name) <= 40 && strings.Trim(name, "0123456789abcdefABCDEF") == ""
}

// mustPin reports whether a revision that is not known would be wrongly taken for a branch.
func mustPin(revision string) bool {
	_, notVersion := semver.StrictNewVersion(strings.TrimPrefix(revision, "v"))
	return notVersion == nil || isCommit(revision) || strings.HasPrefix(revision, "refs/tags/") ||
		strings.ContainsAny(revision, "*^~<>")
}

// pinned returns the ref or hash that a revision pins and its tag in a published copy, or else nothing.
func (r repository) pinned(revision string) (name, tag string) {
	has := func(ref string) bool {
		_, err := r.Reference(plumbing.ReferenceName(ref))
		return err == nil
	}
	tag, hash := strings.TrimPrefix(revision, "refs/tags/"), strings.TrimPrefix(revision, CommitTagPrefix)
	switch {
	case has("refs/tags/" + tag):
		return "refs/tags/" + tag, tag
	case isCommit(hash) && len(r.startingWith(strings.ToLower(hash))) > 0:
		if _, err := r.named(hash); err == nil {
			return hash, CommitTagPrefix + hash
		}
	}
	if tag = r.newestIn(revision); tag != "" {
		return "refs/tags/" + tag, tag
	}
	return "", ""
}

// newestIn returns the highest tag in a range of versions. As in Argo CD, one version is not a range.
func (r repository) newestIn(versions string) (tag string) {
	wanted, err := semver.NewConstraint(versions)
	if _, notExact := semver.NewVersion(versions); err != nil || notExact == nil {
		return ""
	}
	all, err := r.IterReferences()
	if err != nil {
		return ""
	}
	var newest *semver.Version
	_ = all.ForEach(func(ref *plumbing.Reference) error { // only this function could fail it
		version, err := semver.NewVersion(ref.Name().Short())
		if ref.Name().IsTag() && err == nil && wanted.Check(version) && (newest == nil || version.GreaterThan(newest)) {
			newest, tag = version, ref.Name().Short()
		}
		return nil
	})
	return tag
}
