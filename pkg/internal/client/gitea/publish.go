package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

const (
	// repositoryMark is the description of the repositories that we made.
	repositoryMark = "Published by idpbuilder, which overwrites changes made here"
	// historyDepth bounds the search for other people's commits.
	historyDepth = 50
)

// Publication is the result of Publish.
type Publication struct {
	// Commit is the branch's head.
	Commit string
	// Undone are other people's commits whose changes this one reverts, newest first. They stay in the history.
	Undone []Commit
}

// Publish makes a branch of a public repository hold exactly the files. It never rewrites history,
// and adds no commit when the last one is ours and holds them already.
func (c *Client) Publish(ctx context.Context, name, branch string, files filetree.Tree) (Publication, error) {
	key := name + " " + branch
	// What this client last published spares it a fetch. If the branch has moved since, the push is refused.
	kept, _ := c.clones.LoadAndDelete(key)
	if local, ok := kept.(*clone); ok {
		if result, changed, err := local.commit(files); err == nil && c.push(ctx, name, local, changed) == nil {
			c.clones.Store(key, local.trim())
			return result, nil
		}
	}
	local, err := c.open(ctx, name, branch)
	if err != nil {
		return Publication{}, err
	}
	result, changed, err := local.commit(files)
	if err == nil && changed {
		err = c.push(ctx, name, local, changed)
	}
	if err != nil {
		return Publication{}, fmt.Errorf("pushing to the repository %s: %w", name, err)
	}
	c.clones.Store(key, local.trim())
	return result, nil
}

// push sends a clone's branch. If that has not changed, it only confirms that Gitea's is at the same commit.
func (c *Client) push(ctx context.Context, name string, local *clone, changed bool) error {
	options := map[string]string{}
	if changed {
		// Whatever is in the way, Gitea's own hook will say.
		rules, _, err := c.api(ctx).ListBranchProtections(c.User, name, sdk.ListBranchProtectionsOptions{})
		if err == nil && len(rules) == 0 {
			options[quickPush] = "1"
		}
	}
	return local.push(ctx, local.refSpecs(), options)
}

// open fetches as much of a branch as a commit needs, and makes the repository if there is none.
func (c *Client) open(ctx context.Context, name, branch string) (*clone, error) {
	local, err := c.fetch(ctx, name, branch, 1)
	if err == nil && !ours(local.head) {
		local, err = c.fetch(ctx, name, branch, historyDepth)
	}
	switch {
	case errors.Is(err, transport.ErrRepositoryNotFound):
		_, response, err := c.api(ctx).CreateRepo(sdk.CreateRepoOption{
			Name: name, DefaultBranch: branch, Description: repositoryMark,
		})
		if status(response) == http.StatusConflict { // an earlier attempt got this far
			return local, nil
		}
		return local, explain("making the repository "+name, response, err)
	case errors.Is(err, transport.ErrEmptyRemoteRepository), errors.Is(err, git.NoMatchingRefSpecError{}):
	case err != nil:
		return nil, fmt.Errorf("fetching the repository %s: %w", name, err)
	case local.hasOurCommit():
		return local, nil
	}
	repository, response, err := c.api(ctx).GetRepo(c.User, name)
	if err == nil && repository.Description != repositoryMark {
		return nil, taken("a repository", c.User+"/"+name)
	}
	return local, explain("reading the repository "+name, response, err)
}

// Delete deletes a repository, if it exists and we made it.
func (c *Client) Delete(ctx context.Context, name string) error {
	api := c.api(ctx)
	repository, response, err := api.GetRepo(c.User, name)
	if err == nil && repository.Description == repositoryMark {
		response, err = api.DeleteRepo(c.User, name)
	}
	if status(response) == http.StatusNotFound {
		return nil
	}
	return explain("deleting the repository "+name, response, err)
}
