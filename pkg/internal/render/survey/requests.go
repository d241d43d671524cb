package survey

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/revision"
)

// requests are the URLs and revisions by which a tree reads the repositories.
type requests struct {
	mutex sync.Mutex
	asked map[request]bool
}

type request struct{ id, url, revision string }

func (r *requests) add(repository *plan.Package, url, revision string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.asked == nil {
		r.asked = map[request]bool{}
	}
	r.asked[request{repository.ID, url, revision}] = true
}

// of returns those for one repository, each once and in order.
func (r *requests) of(repository *plan.Package) (urls, revisions []string) {
	for one := range r.asked {
		if one.id == repository.ID {
			urls, revisions = append(urls, one.url), append(revisions, one.revision)
		}
	}
	slices.Sort(urls)
	slices.Sort(revisions)
	return slices.Compact(urls), slices.Compact(revisions)
}

// surveyed returns what must be published of a repository, and allowed, for those requests to be met.
func (r *requests) surveyed(
	ctx context.Context, pkg *plan.Package, history *revision.History, projects []yamldoc.Document,
) *plan.Surveyed {
	found := &plan.Surveyed{Tags: map[string]filetree.Tree{}, Commits: map[string]string{}}
	urls, revisions := r.of(pkg)
	for _, name := range revisions {
		branch := strings.TrimPrefix(name, "refs/heads/")
		switch pin, err := history.Pin(ctx, pkg.Location, name); {
		case err != nil: // The Application that asks for it has the problem.
		case pin != nil:
			if found.Tags[pin.Tag] = pin.Files; pin.Tag == revision.CommitTagPrefix+name {
				found.Commits[name] = pin.Tag
			}
		case !plan.MayBeBranch(name) && plumbing.NewBranchReferenceName(branch).Validate() == nil:
			found.Branches = append(found.Branches, branch)
		}
	}
	found.Branches = slices.Compact(slices.Sorted(slices.Values(found.Branches)))
	for _, project := range projects {
		if allowsByPattern(project, pkg.Repositories[0], urls) && !slices.Contains(found.Projects, project.Name()) {
			found.Projects = append(found.Projects, project.Name())
		}
	}
	return found
}
