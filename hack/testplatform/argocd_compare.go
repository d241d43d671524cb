package testplatform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/resource"
	"github.com/argoproj/argo-cd/gitops-engine/pkg/utils/kube"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/go-git/go-git/v5/plumbing/object"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	compareAnnotation  = "argocd.argoproj.io/compare-options"
)

// managed is one of an Application's resources. It lacks a target if it is to be pruned, and is not live if missing.
type managed struct {
	key          kube.ResourceKey
	target, live *unstructured.Unstructured
}

// refresh compares an Application. It looks for a new commit only when asked to, or when the spec has changed.
func (a *ArgoCD) refresh(ctx context.Context, cluster snapshot, app *argo.Application) {
	status := &app.Status
	compared := argo.ComparedTo{Source: app.Spec.GetSource(), Destination: app.Spec.Destination}
	_, asked := app.IsRefreshRequested()
	if asked || !equality.Semantic.DeepEqual(compared, status.Sync.ComparedTo) {
		delete(app.Annotations, argo.AnnotationKeyRefresh)
		status.Sync.ComparedTo, status.ReconciledAt = compared, new(metav1.Now())
		status.SourceType, status.Conditions = argo.ApplicationSourceTypeDirectory, nil
		var err error
		if status.Sync.Revision, err = a.fetch(ctx, compared.Source); err != nil {
			status.Conditions = []argo.ApplicationCondition{{
				Type: argo.ApplicationConditionComparisonError, Message: "Failed to load target state: " + err.Error(),
			}}
		}
	}
	status.Sync.Status, status.Health.Status, status.Resources = argo.SyncStatusCodeSynced, health.HealthStatusHealthy, nil
	for _, r := range a.resources(cluster, app, status.Sync.Revision) {
		entry := r.compare(cluster)
		ignored := entry.RequiresPruning && resource.HasAnnotationOption(r.live, compareAnnotation, "IgnoreExtraneous")
		if entry.Status != argo.SyncStatusCodeSynced && !ignored {
			status.Sync.Status = argo.SyncStatusCodeOutOfSync
		}
		if r.live != nil && entry.Health != nil && health.IsWorse(status.Health.Status, entry.Health.Status) {
			status.Health.Status = entry.Health.Status
		}
		status.Resources = append(status.Resources, entry)
	}
	if len(status.Conditions) > 0 {
		status.Sync.Status = argo.SyncStatusCodeUnknown
	}
}

// fetch reads a source at its last commit, and returns that.
func (a *ArgoCD) fetch(ctx context.Context, source argo.ApplicationSource) (string, error) {
	commit, err := a.gitea.head(ctx, source.RepoURL)
	if err != nil {
		return "", err
	}
	files, err := commit.Files()
	if err != nil {
		return "", err
	}
	var manifests []*unstructured.Unstructured
	err = files.ForEach(func(file *object.File) error {
		if path.Dir(file.Name) != path.Clean(source.Path) || path.Ext(file.Name) != ".yaml" {
			return nil
		}
		text, unread := file.Contents()
		objects, err := kube.SplitYAML([]byte(text))
		manifests = append(manifests, objects...)
		return cmp.Or(unread, err)
	})
	a.sources.Store(commit.Hash.String()+source.Path, manifests)
	return commit.Hash.String(), err
}

// resources pairs a revision's manifests with what is live, and adds what else is tracked. Namespaces come first.
func (a *ArgoCD) resources(cluster snapshot, app *argo.Application, revision string) []managed {
	all := map[kube.ResourceKey]managed{}
	for key, live := range cluster {
		id, _, _ := unstructured.NestedString(live.Object, "metadata", "annotations", trackingAnnotation)
		if strings.HasPrefix(id, app.Name+":") && len(live.GetOwnerReferences()) == 0 {
			all[key] = managed{key: key, live: live}
		}
	}
	stored, _ := a.sources.Load(revision + app.Spec.GetSource().Path)
	manifests, _ := stored.([]*unstructured.Unstructured)
	for _, manifest := range manifests {
		target, namespace := manifest.DeepCopy(), cmp.Or(manifest.GetNamespace(), app.Spec.Destination.Namespace)
		if kind := target.GetKind(); kind != "Namespace" && kind != "PersistentVolume" {
			target.SetNamespace(namespace)
		}
		key := kube.GetResourceKey(target)
		id := fmt.Sprintf("%s:%s/%s:%s/%s", app.Name, key.Group, key.Kind, namespace, key.Name)
		annotate(target, trackingAnnotation, id)
		// With this, a field that has left the manifest is a difference too.
		annotate(target, corev1.LastAppliedConfigAnnotation, string(encoded(target)))
		all[key] = managed{key, target, cluster[key]}
	}
	order := func(r managed) string { return fmt.Sprint(r.key.Kind != "Namespace", r.key) }
	return slices.SortedFunc(maps.Values(all), func(a, b managed) int { return cmp.Compare(order(a), order(b)) })
}

func (r managed) compare(cluster snapshot) argo.ResourceStatus {
	entry := argo.ResourceStatus{
		Group: r.key.Group, Kind: r.key.Kind, Namespace: r.key.Namespace, Name: r.key.Name,
		Version: cmp.Or(r.live, r.target).GroupVersionKind().Version,
		Status:  argo.SyncStatusCodeOutOfSync, RequiresPruning: r.target == nil,
	}
	for _, object := range []*unstructured.Unstructured{r.target, r.live} {
		if object != nil && (option(object, "Delete") == "confirm" || option(object, "Prune") == "confirm") {
			entry.RequiresDeletionConfirmation = true
		}
	}
	if r.live == nil {
		entry.Health = &argo.HealthStatus{Status: health.HealthStatusMissing}
		return entry
	}
	// An error comes with the health Unknown. The scripted ingress gives no Ingress the address that its health needs.
	if found, _ := health.GetResourceHealth(r.live, nil); found != nil && r.key.Kind != "Ingress" {
		entry.Health = &argo.HealthStatus{Status: found.Status, Message: found.Message}
	}
	if r.target != nil && equality.Semantic.DeepDerivative(withoutIgnored(cluster, r.target).Object, r.live.Object) {
		entry.Status = argo.SyncStatusCodeSynced
	}
	return entry
}

// withoutIgnored drops the annotations whose differences Argo CD's settings ignore.
func withoutIgnored(cluster snapshot, target *unstructured.Unstructured) *unstructured.Unstructured {
	settings := cmp.Or(cluster[kube.NewResourceKey("", "ConfigMap", argoNamespace, "argocd-cm")], target)
	rules, _, _ := unstructured.NestedString(settings.Object,
		"data", "resource.customizations.ignoreDifferences."+target.GetKind())
	target = target.DeepCopy()
	for key := range target.GetAnnotations() {
		if strings.Contains(rules, "/metadata/annotations/"+strings.ReplaceAll(key, "/", "~1")) {
			unstructured.RemoveNestedField(target.Object, "metadata", "annotations", key)
		}
	}
	return target
}

// option returns the value of one of an object's sync options.
func option(object *unstructured.Unstructured, name string) string {
	return ptr.Deref(resource.GetAnnotationOptionValue(object, common.AnnotationSyncOptions, name), "")
}

func annotate(object *unstructured.Unstructured, key, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[key] = value
	object.SetAnnotations(annotations)
}
