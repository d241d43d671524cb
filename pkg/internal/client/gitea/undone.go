package gitea

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// email is the committer's address in our commits.
const email = "idpbuilder@localhost"

// Commit is a commit that someone else pushed.
type Commit struct{ Hash, Author, Subject string }

// String quotes the subject and escapes the name, since anyone with an account may have written them.
func (c Commit) String() string {
	return fmt.Sprintf("%.10s %q by %s", c.Hash, c.Subject, strings.Trim(fmt.Sprintf("%q", c.Author), `"`))
}

// ours goes by the committer, because whoever amends a commit of ours leaves us as its author.
func ours(commit *object.Commit) bool { return commit.Committer.Email == email }

func (c *clone) hasOurCommit() bool {
	for hash := range c.store.Commits {
		if commit, err := object.GetCommit(c.store, hash); err == nil && ours(commit) {
			return true
		}
	}
	return false
}

// undoneBy returns the commits since our last one that touched a file which tree has otherwise than the head.
func (c *clone) undoneBy(tree plumbing.Hash) ([]Commit, error) {
	if ours(c.head) {
		return nil, nil
	}
	replaced, err := c.changedPaths(c.head.TreeHash, tree)
	if err != nil {
		return nil, err
	}
	var undone []Commit
	seen := map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{c.head.Hash}; len(queue) > 0; queue = queue[1:] {
		commit, err := object.GetCommit(c.store, queue[0])
		if err != nil || seen[commit.Hash] || ours(commit) { // the error is the end of what was fetched
			continue
		}
		seen[commit.Hash], queue = true, append(queue, commit.ParentHashes...)
		touched := replaced // all of them, where there is no parent to compare with
		if parent, err := commit.Parent(0); err == nil {
			if touched, err = c.changedPaths(parent.TreeHash, commit.TreeHash); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(touched, func(path string) bool { return slices.Contains(replaced, path) }) {
			author := commit.Author
			if author.Email == email {
				author = commit.Committer
			}
			subject, _, _ := strings.Cut(commit.Message, "\n")
			undone = append(undone, Commit{commit.Hash.String(), author.Name, subject})
		}
	}
	return undone, nil
}

func (c *clone) changedPaths(from, to plumbing.Hash) ([]string, error) {
	before, err := object.GetTree(c.store, from)
	if err != nil {
		return nil, err
	}
	after, err := object.GetTree(c.store, to)
	if err != nil {
		return nil, err
	}
	changes, err := object.DiffTree(before, after)
	var paths []string
	for _, change := range changes {
		paths = append(paths, cmp.Or(change.To.Name, change.From.Name))
	}
	return paths, err
}
