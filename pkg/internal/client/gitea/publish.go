package gitea

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// Publish makes a branch of a public repository hold exactly the files, and returns its commit.
// It adds a commit only if they differ from what is there.
func (c *Client) Publish(ctx context.Context, name, branch string, files filetree.Tree) (string, error) {
	// What this client last published spares it a fetch. If the branch has moved since, the push is refused.
	kept, _ := c.clones.LoadAndDelete(name + " " + branch)
	if local, ok := kept.(*clone); ok {
		if commit, _, err := local.commit(files); err == nil && local.push(ctx) == nil {
			c.clones.Store(name+" "+branch, local)
			return commit.String(), nil
		}
	}
	local := &clone{store: memory.NewStorage(), head: plumbing.NewBranchReferenceName(branch), auth: &http.BasicAuth{Username: c.User, Password: c.Token}}
	local.remote = git.NewRemote(local.store, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{c.URL + "/" + c.User + "/" + name + ".git"}})
	switch err := local.fetch(ctx); {
	case errors.Is(err, transport.ErrRepositoryNotFound):
		if err := c.create(ctx, name, branch); err != nil {
			return "", fmt.Errorf("making the repository %s: %w", name, err)
		}
	case err != nil && !errors.Is(err, transport.ErrEmptyRemoteRepository) && !errors.Is(err, git.NoMatchingRefSpecError{}):
		return "", fmt.Errorf("fetching the repository %s: %w", name, err)
	}
	commit, changed, err := local.commit(files)
	if err == nil && changed {
		err = local.push(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("pushing to the repository %s: %w", name, err)
	}
	c.clones.Store(name+" "+branch, local)
	return commit.String(), nil
}

// clone is the end of one branch, in memory.
type clone struct {
	store  *memory.Storage
	remote *git.Remote
	head   plumbing.ReferenceName
	auth   transport.AuthMethod
}

func (c *clone) specs() []config.RefSpec {
	return []config.RefSpec{config.RefSpec(c.head + ":" + c.head)}
}

func (c *clone) fetch(ctx context.Context) error {
	return c.remote.FetchContext(ctx, &git.FetchOptions{RefSpecs: c.specs(), Depth: 1, Tags: git.NoTags, Auth: c.auth})
}

func (c *clone) push(ctx context.Context) error {
	if err := c.remote.PushContext(ctx, &git.PushOptions{RefSpecs: c.specs(), Auth: c.auth}); !errors.Is(err, git.NoErrAlreadyUpToDate) {
		return err
	}
	return nil
}

// commit returns the branch's commit, which is a new one unless it already held the files.
func (c *clone) commit(files filetree.Tree) (hash plumbing.Hash, changed bool, err error) {
	commit := &object.Commit{Message: "Publish from idpbuilder\n", Author: object.Signature{Name: "idpbuilder", Email: "idpbuilder@localhost", When: time.Now()}}
	commit.Committer = commit.Author
	if commit.TreeHash, err = writeTree(c.store, files); err != nil {
		return hash, false, err
	}
	switch parent, err := commitAt(c.store, c.head); {
	case errors.Is(err, plumbing.ErrReferenceNotFound):
	case err != nil:
		return hash, false, err
	case parent.TreeHash == commit.TreeHash:
		return parent.Hash, false, nil
	default:
		commit.ParentHashes = []plumbing.Hash{parent.Hash}
	}
	if hash, err = writeObject(c.store, commit.Encode); err != nil {
		return hash, false, err
	}
	return hash, true, c.store.SetReference(plumbing.NewHashReference(c.head, hash))
}

func commitAt(store *memory.Storage, name plumbing.ReferenceName) (*object.Commit, error) {
	reference, err := store.Reference(name)
	if err != nil {
		return nil, err
	}
	return object.GetCommit(store, reference.Hash())
}

func writeObject(store *memory.Storage, encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	encoded := store.NewEncodedObject()
	if err := encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return store.SetEncodedObject(encoded)
}

func writeTree(store *memory.Storage, files filetree.Tree) (plumbing.Hash, error) {
	var tree object.Tree
	directories := map[string]filetree.Tree{}
	for name, file := range files {
		if directory, rest, nested := strings.Cut(name, "/"); nested {
			if directories[directory] == nil {
				directories[directory] = filetree.Tree{}
			}
			directories[directory][rest] = file
			continue
		}
		mode, data := filemode.Regular, file.Data
		if file.Link != "" {
			mode, data = filemode.Symlink, []byte(file.Link)
		} else if file.Executable {
			mode = filemode.Executable
		}
		blob := &plumbing.MemoryObject{}
		blob.SetType(plumbing.BlobObject)
		_, _ = blob.Write(data) // a write to memory
		hash, err := store.SetEncodedObject(blob)
		if err != nil {
			return hash, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: mode, Hash: hash})
	}
	for name, files := range directories {
		hash, err := writeTree(store, files)
		if err != nil {
			return hash, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return writeObject(store, tree.Encode)
}
