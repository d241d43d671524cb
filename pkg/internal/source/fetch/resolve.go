package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// target is what a ref names.
type target struct {
	// commit is in hexadecimal. It may be abbreviated when tip is zero.
	commit string
	// tip is the advertised object that leads straight to the commit, if there is one.
	tip plumbing.Hash
}

type noRefError struct{ ref, suggestion string }

func (e *noRefError) Error() string {
	return fmt.Sprintf("no such branch, tag or commit %q%s", e.ref, e.suggestion)
}

// refFor returns g's ref or, where that is a range of versions, the highest tag in it.
func (r *remote) refFor(g *Git) string {
	ref := g.tagPrefix + g.Ref
	wanted, err := semver.NewConstraint(g.Ref)
	if _, exact := semver.NewVersion(g.Ref); !g.ranges || err != nil || exact == nil {
		return ref
	}
	if _, isBranch := r.refs.References["refs/heads/"+ref]; isBranch {
		return ref
	}
	var best *semver.Version
	for _, name := range slices.Sorted(maps.Keys(r.refs.References)) {
		tag, isTag := strings.CutPrefix(name, "refs/tags/"+g.tagPrefix)
		version, err := semver.NewVersion(tag)
		if isTag && err == nil && wanted.Check(version) && (best == nil || version.GreaterThan(best)) {
			best, ref = version, name
		}
	}
	return ref
}

// resolve looks a ref up in Git's order, in which a tag comes before a branch.
func resolve(from *remote, ref string) (target, error) {
	refs := from.refs
	if ref = cmp.Or(ref, "HEAD"); ref == "HEAD" {
		if refs.Head == nil {
			return target{}, errors.New("the repository has no default branch: name one with ?ref=")
		}
		return target{refs.Head.String(), *refs.Head}, nil
	}
	at := func(name string) target {
		return target{cmp.Or(refs.Peeled[name], refs.References[name]).String(), refs.References[name]}
	}
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		if found := at(prefix + ref); !found.tip.IsZero() {
			return found, nil
		}
	}
	commit := strings.ToLower(ref)
	for name := range refs.References {
		if found := at(name); found.commit == commit {
			return found, nil
		}
	}
	if len(commit) >= 4 && len(commit) <= 40 && strings.Trim(commit, "0123456789abcdef") == "" {
		return target{commit: commit}, nil
	}
	return target{}, from.noRef(ref)
}

func (r *remote) noRef(ref string) error {
	var names []string
	for name := range r.refs.References {
		if isBranchOrTag(name) {
			names = append(names, plumbing.ReferenceName(name).Short())
		}
	}
	suggestion := problem.Suggest(ref, names)
	for _, link := range r.refs.Capabilities.Get(capability.SymRef) {
		if branch, ok := strings.CutPrefix(link, "HEAD:refs/heads/"); ok && suggestion == "" {
			suggestion = fmt.Sprintf(" (the default branch is %q)", branch)
		}
	}
	return &noRefError{ref, suggestion}
}

func isBranchOrTag(name string) bool {
	return plumbing.ReferenceName(name).IsBranch() || plumbing.ReferenceName(name).IsTag()
}

// wants returns what to ask the server for, and whether the history is needed to find the commit.
func (r *remote) wants(t target) (wants []plumbing.Hash, history bool) {
	if !t.tip.IsZero() {
		return []plumbing.Hash{t.tip}, false
	}
	if plumbing.IsHash(t.commit) && r.refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		return []plumbing.Hash{plumbing.NewHash(t.commit)}, false
	}
	for name, tip := range r.refs.References {
		if isBranchOrTag(name) {
			wants = append(wants, tip)
		}
	}
	return wants, true
}

// findCommit returns the one commit whose hash starts with prefix.
func (r *remote) findCommit(
	ctx context.Context, store storer.EncodedObjectStorer, prefix string,
) (*object.Commit, error) {
	hash := plumbing.NewHash(prefix)
	if !plumbing.IsHash(prefix) {
		hash = plumbing.ZeroHash
		commits, err := store.IterEncodedObjects(plumbing.CommitObject)
		if err != nil {
			return nil, err
		}
		err = commits.ForEach(func(commit plumbing.EncodedObject) error {
			if !strings.HasPrefix(commit.Hash().String(), prefix) {
				return ctx.Err()
			}
			if !hash.IsZero() && hash != commit.Hash() {
				return fmt.Errorf("several commits start with %s: give more digits", prefix)
			}
			hash = commit.Hash()
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	commit, err := object.GetCommit(store, hash)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, r.noRef(prefix)
	}
	return commit, err
}
