package gitea

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// Alias gives the branch that Publish has just pushed more names, and publishes other files under tags.
// Both replace whatever had those names.
func (c *Client) Alias(ctx context.Context, name, branch string, names []string, tags map[string]filetree.Tree) error {
	if len(names)+len(tags) == 0 {
		return nil
	}
	key := name + " " + branch
	kept, _ := c.clones.LoadAndDelete(key)
	local, published := kept.(*clone)
	if !published {
		return fmt.Errorf("the repository %s has not been published", name)
	}
	var specs []config.RefSpec
	for _, alias := range names {
		specs = append(specs, config.RefSpec("+"+local.branch+":"+plumbing.NewBranchReferenceName(alias)))
	}
	for tag, files := range tags {
		ref := plumbing.NewTagReferenceName(tag)
		if err := local.tag(ref, files); err != nil {
			return err
		}
		defer func() { _ = local.store.RemoveReference(ref) }() // Its commit is not kept.
		specs = append(specs, config.RefSpec("+"+ref+":"+ref))
	}
	if err := local.push(ctx, specs, nil); err != nil {
		return fmt.Errorf("pushing branches and tags to the repository %s: %w", name, err)
	}
	c.clones.Store(key, local.trim())
	return nil
}

// tag makes a commit with no parent and a fixed date, so that the same files give the same commit in every run.
func (c *clone) tag(ref plumbing.ReferenceName, files filetree.Tree) error {
	tree, err := writeTree(c.store, files)
	if err != nil {
		return err
	}
	signature := object.Signature{Name: "idpbuilder", Email: email, When: time.Unix(1, 0).UTC()}
	message := "Publish " + ref.Short() + " from idpbuilder\n"
	commit := object.Commit{Message: message, Author: signature, Committer: signature, TreeHash: tree}
	hash, err := writeObject(c.store, commit.Encode)
	if err != nil {
		return err
	}
	return c.store.SetReference(plumbing.NewHashReference(ref, hash))
}

// ReadFile returns a file as a commit has it, or nothing if the repository has no such commit or file.
func (c *Client) ReadFile(ctx context.Context, name, commit, file string) ([]byte, error) {
	data, response, err := c.api(ctx).GetFile(c.User, name, commit, file)
	if status(response) == http.StatusNotFound {
		return nil, nil
	}
	return data, explain("reading "+file+" of the repository "+name, response, err)
}
