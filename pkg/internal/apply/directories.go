package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// manyDirectories is the number from which one look at Gitea's files costs less than a request for each.
const manyDirectories = 3

// PublishDirectories publishes, in one go, the directories that are new, and finds those that have not changed.
// It returns the commits of both. One that has changed waits for its Application's turn.
func PublishDirectories(
	ctx context.Context, env *environment.Environment, reporter progress.Reporter, p *plan.Plan, before record.Record,
) (commits map[string]string, err error) {
	wanted, someAreNew := map[string]filetree.Tree{}, false
	recorded := map[string]bool{}
	for _, pkg := range before.Packages {
		for _, name := range pkg.Repositories {
			recorded[name] = true
		}
	}
	for _, pkg := range p.Packages {
		for _, repository := range pkg.Published() {
			if !pkg.IsRepo() {
				wanted[repository.Name], someAreNew = repository.Files, someAreNew || !recorded[repository.Name]
			}
		}
	}
	if len(wanted) < manyDirectories && !someAreNew {
		return nil, nil
	}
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
