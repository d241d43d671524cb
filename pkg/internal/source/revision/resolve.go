package revision

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// find returns the commit that a ref names, and words for it. REF... is the merge base of REF and HEAD, as in
// git diff, and no ref at all is the merge base with the default branch.
func (r repository) find(ctx context.Context, ref string) (*object.Commit, string, error) {
	other, meet := strings.CutSuffix(strings.Replace(ref, "...HEAD", "...", 1), "...")
	if ref != "" && !meet {
		commit, err := r.commit(ref)
		return commit, ref, err
	}
	head, err := r.named("HEAD")
	if err != nil {
		return nil, "", errors.New("HEAD has no commit yet")
	}
	if other = cmp.Or(other, r.defaultBranch()); other == "" {
		return nil, "", fmt.Errorf("it has no origin/HEAD, main or master: name the revision to start from%s", r.ifShallow())
	}
	theirs, err := r.commit(other)
	if err != nil {
		return nil, "", err
	}
	base, err := r.mergeBase(ctx, head, theirs)
	if err == nil && base == nil {
		err = fmt.Errorf("HEAD and %s have no commit in common%s", other,
			cmp.Or(r.ifShallow(), ": name the revision to start from"))
	}
	return base, "the merge base with " + other, err
}

// defaultBranch prefers the remote's, since that is what Argo CD follows.
func (r repository) defaultBranch() string {
	if head, err := storer.ResolveReference(r, "refs/remotes/origin/HEAD"); err == nil {
		return head.Name().Short()
	}
	for _, name := range []plumbing.ReferenceName{
		"refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master",
	} {
		if _, err := r.Reference(name); err == nil {
			return name.Short()
		}
	}
	return ""
}

func (r repository) ifShallow() string {
	if ends, _ := r.Shallow(); len(ends) == 0 {
		return ""
	}
	return ". This clone is shallow: fetch the other branch and run `git fetch --unshallow`, " +
		"or give actions/checkout fetch-depth: 0"
}

// commit reads a name with any ~N and ^N after it. go-git's own parser passes over the forms that it lacks,
// and prefers an abbreviated hash to a branch, so it could give another commit than Git does.
func (r repository) commit(ref string) (*object.Commit, error) {
	parts := regexp.MustCompile(`^([^~^:{]+)((?:[~^]\d{0,9})*)$`).FindStringSubmatch(ref)
	if parts == nil || strings.Contains(ref, "..") {
		return nil, fmt.Errorf("cannot read the revision %q: give a branch, a tag or a commit, with any ~N or ^N", ref)
	}
	commit, err := r.named(parts[1])
	if err != nil {
		return nil, err
	}
	for _, step := range regexp.MustCompile(`[~^]\d*`).FindAllString(parts[2], -1) {
		count, _ := strconv.Atoi(cmp.Or(step[1:], "1"))
		parent := 0
		if step[0] == '^' {
			count, parent = min(count, 1), count-1
		}
		for range count {
			if commit, err = commit.Parent(parent); err != nil {
				return nil, fmt.Errorf("the history does not reach %s%s", ref, r.ifShallow())
			}
		}
	}
	return commit, nil
}

// named looks a name up in Git's order, and then among the branches of origin, which are all that CI has.
func (r repository) named(name string) (*object.Commit, error) {
	if name == "@" {
		name = "HEAD"
	}
	for _, rule := range []string{
		"%s", "refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD", "refs/remotes/origin/%s",
	} {
		ref, err := storer.ResolveReference(r, plumbing.ReferenceName(fmt.Sprintf(rule, name)))
		if err == nil && !ref.Hash().IsZero() { // any other file in .git reads as zero
			return r.peel(ref.Hash())
		}
	}
	var found *object.Commit
	for _, hash := range r.startingWith(strings.ToLower(name)) {
		if commit, err := r.peel(hash); err == nil && found != nil && found.Hash != commit.Hash {
			return nil, fmt.Errorf("several commits start with %s: give more digits", name)
		} else if err == nil {
			found = commit
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no such branch, tag or commit %q%s%s", name, problem.Suggest(name, r.names()), r.ifShallow())
	}
	return found, nil
}

func (r repository) startingWith(digits string) (found []plumbing.Hash) {
	if plumbing.IsHash(digits) {
		return []plumbing.Hash{plumbing.NewHash(digits)}
	}
	prefix, err := hex.DecodeString(digits[:len(digits)&^1])
	if err != nil || len(prefix) < 2 {
		return nil
	}
	hashes, _ := r.HashesWithPrefix(prefix) // a repository that cannot be listed has no such commit
	for _, hash := range hashes {
		if strings.HasPrefix(hash.String(), digits) {
			found = append(found, hash)
		}
	}
	return found
}

func (r repository) peel(hash plumbing.Hash) (*object.Commit, error) {
	for tag, err := object.GetTag(r, hash); err == nil; tag, err = object.GetTag(r, hash) {
		hash = tag.Target
	}
	commit, err := object.GetCommit(r, hash)
	if err != nil {
		return nil, fmt.Errorf("reading the commit %s: %w", hash, err)
	}
	return commit, nil
}

func (r repository) names() (names []string) {
	if all, err := r.IterReferences(); err == nil { // only a hint is lost
		_ = all.ForEach(func(ref *plumbing.Reference) error {
			names = append(names, ref.Name().Short())
			return nil
		})
	}
	return names
}
