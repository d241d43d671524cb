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
)

// manyDirectories is the number from which one look at Gitea's files costs less than a request for each.
const manyDirectories = 3

// PublishDirectories publishes, in one go, the directories that are new, and finds those that have not changed.
// It returns the commits of both. One that has changed waits for its Application's turn.
func PublishDirectories(
	ctx context.Context, env *environment.Environment, reporter progress.Reporter, p *plan.Plan, newCluster bool,
) (commits map[string]string, err error) {
	wanted := map[string]filetree.Tree{}
	for _, pkg := range p.Packages {
		for _, repository := range pkg.Published() {
			if !pkg.IsRepo() {
				wanted[repository.Name] = repository.Files
			}
		}
	}
	if len(wanted) == 0 || len(wanted) < manyDirectories && !newCluster {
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
