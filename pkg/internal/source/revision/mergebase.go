package revision

import (
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// reach says what a commit is known to be an ancestor of.
type reach int

const (
	ofOurs reach = 1 << iota
	ofTheirs
	// ofCommon marks the ancestors of a common commit, none of which is the nearest.
	ofCommon
)

// mergeBase returns the nearest common ancestor of two commits, or nil. It goes back no further than it must,
// where go-git's reads the whole history and fails at the end of a shallow one.
func (r repository) mergeBase(ctx context.Context, ours, theirs *object.Commit) (*object.Commit, error) {
	marks := map[plumbing.Hash]reach{}
	var queue, common []*object.Commit // the queue has the newest last
	mark := func(commit *object.Commit, with reach) {
		marks[commit.Hash] |= with
		at, _ := slices.BinarySearchFunc(queue, commit, func(a, b *object.Commit) int {
			return a.Committer.When.Compare(b.Committer.When)
		})
		queue = slices.Insert(queue, at, commit)
	}
	mark(ours, ofOurs)
	mark(theirs, ofTheirs)
	mayBeNearest := func(commit *object.Commit) bool { return marks[commit.Hash]&ofCommon == 0 }
	// Dates can be wrong, so of two candidates one may yet turn out to be an ancestor of the other.
	for len(queue) > 0 && (len(common) > 1 || slices.ContainsFunc(queue, mayBeNearest)) && ctx.Err() == nil {
		commit := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		with := marks[commit.Hash]
		if with == ofOurs|ofTheirs {
			with |= ofCommon
			if !slices.ContainsFunc(common, func(c *object.Commit) bool { return c.Hash == commit.Hash }) {
				common = append(common, commit)
			}
		}
		for _, hash := range commit.ParentHashes {
			if marks[hash]&with == with {
				continue
			}
			if parent, err := object.GetCommit(r, hash); err == nil {
				mark(parent, with)
			} else if !errors.Is(err, plumbing.ErrObjectNotFound) || r.ifShallow() == "" {
				return nil, err
			}
		}
		common = slices.DeleteFunc(common, func(c *object.Commit) bool { return !mayBeNearest(c) })
	}
	if len(common) == 0 || ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return common[0], nil
}
