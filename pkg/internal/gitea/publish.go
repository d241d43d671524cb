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

	"github.com/idpbuilder/idpbuilder/pkg/internal/filetree"
)

// Publish makes a branch of a public repository hold exactly the files, and returns its commit.
// It adds a commit only if they differ from what is there.
func (c *Client) Publish(ctx context.Context, name, branch string, files filetree.Tree) (string, error) {
	store := memory.NewStorage()
	remote := git.NewRemote(store, &config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{c.URL + "/" + c.User + "/" + name + ".git"}})
	auth := &http.BasicAuth{Username: c.User, Password: c.Token}
	head := plumbing.NewBranchReferenceName(branch)
	specs := []config.RefSpec{config.RefSpec(head + ":" + head)}

	commit := &object.Commit{Message: "Publish from idpbuilder\n", Author: object.Signature{Name: "idpbuilder", Email: "idpbuilder@localhost", When: time.Now()}}
	commit.Committer = commit.Author
	var previous plumbing.Hash
	switch err := remote.FetchContext(ctx, &git.FetchOptions{RefSpecs: specs, Depth: 1, Tags: git.NoTags, Auth: auth}); {
	case errors.Is(err, transport.ErrRepositoryNotFound):
		if err := c.create(ctx, name, branch); err != nil {
			return "", fmt.Errorf("making the repository %s: %w", name, err)
		}
	case errors.Is(err, transport.ErrEmptyRemoteRepository) || errors.Is(err, git.NoMatchingRefSpecError{}):
	case err != nil:
		return "", fmt.Errorf("fetching the repository %s: %w", name, err)
	default:
		parent, err := commitAt(store, head)
		if err != nil {
			return "", fmt.Errorf("reading the repository %s: %w", name, err)
		}
		commit.ParentHashes, previous = []plumbing.Hash{parent.Hash}, parent.TreeHash
	}

	var err error
	if commit.TreeHash, err = writeTree(store, files); err != nil {
		return "", err
	} else if commit.TreeHash == previous {
		return commit.ParentHashes[0].String(), nil
	}
	hash, err := writeObject(store, commit.Encode)
	if err == nil {
		err = store.SetReference(plumbing.NewHashReference(head, hash))
	}
	if err == nil {
		err = remote.PushContext(ctx, &git.PushOptions{RefSpecs: specs, Auth: auth})
	}
	if err != nil {
		return "", fmt.Errorf("pushing to the repository %s: %w", name, err)
	}
	return hash.String(), nil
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
