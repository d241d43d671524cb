package deploy

import (
	"context"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/record"
)

const claimKind = "PersistentVolumeClaim"

// removeObsolete removes what earlier plans made and this one lacks, and strikes each part from the record.
func (r *run) removeObsolete(ctx context.Context) error {
	for len(r.Record.Obsolete) > 0 {
		old := r.Record.Obsolete[0]
		name := "removal from " + old.Name
		if err := progress.Step(r.Reporter, name, func(say func(string)) error { return r.remove(ctx, name, old, say) }); err != nil {
			return err
		}
		r.Record.Obsolete = r.Record.Obsolete[1:]
		if err := r.Store.WriteRecord(ctx, r.Record); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) remove(ctx context.Context, name string, old record.Obsolete, say func(string)) error {
	for _, ref := range slices.Backward(old.Applications) {
		say("deleting " + ref.String())
		if err := r.removeApplication(ctx, name, ref, old.Volumes); err != nil {
			return err
		}
	}
	for _, ref := range old.Objects {
		if !old.Volumes && (ref.Kind == claimKind || ref.Kind == "Namespace") {
			continue
		}
		if err := r.Client.Delete(ctx, ref); err != nil {
			return err
		}
	}
	for _, repository := range old.Repositories {
		if err := r.gitea.with(ctx, func(client *gitea.Client) error { return client.Delete(ctx, repository) }); err != nil {
			return err
		}
	}
	if old.Volumes && !slices.ContainsFunc(r.Plan.Packages, func(pkg *plan.Package) bool { return pkg.Name == old.Name }) {
		return r.forgetSecrets(ctx, old.Name)
	}
	return nil
}

// family returns an Application, or those of an ApplicationSet, and all that they generate.
func (r *run) family(ref kube.Ref, found map[kube.Ref]*argo.Application) {
	if ref.Kind == setKind {
		for _, app := range r.observer.Applications.Under(ref) {
			r.family(kube.Ref{Group: argoGroup, Kind: applicationKind, Namespace: app.Namespace, Name: app.Name}, found)
		}
		return
	}
	app := r.observer.Applications.Get(ref.Namespace, ref.Name)
	if app == nil || found[ref] != nil {
		return
	}
	found[ref] = app
	for _, resource := range app.Status.Resources {
		if isArgo(refOf(resource)) {
			r.family(refOf(resource), found)
		}
	}
}

// removeApplication has Argo CD delete an Application with its resources, and waits until they are gone.
func (r *run) removeApplication(ctx context.Context, name string, ref kube.Ref, volumes bool) error {
	family := map[kube.Ref]*argo.Application{}
	r.family(ref, family)
	var claims []kube.Ref
	for member, app := range family {
		if err := r.protect(ctx, app, family, volumes); err != nil {
			return err
		}
		claims = append(claims, r.claimsOf(app)...)
		patch := fields{}
		// An ApplicationSet gives its Applications the finalizer, unless it is told to preserve their resources.
		if !app.CascadedDeletion() && app.DeletionTimestamp == nil && metav1.GetControllerOf(app) == nil {
			patch["metadata"] = fields{"finalizers": append(slices.Clone(app.Finalizers), argo.ResourcesFinalizerName)}
		}
		if _, err := r.patch(ctx, member, patch); err != nil {
			return err
		}
	}
	if err := r.Client.Delete(ctx, ref); err != nil {
		return err
	}
	if volumes {
		for _, claim := range claims {
			if err := r.Client.Delete(ctx, claim); err != nil {
				return err
			}
		}
	}
	return r.monitor.until(ctx, name, func() (result status, _ error) {
		for member := range family {
			app := r.observer.Applications.Get(member.Namespace, member.Name)
			if app == nil {
				continue
			}
			result.findings = append(result.findings, deletionFinding(member, app))
			// A sync that is still trying would put back what the deletion takes away.
			if state := app.Status.OperationState; state != nil && state.Phase == "Running" {
				stop := fields{"metadata": fields{"resourceVersion": app.ResourceVersion}, "status": fields{"operationState": fields{"phase": "Terminating"}}}
				if _, err := r.patch(ctx, member, stop); err != nil {
					return result, err
				}
			}
		}
		return result, nil
	})
}

func deletionFinding(ref kube.Ref, app *argo.Application) diagnose.Finding {
	finding := diagnose.Finding{Object: ref, Text: "is being deleted", Verdict: diagnose.Starting}
	for _, condition := range app.Status.Conditions {
		if condition.Type == argo.ApplicationConditionDeletionError {
			finding.Text, finding.Verdict = "cannot be deleted: "+condition.Message, diagnose.Cause
		}
	}
	for _, resource := range app.Status.Resources {
		if resource.Health != nil && resource.Health.Message == "Pending deletion" {
			finding.Below = append(finding.Below, diagnose.Finding{Object: refOf(resource), Text: "is held by a finalizer"})
		}
	}
	return finding
}

// claimsOf returns the volume claims that an Application has, and those that its StatefulSets made.
func (r *run) claimsOf(app *argo.Application) []kube.Ref {
	var claims []kube.Ref
	for _, resource := range app.Status.Resources {
		if resource.Kind == claimKind {
			claims = append(claims, refOf(resource))
		}
		if set := r.observer.StatefulSets.Get(resource.Namespace, resource.Name); resource.Kind == "StatefulSet" && set != nil {
			for _, pod := range r.observer.Pods.Under(refOf(resource)) {
				for _, template := range set.Spec.VolumeClaimTemplates {
					claims = append(claims, kube.Ref{Kind: claimKind, Namespace: pod.Namespace, Name: template.Name + "-" + pod.Name})
				}
			}
		}
	}
	return claims
}

// protect marks the resources that must outlive an Application: the core's own objects, volumes unless
// they are to go, and a namespace that holds those or anything of another Application.
func (r *run) protect(ctx context.Context, app *argo.Application, family map[kube.Ref]*argo.Application, volumes bool) error {
	for _, resource := range app.Status.Resources {
		ref := refOf(resource)
		keep := slices.Contains(r.Record.Core, ref) || !volumes && (ref.Kind == claimKind || ref.Kind == "PersistentVolume")
		if ref.Kind == "Namespace" && !keep {
			claims, err := r.Client.CoreV1().PersistentVolumeClaims(ref.Name).List(ctx, metav1.ListOptions{Limit: 1})
			if err != nil {
				return err
			}
			keep = !volumes && len(claims.Items) > 0 || r.usedByOthers(ref.Name, family)
		}
		if keep {
			if _, err := r.patch(ctx, ref, annotation("argocd.argoproj.io/sync-options", "Delete=false")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) usedByOthers(namespace string, family map[kube.Ref]*argo.Application) bool {
	return slices.ContainsFunc(r.observer.Applications.All(), func(other *argo.Application) bool {
		return family[kube.Ref{Group: argoGroup, Kind: applicationKind, Namespace: other.Namespace, Name: other.Name}] == nil &&
			slices.ContainsFunc(other.Status.Resources, func(resource argo.ResourceStatus) bool { return resource.Namespace == namespace })
	})
}
