package deploy

import (
	"context"
	"fmt"
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// requests remembers what a run has asked of Argo CD for one Application.
type requests struct {
	refreshes   int
	lastRefresh time.Time
	// refreshedAfter identifies the operation that had ended when we last asked for a refresh.
	refreshedAfter string
	// synced holds the revisions of the last sync that we started, and syncs counts them.
	synced   []string
	syncs    int
	lastSync time.Time
	// triedAt is the monitor's epoch when a sync was last seen at work. It is 0 before any was.
	triedAt int
	// syncFault is why the last attempt failed, which Argo CD forgets while it tries again.
	syncFault diagnose.Findings
	// lastFindings are those of the last full look.
	lastFindings diagnose.Findings
	// generated names the Applications that an ApplicationSet had made when its refresh was over.
	generated []kube.Ref
}

// refreshDue backs off between refreshes, since nothing announces that a repository works again.
func (r *requests) refreshDue() bool {
	return r.refreshes == 0 || time.Since(r.lastRefresh) > min(250*time.Millisecond<<min(r.refreshes, 6), 15*time.Second)
}

func operationID(app *argo.Application) string {
	if state := app.Status.OperationState; state != nil {
		return fmt.Sprint(state.StartedAt, state.Phase, state.FinishedAt)
	}
	return "none"
}

func (t *tracker) refresh(ctx context.Context, app *argo.Application, kind argo.RefreshType) error {
	t.refreshes, t.lastRefresh, t.refreshedAfter = t.refreshes+1, time.Now(), operationID(app)
	_, err := t.write(ctx, annotation(argo.AnnotationKeyRefresh, kind))
	return err
}

// syncsAtOnce reports whether a new commit may be synced before Argo CD has compared it: the Application
// is at rest, and its one source is plain manifests, which cannot fail to render as a chart can.
func syncsAtOnce(app *argo.Application) bool {
	state := app.Status.OperationState
	return !app.Spec.HasMultipleSources() && app.Status.SourceType == argo.ApplicationSourceTypeDirectory && comparedToSpec(app) &&
		app.Status.Sync.Status == argo.SyncStatusCodeSynced && len(app.Status.Conditions) == 0 &&
		!operating(app) && state != nil && state.Phase.Successful()
}

// syncPushed starts the sync that a refresh would lead to. The refresh goes with it, so that
// self-healing never measures the result against the commit before.
func (t *tracker) syncPushed(ctx context.Context, app *argo.Application) error {
	pushed, _ := t.pushedTo(app.Spec.GetSource())
	operation := syncOperation(app, true)
	operation.Sync.Revision = pushed.commit
	started, err := t.write(ctx, fields{"operation": operation, "metadata": fields{
		"resourceVersion": app.ResourceVersion, "annotations": fields{argo.AnnotationKeyRefresh: argo.RefreshTypeNormal}}})
	if err != nil {
		return err
	} else if !started {
		return t.refresh(ctx, app, argo.RefreshTypeNormal)
	}
	t.refreshes, t.lastRefresh, t.refreshedAfter = 1, time.Now(), operationID(app)
	return nil
}

// drive does what automated sync will not. It stops a sync that blocks a newer one, prunes what has left
// a cnoe:// directory, runs its changed hooks, repairs drift, and starts again a sync that has given up.
// It reports whether a sync is due.
func (t *tracker) drive(ctx context.Context, app *argo.Application, from sources) (bool, error) {
	if t.readOnly {
		return false, nil
	}
	state, epoch := app.Status.OperationState, t.monitor.epoch()+1
	// A failure is worth another try when the run has progressed since, or when it is an earlier run's.
	worthRetrying := t.triedAt < epoch && time.Since(t.lastSync) > 2*time.Second
	if operating(app) {
		if state == nil || state.Phase != "Running" {
			return false, nil
		}
		pausing := state.FinishedAt != nil
		if !pausing {
			t.triedAt = epoch
		}
		if operatingOnOld(app) || pausing && state.RetryCount > 1 && worthRetrying {
			t.triedAt = 0
			_, err := t.write(ctx, stopOperation(app))
			return false, err
		}
		return false, nil
	}

	policy, behind := app.Spec.SyncPolicy.Automated, outOfSync(app)
	failed := state != nil && !state.Phase.Successful()
	attempted := state != nil && !operatingOnOld(app)
	switch {
	case failed && !worthRetrying:
		return false, nil
	case !failed && len(behind) == 0 && (attempted || !from.hooks): // a hook never makes an Application OutOfSync
		return false, nil
	case t.refreshedAfter != operationID(app):
		// The comparison may be from before the last sync ended.
		return true, t.refresh(ctx, app, argo.RefreshTypeNormal)
	case !failed && slices.Equal(t.synced, revisionsOf(app)):
		return false, nil
	case !failed && attempted && !policy.GetSelfHeal() && slices.ContainsFunc(behind, changedSecret):
		// A chart may make up a password each time that it is rendered. Syncing would replace the one in use.
		t.synced, t.syncs = revisionsOf(app), t.syncs+1
		return false, nil
	}
	// With an outside source, pruning everything stays the user's own decision, as in automated sync.
	remains := slices.ContainsFunc(app.Status.Resources, func(r argo.ResourceStatus) bool { return !r.RequiresPruning })
	prune := from.local || policy.GetPrune() && (remains || policy.GetAllowEmpty())
	started, err := t.write(ctx, fields{"metadata": fields{"resourceVersion": app.ResourceVersion}, "operation": syncOperation(app, prune)})
	if started {
		t.synced, t.syncs, t.lastSync, t.triedAt = revisionsOf(app), t.syncs+1, time.Now(), epoch
	}
	return true, err
}

func changedSecret(resource argo.ResourceStatus) bool {
	return resource.Kind == "Secret" && !resource.RequiresPruning && (resource.Health == nil || resource.Health.Status != "Missing")
}
