package assess

import (
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
)

// syncPause is the least time between two syncs of what keeps failing.
const syncPause = 2 * time.Second

// nextAction does what automated sync will not. It stops a sync that blocks a newer one, prunes what has left
// a cnoe:// directory, runs its changed hooks, repairs drift, and starts again a sync that has given up.
func nextAction(app *argo.Application, view View, memory Memory, now time.Time) (Action, Memory) {
	state, epoch := app.Status.OperationState, view.Epoch+1
	// A failure is worth another try when the run has progressed since, or when it is an earlier run's.
	worthRetrying := memory.triedAt < epoch && now.Sub(memory.lastSync) > syncPause
	if argocd.Operating(app) {
		if state == nil || state.Phase != "Running" {
			return Action{}, memory
		}
		backingOff := state.FinishedAt != nil
		if !backingOff {
			memory.triedAt = epoch
		}
		if argocd.LastSyncIsOutdated(app) || backingOff && state.RetryCount > 1 && worthRetrying {
			return Action{Verb: Terminate}, memory
		}
		return Action{}, memory
	}

	from, drift := sourcesOf(app, view.Pushed), outOfSync(app)
	failed := state != nil && !state.Phase.Successful()
	attempted := state != nil && !argocd.LastSyncIsOutdated(app)
	switch {
	case failed && !worthRetrying:
		return Action{}, memory
	case !failed && len(drift) == 0 && (attempted || !from.hooks): // a hook never makes an Application OutOfSync
		return Action{}, memory
	case justSynced(app, now) && attempted:
		return Action{}, memory
	case memory.refreshedAfter != operationID(app): // the comparison may be from before the last sync ended
		return Action{Verb: Refresh}, memory
	case !failed && (attempted || state == nil) && slices.Equal(memory.synced, argocd.Revisions(app)):
		return Action{}, memory
	case !failed && attempted && !argocd.Automated(app).GetSelfHeal() && slices.ContainsFunc(drift, changedSecret):
		// A chart may make up a password each time that it is rendered. Syncing would replace the one in use.
		return Action{}, memory
	}
	// With an outside source, pruning stays the user's own decision, as in automated sync.
	prune := (from.local && !neverPrunes(app) || argocd.Automated(app).GetPrune()) && !wouldEmpty(app)
	return Action{Verb: Sync, Prune: prune}, memory
}

// justSynced reports whether Argo CD's own comparison, which follows each sync, may be yet to come.
// A clock that differs from the node's costs only a refresh, or a few seconds.
func justSynced(app *argo.Application, now time.Time) bool {
	state := app.Status.OperationState
	return state != nil && state.Phase.Successful() && state.FinishedAt != nil &&
		now.Sub(state.FinishedAt.Time).Abs() < 3*time.Second
}

// syncsAtOnce reports whether a new commit may be synced before Argo CD has compared it: the Application
// is at rest, and its one source is plain manifests, which cannot fail to render as a chart can.
func syncsAtOnce(app *argo.Application) bool {
	state := app.Status.OperationState
	plain := !app.Spec.HasMultipleSources() && app.Status.SourceType == argo.ApplicationSourceTypeDirectory
	inSync := argocd.ComparedToSpec(app) && app.Status.Sync.Status == argo.SyncStatusCodeSynced
	atRest := !argocd.Operating(app) && state != nil && state.Phase.Successful() && len(app.Status.Conditions) == 0
	return argocd.Automated(app) != nil && plain && inSync && atRest
}

// neverPrunes reports whether an Application says `prune: false`. One that says nothing leaves the choice to us.
func neverPrunes(app *argo.Application) bool {
	return !ptr.Deref(argocd.Automated(app).Prune, true)
}

// wouldEmpty reports whether pruning would leave nothing, and the Application does not allow that.
func wouldEmpty(app *argo.Application) bool {
	remains := func(resource argo.ResourceStatus) bool { return !resource.RequiresPruning }
	return !slices.ContainsFunc(app.Status.Resources, remains) && !argocd.Automated(app).GetAllowEmpty()
}

func changedSecret(resource argo.ResourceStatus) bool {
	missing := resource.Health != nil && resource.Health.Status == "Missing"
	return resource.Kind == "Secret" && !resource.RequiresPruning && !missing
}
