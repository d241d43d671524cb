package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

const (
	argoGroup       = "argoproj.io"
	applicationKind = "Application"
	setKind         = "ApplicationSet"
)

type fields = map[string]any

func isArgo(ref kube.Ref) bool {
	return ref.Group == argoGroup && (ref.Kind == applicationKind || ref.Kind == setKind)
}

func refOf(resource argo.ResourceStatus) kube.Ref {
	return kube.Ref{Group: resource.Group, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
}

func applicationRef(app *argo.Application) kube.Ref {
	return kube.Ref{Group: argoGroup, Kind: applicationKind, Namespace: app.Namespace, Name: app.Name}
}

func resultRef(result *argo.ResourceResult) kube.Ref {
	return kube.Ref{Group: result.Group, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name}
}

// stopOperation is the patch that ends the operation which an Application was seen to run.
func stopOperation(app *argo.Application) fields {
	return fields{"metadata": fields{"resourceVersion": app.ResourceVersion}, "status": fields{"operationState": fields{"phase": "Terminating"}}}
}

func annotation(key string, value any) fields {
	return fields{"metadata": fields{"annotations": fields{key: value}}}
}

// patch merges fields into an object and returns its new version. That is 0 if the object
// is gone, or has changed since the resourceVersion that the patch gives.
func (r *run) patch(ctx context.Context, ref kube.Ref, patch fields) (uint64, error) {
	text, err := json.Marshal(patch)
	if err != nil {
		return 0, err
	}
	var version uint64
	err = kube.Retry(ctx, func(err error) bool { return kube.Transient(err) && !kube.Gone(err) }, func() error {
		resource, err := r.Client.Resource(ref)
		if err != nil {
			return err
		}
		patched, err := resource.Patch(ctx, ref.Name, types.MergePatchType, text, metav1.PatchOptions{FieldManager: kube.FieldManager + "-requests"})
		if err == nil {
			version = observe.Version(patched)
		}
		return err
	})
	if err != nil && !apierrors.IsConflict(err) && !kube.Gone(err) {
		return 0, fmt.Errorf("updating %s: %w", ref, err)
	}
	return version, nil
}

func automated(app *argo.Application) bool {
	return app.Spec.SyncPolicy != nil && app.Spec.SyncPolicy.IsAutomatedSyncEnabled()
}

func operating(app *argo.Application) bool {
	return app.Operation != nil || app.Status.OperationState != nil && !app.Status.OperationState.Phase.Completed()
}

// revisionsOf returns the revision of each source at the last comparison.
func revisionsOf(app *argo.Application) []string {
	if app.Spec.HasMultipleSources() {
		return app.Status.Sync.Revisions
	}
	return []string{app.Status.Sync.Revision}
}

// sameSources compares as Argo CD does once it has dropped the settings that are empty.
func sameSources(a, b argo.ApplicationSources) bool {
	normal := func(source argo.ApplicationSource) *argo.ApplicationSource {
		if source.Kustomize != nil && source.Kustomize.IsZero() {
			source.Kustomize = nil
		}
		if source.Helm != nil && source.Helm.IsZero() {
			source.Helm = nil
		}
		if d := source.Directory; d != nil && d.IsZero() && d.Include == "" && d.Exclude == "" {
			source.Directory = nil
		}
		return &source
	}
	return slices.EqualFunc(a, b, func(x, y argo.ApplicationSource) bool { return normal(x).Equals(normal(y)) })
}

// comparedToSpec reports whether the last comparison was of the present spec.
func comparedToSpec(app *argo.Application) bool {
	compared := app.Status.Sync.ComparedTo
	sources := compared.Sources
	if !app.Spec.HasMultipleSources() {
		sources = argo.ApplicationSources{compared.Source}
	}
	return sameSources(app.Spec.GetSources(), sources) && compared.Destination.Namespace == app.Spec.Destination.Namespace
}

// operatingOnOld reports whether the running or last sync is of a revision or a source that has since been replaced.
func operatingOnOld(app *argo.Application) bool {
	state := app.Status.OperationState
	if state == nil || state.Operation.Sync == nil {
		return false
	}
	sync := state.Operation.Sync
	revisions, sources := sync.Revisions, sync.Sources
	if !app.Spec.HasMultipleSources() {
		revisions, sources = []string{sync.Revision}, nil
		if sync.Source != nil {
			sources = argo.ApplicationSources{*sync.Source}
		}
	}
	return len(revisions) > 0 && revisions[0] != "" && !slices.Equal(revisions, revisionsOf(app)) ||
		len(sources) > 0 && !sameSources(sources, app.Spec.GetSources())
}

// syncOperation is the operation that automated sync would start, with the given pruning.
func syncOperation(app *argo.Application, prune bool) argo.Operation {
	sync := &argo.SyncOperation{Prune: prune, SyncOptions: app.Spec.SyncPolicy.SyncOptions}
	if app.Spec.HasMultipleSources() {
		sync.Sources, sync.Revisions = app.Spec.Sources, app.Status.Sync.Revisions
	} else {
		sync.Source, sync.Revision = app.Spec.Source, app.Status.Sync.Revision
	}
	operation := argo.Operation{Sync: sync, InitiatedBy: argo.OperationInitiator{Username: kube.FieldManager}, Retry: argo.RetryStrategy{Limit: 5}}
	if app.Spec.SyncPolicy.Retry != nil {
		operation.Retry = *app.Spec.SyncPolicy.Retry
	}
	return operation
}

// outOfSync returns the resources that keep an Application from being Synced. It leaves out those that
// are gone from the source and that a sync of this revision kept, as their Prune=false asks.
func outOfSync(app *argo.Application) []argo.ResourceStatus {
	kept := map[kube.Ref]bool{}
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil && state.Operation.Sync != nil && state.Operation.Sync.Prune {
		for _, result := range state.SyncResult.Resources {
			kept[resultRef(result)] = result.Status == "PruneSkipped"
		}
	}
	if app.Status.Sync.Status == argo.SyncStatusCodeSynced {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(app.Status.Resources), func(resource argo.ResourceStatus) bool {
		return resource.Status == argo.SyncStatusCodeSynced || resource.Hook || resource.RequiresPruning && kept[refOf(resource)]
	})
}
