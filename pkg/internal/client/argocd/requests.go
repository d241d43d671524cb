package argocd

import (
	"cmp"
	"context"
	"fmt"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Refresh returns the patch that has an Application compared with its source again.
func Refresh(kind argo.RefreshType) kube.Fields {
	return kube.Annotations(kube.Fields{argo.AnnotationKeyRefresh: kind})
}

// RefreshSet has an ApplicationSet generate its Applications anew, and returns its version after that request.
func RefreshSet(ctx context.Context, client *kube.Client, set kube.Ref) (uint64, error) {
	// The controller acts only when the annotation appears, and leaves it there when it fails.
	if _, err := client.Patch(ctx, set, kube.Annotations(kube.Fields{SetRefreshAnnotation: nil})); err != nil {
		return 0, err
	}
	return client.Patch(ctx, set, kube.Annotations(kube.Fields{SetRefreshAnnotation: "true"}))
}

// Sync returns the patch that starts the sync which automated sync would, with the given pruning. It applies
// only to the Application as it was seen.
//
// A commit, if there is one, is synced in place of the revision last compared. A refresh then goes with
// the sync, so that self-healing never measures the result against the commit before.
func Sync(app *argo.Application, prune bool, commit string) kube.Fields {
	policy := cmp.Or(app.Spec.SyncPolicy, &argo.SyncPolicy{})
	sync := &argo.SyncOperation{Prune: prune, SyncOptions: policy.SyncOptions}
	if app.Spec.HasMultipleSources() {
		sync.Sources, sync.Revisions = app.Spec.Sources, app.Status.Sync.Revisions
	} else {
		sync.Source, sync.Revision = app.Spec.Source, cmp.Or(commit, app.Status.Sync.Revision)
	}
	metadata := kube.Fields{"resourceVersion": app.ResourceVersion}
	if commit != "" {
		metadata["annotations"] = kube.Fields{argo.AnnotationKeyRefresh: argo.RefreshTypeNormal}
	}
	return kube.Fields{"metadata": metadata, "operation": argo.Operation{
		Sync:        sync,
		InitiatedBy: argo.OperationInitiator{Username: kube.FieldManager},
		Retry:       ptr.Deref(policy.Retry, argo.RetryStrategy{Limit: 5}),
	}}
}

// Remind returns the patch that asks again for the refresh which an Application was seen to wait for. The same value
// would be no change, and Argo CD takes any but "hard" for a normal refresh.
func Remind(app *argo.Application) kube.Fields {
	value := string(argo.RefreshTypeNormal) + "-" + app.ResourceVersion
	return kube.Fields{"metadata": kube.Fields{
		"resourceVersion": app.ResourceVersion, "annotations": kube.Fields{argo.AnnotationKeyRefresh: value},
	}}
}

// Terminate returns the patch that ends the operation which an Application was seen to run.
func Terminate(app *argo.Application) kube.Fields {
	return kube.Fields{
		"metadata": kube.Fields{"resourceVersion": app.ResourceVersion},
		"status":   kube.Fields{"operationState": kube.Fields{"phase": "Terminating"}},
	}
}

// Release returns the patch that lets an object go without Argo CD deleting its resources first.
func Release() kube.Fields { return kube.Fields{"metadata": kube.Fields{"finalizers": nil}} }

// Deployed returns what an Application last had in its source. One that does not exist has nothing.
func Deployed(ctx context.Context, client *kube.Client, ref kube.Ref) (deployed []kube.Ref, _ error) {
	live, err := client.Get(ctx, ref)
	if kube.Gone(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	var app argo.Application
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &app); err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	for _, resource := range app.Status.Resources {
		// While its source does not render, an Application calls everything extraneous.
		if !resource.RequiresPruning || len(ComparisonErrors(&app)) > 0 {
			deployed = append(deployed, ResourceRef(resource))
		}
	}
	return deployed, nil
}
