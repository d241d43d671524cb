package deploy

import (
	"context"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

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
	for _, ref := range r.removalOrder(old.Applications) {
		say("deleting " + ref.String())
		if err := r.removeApplication(ctx, name, ref, old.Volumes); err != nil {
			return err
		}
	}
	if err := r.unmark(ctx); err != nil {
		return err
	}
	for _, ref := range r.Record.Obsolete[0].Objects {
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
	if err := r.removeAccounts(ctx, old); err != nil {
		return err
	}
	if old.Volumes && !slices.ContainsFunc(r.Plan.Packages, func(pkg *plan.Package) bool { return pkg.Name == old.Name }) {
		return r.forgetSecrets(ctx, old.Name)
	}
	return nil
}

// removalOrder reverses the order of deployment, and puts Applications with custom resources first,
// while the operators that clear their finalizers still run.
func (r *run) removalOrder(applications []kube.Ref) []kube.Ref {
	var users, rest []kube.Ref
	for _, ref := range slices.Backward(applications) {
		family, custom := map[kube.Ref]*argo.Application{}, false
		r.family(ref, family)
		for _, app := range family {
			custom = custom || slices.ContainsFunc(app.Status.Resources, isCustom)
		}
		if custom {
			users = append(users, ref)
		} else {
			rest = append(rest, ref)
		}
	}
	return append(users, rest...)
}

func isCustom(resource argo.ResourceStatus) bool {
	return strings.Contains(resource.Group, ".") && !strings.HasSuffix(resource.Group, ".k8s.io")
}

// family returns an Application, or those of an ApplicationSet, and all that they generate.
func (r *run) family(ref kube.Ref, found map[kube.Ref]*argo.Application) {
	if ref.Kind == setKind {
		for _, app := range r.observer.Applications.Under(ref) {
			r.family(applicationRef(app), found)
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
	if volumes {
		// They go once their pods have, and by then only the record can name them.
		old := &r.Record.Obsolete[0]
		old.Objects = append(old.Objects, r.claimsOf(family)...)
		if err := r.Store.WriteRecord(ctx, r.Record); err != nil {
			return err
		}
	}
	if err := r.protect(ctx, name, family, volumes); err != nil {
		return err
	}
	for member, app := range family {
		// An ApplicationSet gives its Applications the finalizer, unless it is told to preserve their resources.
		if !app.CascadedDeletion() && app.DeletionTimestamp == nil && metav1.GetControllerOf(app) == nil {
			finalizers := append(slices.Clone(app.Finalizers), argo.ResourcesFinalizerName)
			if _, err := r.patch(ctx, member, fields{"metadata": fields{"finalizers": finalizers}}); err != nil {
				return err
			}
		}
	}
	if err := r.Client.Delete(ctx, ref); err != nil {
		return err
	}
	if err := r.awaitDeletion(ctx, name, family); err != nil {
		return err
	}
	return r.restoreCore(ctx, family)
}

func (r *run) awaitDeletion(ctx context.Context, name string, family map[kube.Ref]*argo.Application) error {
	return r.monitor.until(ctx, name, func() (result status, _ error) {
		for member := range family {
			app := r.observer.Applications.Get(member.Namespace, member.Name)
			if app == nil {
				continue
			}
			result.findings = append(result.findings, deletionFinding(member, app))
			// A sync that is still trying would put back what the deletion takes away.
			if state := app.Status.OperationState; state != nil && state.Phase == "Running" {
				if _, err := r.patch(ctx, member, stopOperation(app)); err != nil {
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
			held := diagnose.Finding{Object: refOf(resource), Text: "is being deleted", Verdict: diagnose.Starting}
			if isCustom(resource) {
				held.Text, held.Verdict, held.Hopeful = "is held by a finalizer: delete what still uses it", diagnose.Cause, true
			}
			finding.Below = append(finding.Below, held)
		}
	}
	return finding
}
