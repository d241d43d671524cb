package assess

import (
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// slowDeletion is longer than pods usually take to stop, and so than anything that waits for them takes to go.
const slowDeletion = time.Minute

// Deletion explains an Application that is being deleted.
func Deletion(app *argo.Application, now time.Time) diagnose.Finding {
	finding := diagnose.Finding{Object: argocd.Ref(app), Text: "is being deleted", Kind: diagnose.Starting}
	slow := app.DeletionTimestamp != nil && now.Sub(app.DeletionTimestamp.Time) > slowDeletion
	for _, resource := range app.Status.Resources {
		if resource.Health == nil || resource.Health.Message != "Pending deletion" {
			continue
		}
		ref := argocd.ResourceRef(resource)
		held := diagnose.Finding{Object: ref, Text: "is being deleted", Kind: diagnose.Starting, Terminating: true}
		waitsForPods := ref.IsWorkload() || argocd.IsApplication(ref) ||
			slices.Contains([]string{"Pod", "Job", "CronJob", "Namespace", "PersistentVolumeClaim"}, ref.Kind)
		if !waitsForPods || slow {
			held.Text = "is held by a finalizer: delete what still uses it, or clear its metadata.finalizers"
			held.Kind, held.Transient = diagnose.Cause, true
		}
		finding.Kind, finding.Below = diagnose.Context, append(finding.Below, held)
	}
	if slow && len(finding.Below) == 0 {
		finding.Text = "is still being deleted: a finalizer, a hook or the sync option Delete=confirm holds it"
		finding.Kind, finding.Transient, finding.Terminating = diagnose.Cause, true, true
	}
	for _, condition := range app.Status.Conditions {
		if condition.Type == argo.ApplicationConditionDeletionError {
			finding.Text, finding.Kind = "cannot be deleted: "+condition.Message, diagnose.Cause
		}
	}
	return finding
}
