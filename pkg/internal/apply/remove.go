package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// Removals takes away what earlier plans made and this one lacks. It leaves every volume.
type Removals struct {
	Env      *environment.Environment
	Monitor  *wait.Monitor
	Reporter progress.Reporter
	Store    *record.Store
	// Plan has the core, which is restored where what is removed had overwritten it.
	Plan *plan.Plan
	// Awaited reports whether the run is about a package. A removal that hangs holds up no other run.
	Awaited func(name string) bool
}

// Apply removes what the record lists as obsolete, and strikes each part from it.
func (s Removals) Apply(ctx context.Context, rec *record.Record) error {
	if err := s.markTeams(ctx, rec); err != nil {
		return err
	}
	hanging := slices.ContainsFunc(rec.Obsolete, s.begun)
	for i := 0; i < len(rec.Obsolete); {
		old := rec.Obsolete[i]
		if hanging && (old.Stalled || s.begun(old)) && !s.Awaited(old.Name) {
			s.Reporter.Warn(Unfinished(*rec, old))
			i++
			continue
		}
		s.Env.Current.Specs = nil // a namespace may go, and a package's Secret with it
		name := "removal from " + old.Name
		err := progress.Step(s.Reporter, name, func(say func(string)) error { return s.remove(ctx, name, old, say) })
		if errors.Is(err, wait.ErrStalled) {
			for j := range rec.Obsolete[i:] {
				rec.Obsolete[i+j].Stalled = true
			}
			return cmp.Or(s.Store.WriteRecord(ctx, *rec), err)
		} else if err != nil {
			return err
		}
		rec.Obsolete = slices.Delete(rec.Obsolete, i, i+1)
		if err := s.Store.WriteRecord(ctx, *rec); err != nil {
			return err
		}
	}
	return nil
}

// Unfinished says that a removal is not over, and which command goes on with it.
func Unfinished(rec record.Record, old record.Obsolete) string {
	command := "idpbuilder create"
	if rec.Removing(old.Name) && old.Name != record.CoreName {
		command = "idpbuilder package remove " + old.Name
	}
	return "the removal from " + old.Name + " is not finished: `" + command + "` goes on with it, or says what holds it"
}

// begun reports whether one of its Applications is being deleted.
func (s Removals) begun(old record.Obsolete) bool {
	return slices.ContainsFunc(s.Env.Cluster.Family(old.Applications...), func(app *argo.Application) bool {
		return app.DeletionTimestamp != nil
	})
}

func (s Removals) remove(ctx context.Context, name string, old record.Obsolete, say func(string)) error {
	for _, ref := range removalOrder(s.Env.Cluster, old.Applications) {
		say("deleting " + ref.String())
		// A run has waited out this very deletion before.
		stalled := old.Stalled && s.begun(record.Obsolete{Owns: record.Owns{Applications: []kube.Ref{ref}}})
		family := s.Env.Cluster.Family(ref)
		if err := deleteApplication(ctx, s.Env.Client, ref, family); err != nil {
			return err
		}
		if err := awaitDeletion(ctx, s.Env, s.Monitor, name, family, stalled); err != nil {
			return err
		}
		if err := restoreCore(ctx, s.Env, s.Plan, family); err != nil {
			return err
		}
	}
	for _, ref := range old.Objects {
		if old.Volumes || ref.Kind != "PersistentVolumeClaim" && ref.Kind != "Namespace" {
			if err := s.Env.Client.Delete(ctx, ref); err != nil {
				return err
			}
		}
	}
	return s.removeFromGitea(ctx, old)
}

func (s Removals) removeFromGitea(ctx context.Context, old record.Obsolete) error {
	for _, repository := range old.Repositories {
		err := s.Env.Gitea.Do(ctx, func(client *gitea.Client) error { return client.Delete(ctx, repository) })
		if err != nil {
			return err
		}
	}
	stored, err := s.Store.UpdateGenerated(ctx, func(map[string][]byte) {})
	if err != nil {
		return err
	}
	for _, ref := range old.Gitea {
		err := s.Env.Gitea.Do(ctx, func(client *gitea.Client) error {
			note, err := client.Remove(ctx, ref, clientIDs(stored), old.Volumes)
			if err == nil && note != "" {
				s.Reporter.Note(note)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// markTeams puts our mark on the teams that a release without marks made. Without it, none would be removed or changed.
func (s Removals) markTeams(ctx context.Context, rec *record.Record) error {
	if len(rec.UnmarkedTeams) == 0 {
		return nil
	}
	err := s.Env.Gitea.Do(ctx, func(client *gitea.Client) error { return client.MarkTeams(ctx, rec.UnmarkedTeams) })
	if err != nil {
		return err
	}
	rec.UnmarkedTeams = []gitea.Ref{}
	return s.Store.WriteRecord(ctx, *rec)
}
