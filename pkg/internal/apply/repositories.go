package apply

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
)

// PublishRepositories publishes the working copies. They come before any Application, since each may read them all.
func (s Packages) PublishRepositories(ctx context.Context, p *plan.Plan) error {
	members := p.Members()
	if err := hold(ctx, s.Env, members); err != nil {
		return err
	}
	for _, pkg := range p.Repositories() {
		err := progress.Step(s.Reporter, "repository "+pkg.Name, func(say func(string)) error {
			say("publishing " + pkg.Origin)
			for _, repository := range slices.Backward(pkg.Repositories) { // The working copy names the others.
				if err := s.publish(ctx, repository, members); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return resume(ctx, s.Env, members)
}

// publish pushes a repository, and tells the waits which commit that is.
func (s Packages) publish(ctx context.Context, repository plan.Repository, members map[kube.Ref]plan.Member) error {
	if commit, err := s.Directories.commit(repository.Name); err != nil {
		return err
	} else if commit != "" {
		s.Applications.Pushed(repository.URL, assess.Push{Commit: commit, Hooks: hasHooks(repository.Files)})
		return nil
	}
	err := s.Env.Gitea.Do(ctx, func(client *gitea.Client) error {
		result, err := client.Publish(ctx, repository.Name, plan.Branch, repository.Files)
		for _, commit := range result.Undone {
			s.Reporter.Warn(fmt.Sprintf("publishing %s undid the commit %s in Gitea's repository %s. "+
				"It is still in the history there: to keep the change, make it in the package",
				repository.Origin, commit, repository.Name))
		}
		if err != nil {
			return err
		}
		push := assess.Push{Commit: result.Commit, Hooks: true, Branches: repository.Branches}
		if _, isWorkingCopy := repository.Files[plan.DigestsFile]; !isWorkingCopy {
			push.Hooks = hasHooks(repository.Files)
		} else if err := client.Alias(ctx, repository.Name, plan.Branch, repository.Branches, repository.Tags); err != nil {
			return err
		} else if err := s.findUnchanged(ctx, client, repository, members, &push); err != nil {
			return err
		}
		s.Applications.Pushed(repository.URL, push)
		return nil
	})
	if err != nil {
		return fmt.Errorf("publishing %s: %w", repository.Origin, err)
	}
	return nil
}

// findUnchanged compares the digests that were just pushed with those of the commits that Applications are at.
// One that renders alike at both needs no refresh and no sync.
func (s Packages) findUnchanged(
	ctx context.Context, client *gitea.Client, repository plan.Repository, members map[kube.Ref]plan.Member,
	push *assess.Push,
) error {
	now := repository.Files[plan.DigestsFile].Data
	push.Unchanged = map[string]map[string]bool{push.Commit: plan.Unchanged(now, now)}
	push.HooksDone = map[string]bool{}
	for ref, member := range members {
		push.HooksDone[ref.Name] = push.HooksDone[ref.Name] || ref.Kind == argocd.ApplicationKind && !member.Hooks
	}
	for _, app := range s.Env.Cluster.Applications.All() {
		compared, synced := argocd.Revisions(app), argocd.SyncedRevisions(app)
		for i, source := range app.Spec.GetSources() {
			if source.RepoURL != repository.URL || i >= len(compared) {
				continue
			}
			commits := []string{compared[i]}
			if !push.HooksDone[app.Name] && i < len(synced) {
				commits = append(commits, synced[i])
			}
			for _, commit := range commits {
				if push.Unchanged[commit] != nil || !plumbing.IsHash(commit) {
					continue
				}
				before, err := client.ReadFile(ctx, repository.Name, commit, plan.DigestsFile)
				if err != nil {
					return err
				}
				push.Unchanged[commit] = plan.Unchanged(before, now)
			}
			if len(commits) > 1 && push.Unchanged[commits[1]][app.Name] {
				push.HooksDone[app.Name] = true
			}
		}
	}
	return nil
}

func hasHooks(files filetree.Tree) bool {
	for _, file := range files {
		if bytes.Contains(file.Data, []byte("argocd.argoproj.io/hook")) || bytes.Contains(file.Data, []byte("helm.sh/hook")) {
			return true
		}
	}
	return false
}
