package assess

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// syncFailed reports whether the last attempt failed. Between two attempts the operation is still Running.
func syncFailed(app *argo.Application) bool {
	state := app.Status.OperationState
	return state != nil &&
		(state.Phase.Completed() && !state.Phase.Successful() || state.Phase.Running() && state.FinishedAt != nil)
}

// parkedSync returns Argo CD's own message for a sync that waits for a person or for the clock.
func parkedSync(app *argo.Application) diagnose.Findings {
	state := app.Status.OperationState
	if state == nil || state.Phase != "Running" {
		return nil
	}
	advice := ""
	switch {
	case strings.Contains(state.Message, "blocked by sync window"):
		advice = "wait for the window, or change the syncWindows of AppProject " + app.Spec.GetProject()
	case strings.Contains(state.Message, "pruning confirmation"):
		advice = "confirm it in Argo CD, or with `argocd app confirm-deletion " + app.Name + "`"
	default:
		return nil
	}
	return diagnose.Findings{{Text: state.Message + ": " + advice, Kind: diagnose.Cause, NeedsUser: true}}
}

// lastSyncFault returns why the last attempt to sync failed, given what was known before.
func lastSyncFault(
	app *argo.Application, cluster *observe.Observer, known diagnose.Findings, now time.Time,
) diagnose.Findings {
	state := cmp.Or(app.Status.OperationState, &argo.OperationState{})
	results := cmp.Or(state.SyncResult, &argo.SyncOperationResult{}).Resources
	switch {
	case state.Phase.Successful():
		return nil
	case !syncFailed(app) && state.Phase.Running():
		// The attempt under way may have got past what stopped the last.
		return slices.DeleteFunc(slices.Clone(known), func(fault diagnose.Finding) bool {
			return slices.ContainsFunc(results, func(result *argo.ResourceResult) bool {
				return result.Status == "Synced" && (fault.Object.Name == "" || fault.Object == argocd.ResultRef(result))
			})
		})
	case !syncFailed(app) || strings.HasPrefix(state.Message, "Operation terminated"):
		return known
	}
	var faults diagnose.Findings
	for _, result := range results {
		ref := argocd.ResultRef(result)
		if result.Status == "SyncFailed" {
			faults = append(faults, refusal(app, ref, tidy(result.Message)))
		} else if result.HookPhase.Failed() {
			faults = append(faults, diagnose.Resource(cluster, ref, "failed the sync: "+result.Message, true, now))
		}
	}
	if len(faults) == 0 {
		return diagnose.Findings{{Text: "the sync failed: " + tidy(state.Message), Kind: diagnose.Cause}}
	}
	return faults
}

// refusal explains an object that the API server will not take.
func refusal(app *argo.Application, ref kube.Ref, message string) diagnose.Finding {
	finding := diagnose.Finding{Object: ref, Text: "cannot be applied: " + message, Kind: diagnose.Cause}
	immutable := regexp.MustCompile(`is immutable|immutable fields|updates to statefulset spec|` +
		`may not change once set|cannot change roleRef|pod updates may not change`)
	advice := "`idpbuilder reset " + app.Name + "` makes the Application's objects anew, and keeps its volumes"
	switch {
	case !immutable.MatchString(message) || ref.Kind == "CustomResourceDefinition" || ref.Kind == "PersistentVolume":
		return finding
	case ref.Kind == "PersistentVolumeClaim":
		advice = "`idpbuilder reset " + app.Name + " --delete-volumes` makes it anew, without its data"
	}
	finding.NeedsUser, finding.Below = true, diagnose.Findings{{Text: advice}}
	return finding
}

// extraneous returns the resources that are in the cluster and no longer in the source.
func extraneous(app *argo.Application) []argo.ResourceStatus {
	return slices.DeleteFunc(slices.Clone(app.Status.Resources), func(resource argo.ResourceStatus) bool {
		return !resource.RequiresPruning || resource.Hook
	})
}

// outOfSync returns the resources that keep an Application from being Synced. It leaves out those that are gone
// from the source and are to stay, as the Application's `prune: false` or their own Prune=false asks.
func outOfSync(app *argo.Application) []argo.ResourceStatus {
	if app.Status.Sync.Status == argo.SyncStatusCodeSynced {
		return nil
	}
	skipped := map[kube.Ref]bool{}
	state := cmp.Or(app.Status.OperationState, &argo.OperationState{})
	if state.SyncResult != nil && state.Operation.Sync != nil && state.Operation.Sync.Prune {
		for _, result := range state.SyncResult.Resources {
			skipped[argocd.ResultRef(result)] = result.Status == "PruneSkipped"
		}
	}
	allStay := argocd.Automated(app) != nil && neverPrunes(app)
	return slices.DeleteFunc(slices.Clone(app.Status.Resources), func(resource argo.ResourceStatus) bool {
		stays := resource.RequiresPruning && (allStay || skipped[argocd.ResourceRef(resource)])
		return resource.Status == argo.SyncStatusCodeSynced || resource.Hook || stays
	})
}

// driftFindings explains resources that are out of sync with no sync running. With curable, one is yet to be tried.
func driftFindings(app *argo.Application, drift []argo.ResourceStatus, curable bool) (findings diagnose.Findings) {
	for _, resource := range drift {
		text := "stays out of sync: something else changes it, or its source gives new random values; " +
			"ignoreDifferences can allow that"
		switch {
		case curable:
			text = "differs from its source"
		case wouldEmpty(app):
			text = "is not pruned, since that would empty the Application: set syncPolicy.automated.allowEmpty"
		case resource.RequiresPruning:
			text = "is no longer in the source: delete it, or set syncPolicy.automated.prune"
		}
		// Argo CD's view of the cluster can lag for a while, above all when it is taking in many CRDs.
		findings = append(findings, diagnose.Finding{
			Object: argocd.ResourceRef(resource), Text: text, Kind: diagnose.Cause, Transient: true,
		})
	}
	for _, condition := range app.Status.Conditions {
		findings = append(findings, diagnose.Finding{Text: condition.Message})
	}
	return findings
}
