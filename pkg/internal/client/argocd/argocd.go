// Package argocd reads Argo CD's objects as its controller does, and words the requests that it acts on.
package argocd

import (
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Argo CD's kinds.
const (
	Group           = "argoproj.io"
	ApplicationKind = "Application"
	SetKind         = "ApplicationSet"
)

// Annotations that Argo CD reads.
const (
	// TrackingAnnotation names the Application that an object belongs to, and so that may prune it.
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"
	// OptionsAnnotation has an object's sync options.
	OptionsAnnotation = "argocd.argoproj.io/sync-options"
	// SetRefreshAnnotation has an ApplicationSet generate its Applications anew.
	SetRefreshAnnotation = "argocd.argoproj.io/application-set-refresh"
)

// NeverDelete is the value of OptionsAnnotation for an object that is not Argo CD's to take away, even if a package
// has deployed its own copy of it.
const NeverDelete = "Prune=false,Delete=false"

// IsApplication reports whether an object is an Application or an ApplicationSet.
func IsApplication(ref kube.Ref) bool {
	return ref.Group == Group && (ref.Kind == ApplicationKind || ref.Kind == SetKind)
}

// IsCustom reports whether an object's kind comes from a CRD, and so probably has an operator behind it.
func IsCustom(ref kube.Ref) bool {
	return strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io")
}

// Ref names an Application.
func Ref(app metav1.Object) kube.Ref {
	return kube.Ref{Group: Group, Kind: ApplicationKind, Namespace: app.GetNamespace(), Name: app.GetName()}
}

// ResourceRef names one of an Application's resources.
func ResourceRef(resource argo.ResourceStatus) kube.Ref {
	return kube.Ref{Group: resource.Group, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
}

// ResultRef names an object that a sync has worked on.
func ResultRef(result *argo.ResourceResult) kube.Ref {
	return kube.Ref{Group: result.Group, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name}
}

// Automated returns an Application's automated sync policy, or nil if it is synced by hand.
func Automated(app *argo.Application) *argo.SyncPolicyAutomated {
	if policy := app.Spec.SyncPolicy; policy != nil && policy.IsAutomatedSyncEnabled() {
		return policy.Automated
	}
	return nil
}

// Operating reports whether a sync has been asked for, or is running.
func Operating(app *argo.Application) bool {
	return app.Operation != nil || app.Status.OperationState != nil && !app.Status.OperationState.Phase.Completed()
}

// Revisions returns the revision of each source at the last comparison.
func Revisions(app *argo.Application) []string {
	if app.Spec.HasMultipleSources() {
		return app.Status.Sync.Revisions
	}
	return []string{app.Status.Sync.Revision}
}

// SyncedRevisions returns the revision of each source at the last sync, if that succeeded.
func SyncedRevisions(app *argo.Application) []string {
	state := app.Status.OperationState
	if state == nil || state.SyncResult == nil || !state.Phase.Successful() {
		return nil
	} else if app.Spec.HasMultipleSources() {
		return state.SyncResult.Revisions
	}
	return []string{state.SyncResult.Revision}
}

// ComparedToSpec reports whether the last comparison was of the present spec.
func ComparedToSpec(app *argo.Application) bool {
	compared := app.Status.Sync.ComparedTo
	sources := compared.Sources
	if !app.Spec.HasMultipleSources() {
		sources = argo.ApplicationSources{compared.Source}
	}
	return sameSources(app.Spec.GetSources(), sources) &&
		compared.Destination.Namespace == app.Spec.Destination.Namespace
}

// ComparisonErrors returns the errors that keep Argo CD from comparing, such as a source that does not render.
// While there are any, the status calls every resource extraneous.
func ComparisonErrors(app *argo.Application) (messages []string) {
	for _, condition := range app.Status.Conditions {
		if condition.IsError() && condition.Type != argo.ApplicationConditionSyncError {
			messages = append(messages, condition.Message)
		}
	}
	return messages
}

// LastSyncIsOutdated reports whether the running or last sync is of a revision or a source that has been replaced.
func LastSyncIsOutdated(app *argo.Application) bool {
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
	return len(revisions) > 0 && revisions[0] != "" && !slices.Equal(revisions, Revisions(app)) ||
		len(sources) > 0 && !sameSources(sources, app.Spec.GetSources())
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
