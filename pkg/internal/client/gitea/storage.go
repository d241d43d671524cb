package gitea

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/memory"
	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

//go:embed storage.sh
var storageScript string

// Exec runs a program beside Gitea, as its user. Its input may be nil.
type Exec func(ctx context.Context, in io.Reader, out io.Writer, command ...string) error

// ErrNoStorage means that Gitea's files cannot be reached. Publish needs none of them.
var ErrNoStorage = errors.New("cannot reach Gitea's files")

// stored is a repository as Gitea's files have it. The last three are empty if it lacks the branch.
type stored struct {
	finished                bool
	commit, tree, committer string
}

// PublishAll does for many repositories what is cheap to do at once. It finds those that hold their files already,
// and makes those that do not exist. It returns the commits of both, and leaves the others to Publish.
//
// A push costs Gitea three starts of its own program, for the hooks. So the new ones are copied to its disk in one
// archive, and Gitea then adopts them.
func (c *Client) PublishAll(
	ctx context.Context, exec Exec, branch string, wanted map[string]filetree.Tree,
) (map[string]string, error) {
	call := func(verb string, in io.Reader, out io.Writer) error {
		err := exec(ctx, in, out, "sh", "-c", storageScript, "storage.sh", strings.ToLower(c.User), branch, verb)
		if err != nil && ctx.Err() == nil {
			err = Refusal{fmt.Errorf("%w: %w", ErrNoStorage, err)}
		}
		return err
	}
	var listing strings.Builder
	if err := call("list", nil, &listing); err != nil {
		return nil, err
	}
	present, commits := parseListing(listing.String()), map[string]string{}
	archive := repositoryArchive{hooks: quickHooks(c.User)}
	var unfinished []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		local := &clone{store: memory.NewStorage(), branch: plumbing.NewBranchReferenceName(branch)}
		if _, _, err := local.commit(wanted[name]); err != nil {
			return nil, err
		}
		found, exists := present[strings.ToLower(name)]
		if !exists {
			if err := archive.add(strings.ToLower(name)+".git", local); err != nil {
				return nil, err
			}
			found = stored{commit: local.head.Hash.String(), tree: local.head.TreeHash.String(), committer: email}
		}
		if !found.finished {
			unfinished = append(unfinished, name)
		}
		if found.committer == email && found.tree == local.head.TreeHash.String() {
			commits[name] = found.commit
		}
	}
	if archive.count > 0 {
		if err := call("add", archive.finish(), io.Discard); err != nil {
			return nil, err
		}
	}
	return commits, c.adoptAll(ctx, unfinished, branch)
}

func parseListing(text string) map[string]stored {
	present := map[string]stored{}
	for line := range strings.Lines(text) {
		fields := append(strings.Fields(line), "", "", "", "", "")
		present[fields[0]] = stored{fields[1] == "finished", fields[2], fields[3], fields[4]}
	}
	return present
}

func (c *Client) adoptAll(ctx context.Context, names []string, branch string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // Its database takes one writer at a time.
	for _, name := range names {
		group.Go(func() error { return c.adopt(ctx, name, branch) })
	}
	return group.Wait()
}

// adopt has Gitea take in a repository that was copied to its disk. That makes it private, so it is finished by a
// second request. One with a description has been finished before, and made private on purpose.
func (c *Client) adopt(ctx context.Context, name, branch string) error {
	api := c.api(ctx)
	response, err := api.AdoptUnadoptedRepo(c.User, name)
	if status(response) == http.StatusNotFound { // It has been adopted.
		var repository *sdk.Repository
		if repository, response, err = api.GetRepo(c.User, name); err == nil && repository.Description != "" {
			return nil
		}
	}
	if err == nil {
		_, response, err = api.EditRepo(c.User, name, sdk.EditRepoOption{
			Private: new(false), Description: new(repositoryMark), DefaultBranch: &branch,
		})
	}
	return explain("making the repository "+name, response, err)
}
