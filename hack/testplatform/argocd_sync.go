package testplatform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/resource"
	"github.com/argoproj/argo-cd/gitops-engine/pkg/utils/kube"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// autoSync starts a sync once for each revision, and again only to heal. It never empties an Application unasked.
func autoSync(app *argo.Application) {
	policy, status := app.Spec.SyncPolicy, app.Status
	if policy == nil || !policy.IsAutomatedSyncEnabled() || status.Sync.Status != argo.SyncStatusCodeOutOfSync {
		return
	}
	wanted := func(r argo.ResourceStatus) bool { return !r.RequiresPruning }
	differs := func(r argo.ResourceStatus) bool { return wanted(r) && r.Status != argo.SyncStatusCodeSynced }
	last, prune := status.OperationState, policy.Automated.GetPrune()
	attempted := last != nil && last.SyncResult.Revision == status.Sync.Revision &&
		last.SyncResult.Source.Equals(app.Spec.Source)
	// The real controller also heals what it could not prune, ever more slowly, and to no effect.
	drifted := slices.ContainsFunc(status.Resources, differs)
	heals := attempted && last.Phase.Successful() && policy.Automated.GetSelfHeal() && drifted
	empties := prune && !policy.Automated.GetAllowEmpty() && !slices.ContainsFunc(status.Resources, wanted)
	if attempted && !heals || !prune && !drifted || empties {
		return
	}
	app.Status.OperationState = nil
	app.Operation = &argo.Operation{
		Sync: &argo.SyncOperation{
			Source: app.Spec.Source, Revision: status.Sync.Revision, Prune: prune, SyncOptions: policy.SyncOptions,
		},
		InitiatedBy: argo.OperationInitiator{Automated: true},
	}
}

// operate starts, carries on or ends the operation that an Application asks for. It does not retry one that fails.
func (a *ArgoCD) operate(ctx context.Context, cluster snapshot, app *argo.Application) {
	state := app.Status.OperationState
	switch {
	case state == nil || state.Phase.Completed():
		app.Status.OperationState = &argo.OperationState{
			Operation: *app.Operation, Phase: common.OperationRunning, StartedAt: metav1.Now(),
			SyncResult: &argo.SyncOperationResult{Revision: app.Operation.Sync.Revision, Source: app.Spec.GetSource()},
		}
		return
	case state.Phase == common.OperationTerminating:
		state.Phase, state.Message = common.OperationFailed, "Operation terminated"
	case windowClosed(cluster, app):
		state.Message = "Sync operation blocked by sync window"
	default:
		state.Phase, state.Message = a.sync(ctx, cluster, app, state)
	}
	if state.Phase.Completed() {
		app.Operation, state.FinishedAt = nil, new(metav1.Now())
	}
}

func windowClosed(cluster snapshot, app *argo.Application) bool {
	project := cluster[kube.NewResourceKey("argoproj.io", "AppProject", argoNamespace, app.Spec.GetProject())]
	if project == nil {
		return false
	}
	manual := !app.Operation.InitiatedBy.Automated
	open, err := typed[argo.AppProject](project).Spec.SyncWindows.Matches(app).CanSync(manual, nil)
	return err != nil || !open
}

func (a *ArgoCD) sync(
	ctx context.Context, cluster snapshot, app *argo.Application, state *argo.OperationState,
) (common.OperationPhase, string) {
	request := state.Operation.Sync
	if _, read := a.sources.Load(request.Revision + app.Spec.GetSource().Path); !read {
		return common.OperationError, "ComparisonError: there is no revision " + request.Revision
	}
	resources := a.resources(cluster, app, request.Revision)
	for _, r := range resources {
		if r.target == nil && request.Prune && option(r.live, "Prune") == "confirm" {
			return common.OperationRunning,
				fmt.Sprintf("waiting for pruning confirmation of %s/%s/%s", r.key.Group, r.key.Kind, r.key.Name)
		}
	}
	if request.SyncOptions.HasOption("CreateNamespace=true") {
		namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
		namespace.SetName(app.Spec.Destination.Namespace)
		_, err := apiFor(a.client, namespace).Create(ctx, namespace, metav1.CreateOptions{})
		if client.IgnoreAlreadyExists(err) != nil {
			return common.OperationError, err.Error()
		}
	}
	phase, message := common.OperationSucceeded, "successfully synced (all tasks run)"
	for _, r := range resources {
		result := &argo.ResourceResult{
			Group: r.key.Group, Kind: r.key.Kind, Namespace: r.key.Namespace, Name: r.key.Name,
			Version: cmp.Or(r.live, r.target).GroupVersionKind().Version,
		}
		var err error
		switch {
		case r.target != nil:
			result.Status, err = common.ResultCodeSynced, apply(ctx, a.client, argoManager, r.target)
		case request.Prune && option(r.live, "Prune") != "false":
			result.Status, err = common.ResultCodePruned, a.delete(ctx, r.live)
		default:
			result.Status = common.ResultCodePruneSkipped
		}
		if err != nil {
			result.Status, result.Message = common.ResultCodeSyncFailed, err.Error()
			phase, message = common.OperationFailed, "one or more objects failed to apply"
		}
		state.SyncResult.Resources = append(state.SyncResult.Resources, result)
	}
	return phase, message
}

// finalize deletes the resources of an Application that has the finalizer, and lets it go when none is left.
func (a *ArgoCD) finalize(ctx context.Context, cluster snapshot, app *argo.Application) (err error) {
	if !app.CascadedDeletion() {
		return nil
	}
	var doomed []*unstructured.Unstructured
	for _, r := range a.resources(cluster, app, "") {
		kept := option(r.live, "Delete") == "false" || resource.HasAnnotationOption(r.live, "helm.sh/resource-policy", "keep")
		status, listed := app.Status.FindResource(r.key)
		if r.live.GetDeletionTimestamp() != nil || !kept && listed && status.RequiresDeletionConfirmation {
			return nil
		} else if !kept {
			doomed = append(doomed, r.live)
		}
	}
	if len(doomed) == 0 {
		app.UnSetCascadedDeletion()
	}
	for _, object := range doomed {
		err = errors.Join(err, a.delete(ctx, object))
	}
	return err
}

func (a *ArgoCD) delete(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}
	return client.IgnoreNotFound(apiFor(a.client, object).Delete(ctx, object.GetName(), options))
}
