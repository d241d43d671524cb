package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Application has no findings when the Application is Synced at the commits that the run pushed, is Healthy or
// Suspended, has no operation running or failed, and its containers have stayed up. The Application may be nil.
func Application(app *argo.Application, view View, memory Memory, now time.Time) (Verdict, Memory) {
	if app == nil || kube.Version(app) < memory.Version {
		return memory.waiting("waiting for Argo CD"), memory
	}
	if verdict, decided := view.Repositories.verdict(app); decided {
		memory.Children = nil
		return verdict, memory
	}
	if app.DeletionTimestamp != nil {
		return Verdict{Findings: diagnose.Findings{Deletion(app, now)}}, memory
	}
	from, faults := sourcesOf(app, view.Pushed), argocd.ComparisonErrors(app)
	if app.Status.Sync.Status == "" && len(faults) == 0 {
		// Argo CD compares a new one unasked, and a refresh would only repeat that.
		memory.Compared, memory.refreshes = true, max(memory.refreshes, 1)
		return memory.waiting(comparing), memory
	}
	current := !from.behind && argocd.ComparedToSpec(app) && len(faults) == 0 &&
		app.Status.Sync.Status != argo.SyncStatusCodeUnknown
	// Only a recent comparison says anything about an outside source, or about pods that have restarted.
	fresh := current && (memory.Compared || !from.outside && view.Restart.IsZero())
	_, refreshing := app.IsRefreshRequested()
	switch manual := argocd.Automated(app) == nil; {
	case refreshing && memory.refreshes > 0, !fresh && (!manual || !memory.Compared):
		return uncompared(app, view, memory, current, now), memory
	case manual && (!current || len(outOfSync(app)) > 0 || !healthy(app)):
		return Verdict{State: Manual, Message: "waiting for a manual sync"}, memory
	case manual:
		return Verdict{State: Healthy}, memory
	}
	return compared(app, view, memory, now)
}

const comparing = "waiting for Argo CD to compare it with its source"

// uncompared is the verdict while the status does not describe what the run has applied.
func uncompared(app *argo.Application, view View, memory Memory, current bool, now time.Time) Verdict {
	verdict, refresh := memory.waiting(comparing), Refresh
	if current && !view.Restart.IsZero() && !memory.Compared {
		verdict = memory.waiting("its health is stale: Argo CD has not compared it since the node restarted")
	}
	if faults := argocd.ComparisonErrors(app); len(faults) > 0 {
		verdict, refresh = Verdict{}, HardRefresh // the fault may be cached
		for _, fault := range faults {
			verdict.Findings = append(verdict.Findings, diagnose.Finding{Text: tidy(fault), Kind: diagnose.Cause})
		}
	}
	from := sourcesOf(app, view.Pushed)
	switch _, refreshing := app.IsRefreshRequested(); {
	case refreshing && memory.reminderDue(now):
		verdict.Action.Verb = Remind
	case refreshing:
	case memory.refreshes == 0 && from.behind && syncsAtOnce(app):
		verdict.Action = Action{Verb: Sync, Prune: !neverPrunes(app), Commit: from.commit}
	case memory.refreshDue(now):
		verdict.Action.Verb = refresh
	}
	return verdict
}

// compared is the verdict on an automated Application whose status is current.
func compared(app *argo.Application, view View, memory Memory, now time.Time) (Verdict, Memory) {
	memory.Children = nil
	for _, resource := range app.Status.Resources {
		ref := argocd.ResourceRef(resource)
		if argocd.IsApplication(ref) && !resource.RequiresPruning && resource.Status == argo.SyncStatusCodeSynced {
			memory.Children = append(memory.Children, ref)
		}
	}
	verdict, memory := resources(app, view, memory, now)
	verdict.Action, memory = nextAction(app, view, memory, now)
	memory.syncFault = lastSyncFault(app, view.Cluster, memory.syncFault, now)

	parked := parkedSync(app)
	switch drift := outOfSync(app); {
	case parked != nil && verdict.Action.Verb == None:
		verdict.Findings = parked // whatever else is amiss, this sync was to mend it
	case len(memory.syncFault) > 0:
		faults := slices.Clone(memory.syncFault)
		// While an attempt is under way, its outcome is open.
		faults[0].Transient = !syncFailed(app) || app.Operation != nil && app.Status.OperationState.Phase.Completed()
		verdict.Findings = append(faults, verdict.Findings...)
	case argocd.Operating(app) && !verdict.Findings.OnlySettling():
	case argocd.Operating(app) || syncFailed(app):
		verdict.Findings = append(diagnose.Waiting("syncing"), verdict.Findings...)
	case len(drift) > 0:
		curable := verdict.Action.Verb != None || justSynced(app, now)
		verdict.Findings = append(driftFindings(app, drift, curable), verdict.Findings...)
	case app.Status.Sync.Status != argo.SyncStatusCodeSynced && len(extraneous(app)) == 0:
		verdict.Findings = append(diagnose.Waiting("it is "+string(app.Status.Sync.Status)), verdict.Findings...)
	case !healthy(app) && verdict.Findings.OnlySettling():
		health := cmp.Or(string(app.Status.Health.Status), "not known yet")
		verdict.Findings = diagnose.Waiting("its health is " + health)
	}
	// What a request is about to mend is no cause to hold against the Application while Argo CD acts.
	if memory.causes = nil; verdict.Action.Verb != None {
		memory.causes = memory.syncFault
	} else if verdict.Findings.Has(diagnose.Cause) {
		memory.causes = verdict.Findings
	}
	if left := extraneous(app); len(left) > 0 && neverPrunes(app) {
		verdict.Warnings = append(verdict.Warnings, fmt.Sprintf(
			"Application %s has prune: false, so what has left its source stays: %s", app.Name, listed(left)))
	}
	return verdict, memory
}

func healthy(app *argo.Application) bool {
	return app.Status.Health.Status == "Healthy" || app.Status.Health.Status == "Suspended"
}

// sources says how an Application's sources relate to what the run has published.
type sources struct {
	// local: it deploys a published directory, and hooks: that has sync hooks.
	local, hooks bool
	// outside: it has another source.
	outside bool
	// behind: a published source was last compared at another commit than the one pushed, which is commit.
	behind bool
	commit string
}

func sourcesOf(app *argo.Application, pushed map[string]Push) (found sources) {
	revisions := argocd.Revisions(app)
	for i, source := range app.Spec.GetSources() {
		push, ours := pushed[strings.TrimSuffix(source.RepoURL, ".git")]
		branch := strings.TrimPrefix(source.TargetRevision, "refs/heads/")
		if !ours || !plan.MayBeBranch(branch) && !slices.Contains(push.Branches, branch) {
			found.outside = true
			continue
		}
		if valuesOnly := source.Ref != "" && source.Path == ""; !valuesOnly {
			found.local, found.hooks = true, found.hooks || push.Hooks && !push.HooksDone[app.Name]
		}
		if i >= len(revisions) || revisions[i] != push.Commit && !push.Unchanged[revisions[i]][app.Name] {
			found.behind, found.commit = true, push.Commit
		}
	}
	return found
}

// listed names the first few resources.
func listed(resources []argo.ResourceStatus) string {
	const most = 5
	var names []string
	for _, resource := range resources[:min(len(resources), most)] {
		names = append(names, argocd.ResourceRef(resource).String())
	}
	if len(resources) > most {
		names = append(names, fmt.Sprintf("and %d more", len(resources)-most))
	}
	return strings.Join(names, ", ")
}
