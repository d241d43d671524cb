package apply

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// manyDirectories is the number from which one look at Gitea's files costs less than a request for each.
const manyDirectories = 3

// Directories are the repositories that one look at Gitea's files tells of. Its zero value has none.
type Directories struct {
	wanted map[string]filetree.Tree
	look   func() (commits map[string]string, _ error)
}

// commit returns that of a repository which is known to hold its files, or nothing.
func (d Directories) commit(name string) (string, error) {
	if _, covered := d.wanted[name]; !covered {
		return "", nil
	}
	commits, err := d.look()
	return commits[name], err
}

// PublishDirectories publishes, in one go, the directories that are new, and finds those that have not changed.
// One that has changed is pushed in its Application's turn. If it was saved under dev, it does not wait for the look.
func PublishDirectories(
	ctx context.Context, env *environment.Environment, reporter progress.Reporter, p *plan.Plan, before record.Record,
) (d Directories, err error) {
	recorded := map[string]bool{}
	for _, pkg := range before.Packages {
		for _, name := range pkg.Repositories {
			recorded[name] = true
		}
	}
	wanted, digests := map[string]filetree.Tree{}, map[string][sha256.Size]byte{}
	someAreNew := false
	for _, pkg := range p.Packages {
		if pkg.IsRepo() {
			continue
		}
		for _, repository := range pkg.Published() {
			digests[repository.Name] = repository.Files.Digest()
			if last, known := env.Current.Directories[repository.Name]; !known || last == digests[repository.Name] {
				wanted[repository.Name], someAreNew = repository.Files, someAreNew || !recorded[repository.Name]
			}
		}
	}
	if env.Current.Directories = digests; len(wanted) < manyDirectories && !someAreNew {
		return d, nil
	}
	d = Directories{wanted, sync.OnceValues(func() (map[string]string, error) {
		return publishAll(ctx, env, reporter, wanted)
	})}
	if noneIsSaved := len(wanted) == len(digests); someAreNew || noneIsSaved {
		_, err = d.look()
	}
	return d, err
}

func publishAll(
	ctx context.Context, env *environment.Environment, reporter progress.Reporter, wanted map[string]filetree.Tree,
) (commits map[string]string, err error) {
	err = progress.Step(reporter, "directories", func(func(string)) error {
		return env.Gitea.Do(ctx, func(client *gitea.Client) (err error) {
			commits, err = client.PublishAll(ctx, env.Gitea.Exec, plan.Branch, wanted)
			if errors.Is(err, gitea.ErrNoStorage) { // The account may not run programs in pods.
				reporter.Debug(fmt.Sprintf("pushing each directory by itself: %v", err))
				return nil
			}
			return err
		})
	})
	return commits, err
}
