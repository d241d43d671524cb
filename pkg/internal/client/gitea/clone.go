package gitea

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// clone is the end of one branch, in memory.
type clone struct {
	store  *memory.Storage
	remote *git.Remote
	auth   transport.AuthMethod
	branch plumbing.ReferenceName
	// head is nil while the branch has no commit.
	head *object.Commit
}

// fetch returns a branch's last commits. With an error, it returns an empty clone.
func (c *Client) fetch(ctx context.Context, name, branch string, depth int) (*clone, error) {
	store, url := memory.NewStorage(), c.URL+"/"+c.User+"/"+name+".git"
	local := &clone{
		store:  store,
		remote: git.NewRemote(store, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{url}}),
		auth:   &http.BasicAuth{Username: c.User, Password: c.Token},
		branch: plumbing.NewBranchReferenceName(branch),
	}
	options := &git.FetchOptions{RefSpecs: local.refSpecs(), Depth: depth, Tags: git.NoTags, Auth: local.auth}
	if err := local.remote.FetchContext(ctx, options); err != nil {
		return local, err
	}
	reference, err := store.Reference(local.branch)
	if err == nil {
		local.head, err = object.GetCommit(store, reference.Hash())
	}
	return local, err
}

func (c *clone) refSpecs() []config.RefSpec {
	return []config.RefSpec{config.RefSpec(c.branch + ":" + c.branch)}
}

// push sends some refs, with Git's push options.
func (c *clone) push(ctx context.Context, specs []config.RefSpec, options map[string]string) error {
	var said strings.Builder
	err := c.remote.PushContext(ctx, &git.PushOptions{RefSpecs: specs, Auth: c.auth, Progress: &said, Options: options})
	switch {
	case err == nil, errors.Is(err, git.NoErrAlreadyUpToDate):
		return nil
	case errors.Is(err, transport.ErrAuthorizationFailed): // the repository is archived, or a mirror
		return Refusal{err}
	// Gitea's hook guards protected branches. It also declines when it cannot reach its own server, which passes.
	case strings.Contains(err.Error(), "hook declined") && !strings.Contains(said.String(), "Internal Server"):
		return Refusal{fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(said.String()), " "))}
	}
	return err
}

// commit puts the files on the branch. On top of someone else's commit it adds one even if no file differs,
// so that the next edit is not taken for an undoing of theirs.
func (c *clone) commit(files filetree.Tree) (result Publication, changed bool, err error) {
	tree, err := writeTree(c.store, files)
	if err != nil {
		return result, false, err
	}
	signature := object.Signature{Name: "idpbuilder", Email: email, When: time.Now()}
	commit := object.Commit{Message: "Publish from idpbuilder\n", Author: signature, Committer: signature, TreeHash: tree}
	if c.head != nil {
		if ours(c.head) && c.head.TreeHash == tree {
			return Publication{Commit: c.head.Hash.String()}, false, nil
		}
		commit.ParentHashes = []plumbing.Hash{c.head.Hash}
		if result.Undone, err = c.undoneBy(tree); err != nil {
			return result, false, err
		}
	}
	for _, undone := range result.Undone {
		commit.Message += fmt.Sprintf("\nThis undoes %s.\n", undone)
	}
	hash, err := writeObject(c.store, commit.Encode)
	if err == nil {
		c.head, err = object.GetCommit(c.store, hash)
	}
	if err != nil {
		return result, false, err
	}
	result.Commit = hash.String()
	return result, true, c.store.SetReference(plumbing.NewHashReference(c.branch, hash))
}

// trim drops all but the head and its trees, which tell the next push what Gitea has. So dev does not grow with each
// save. A tree that is dropped by mistake would only make that push send more.
func (c *clone) trim() *clone {
	keep := map[plumbing.Hash]bool{c.head.Hash: true}
	var keepTree func(plumbing.Hash)
	keepTree = func(hash plumbing.Hash) {
		if tree, err := object.GetTree(c.store, hash); err == nil {
			keep[hash] = true
			for _, entry := range tree.Entries {
				keepTree(entry.Hash)
			}
		}
	}
	keepTree(c.head.TreeHash)
	type objects = map[plumbing.Hash]plumbing.EncodedObject
	for _, index := range []objects{c.store.Objects, c.store.Commits, c.store.Trees, c.store.Blobs} {
		maps.DeleteFunc(index, func(hash plumbing.Hash, _ plumbing.EncodedObject) bool { return !keep[hash] })
	}
	return c
}
