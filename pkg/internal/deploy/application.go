package deploy

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// lookAtApplication has no findings when the Application is Synced at the commits that we pushed,
// Healthy or Suspended, and has no operation running or failed.
func (t *tracker) lookAtApplication(ctx context.Context) (status, error) {
	app := t.observer.Applications.Get(t.ref.Namespace, t.ref.Name)
	if app == nil || t.stale(app) {
		return t.meanwhile("waiting for Argo CD"), nil
	}
	if app.DeletionTimestamp != nil {
		return status{findings: diagnose.Findings{deletionFinding(t.ref, app)}}, nil
	}
	t.state.Sync, t.state.Health = string(app.Status.Sync.Status), string(app.Status.Health.Status)
	t.state.Revision = strings.Join(revisionsOf(app), ",")
	t.state.Repository = app.Spec.GetSource().RepoURL
	_, refreshing := app.IsRefreshRequested()
	refreshing = refreshing && !t.readOnly
	sources := t.sourcesOf(app)
	faults := conditionFaults(app)
	current := !sources.behind && comparedToSpec(app) && app.Status.Sync.Status != argo.SyncStatusCodeUnknown && len(faults) == 0
	// Only a comparison made during this run says anything about an outside source, or about pods that have restarted.
	fresh := current && (!sources.outside && len(t.Restarts) == 0 || t.refreshes > 0 || t.readOnly)

	if !automated(app) {
		if !current || len(outOfSync(app)) > 0 || !healthy(app) {
			t.state.State = StateManual
		}
		if t.refreshes == 0 && !fresh {
			return status{}, t.refresh(ctx, app, argo.RefreshTypeNormal)
		}
		return status{}, nil
	}
	if app.Status.Sync.Status == "" && len(faults) == 0 { // Argo CD compares a new one unasked, and a refresh would only repeat that
		t.refreshes = max(t.refreshes, 1)
		return t.meanwhile("waiting for Argo CD to compare it with its source"), nil
	}
	if !fresh || refreshing {
		var err error
		if !refreshing && t.refreshes == 0 && sources.behind && syncsAtOnce(app) {
			err = t.syncPushed(ctx, app)
		} else if !refreshing && t.refreshDue() {
			kind := argo.RefreshTypeNormal
			if len(faults) > 0 { // the fault may be cached
				kind = argo.RefreshTypeHard
			}
			err = t.refresh(ctx, app, kind)
		}
		if len(faults) > 0 {
			return status{findings: faults}, err
		}
		return t.meanwhile("waiting for Argo CD to compare it with its source"), err
	}

	var children []kube.Ref
	for _, resource := range app.Status.Resources {
		if isArgo(refOf(resource)) && !resource.RequiresPruning && resource.Status == argo.SyncStatusCodeSynced {
			children = append(children, refOf(resource))
		}
	}
	t.adopt(children)
	due, err := t.drive(ctx, app, sources)
	if err != nil {
		return status{}, err
	}
	result := t.resourceStatus(app)
	result.findings = append(t.syncFindings(app, len(result.findings) > 0), result.findings...)
	if len(result.findings) == 0 && due {
		result.findings = waitingFor("syncing").findings
	} else if len(result.findings) == 0 && !healthy(app) {
		result.findings = waitingFor("its health is " + cmp.Or(t.state.Health, "not known yet")).findings
	}
	t.lastFindings = result.findings
	return result, nil
}

// meanwhile keeps a known cause in view while Argo CD acts on a request.
func (t *tracker) meanwhile(text string) status {
	if t.lastFindings.Has(diagnose.Cause) {
		return status{findings: slices.Clone(t.lastFindings)}
	}
	return waitingFor(text)
}

func healthy(app *argo.Application) bool {
	return app.Status.Health.Status == "Healthy" || app.Status.Health.Status == "Suspended"
}

// sources says how an Application's sources relate to what this run has published.
type sources struct {
	// local: it deploys a published directory, and hooks: that has sync hooks.
	local, hooks bool
	// outside: it has another source.
	outside bool
	// behind: a published source was last compared at another commit than the one pushed.
	behind bool
}

func (t *tracker) pushedTo(source argo.ApplicationSource) (pushed published, ours bool) {
	stored, _ := t.commits.Load(strings.TrimSuffix(source.RepoURL, ".git"))
	pushed, ours = stored.(published)
	return pushed, ours
}

func (t *tracker) sourcesOf(app *argo.Application) (found sources) {
	revisions := revisionsOf(app)
	for i, source := range app.Spec.GetSources() {
		pushed, ours := t.pushedTo(source)
		if !ours || !slices.Contains([]string{"", "HEAD", plan.Branch, "refs/heads/" + plan.Branch}, source.TargetRevision) {
			found.outside = true
			continue
		}
		if valuesOnly := source.Ref != "" && source.Path == ""; !valuesOnly {
			found.local, found.hooks = true, found.hooks || pushed.hooks
		}
		found.behind = found.behind || i >= len(revisions) || revisions[i] != pushed.commit
	}
	return found
}

// conditionFaults returns the errors that keep Argo CD from comparing, such as a source that does not render.
func conditionFaults(app *argo.Application) diagnose.Findings {
	var findings diagnose.Findings
	for _, condition := range app.Status.Conditions {
		if condition.IsError() && condition.Type != argo.ApplicationConditionSyncError {
			findings = append(findings, diagnose.Finding{Text: tidy(condition.Message), Verdict: diagnose.Cause})
		}
	}
	return findings
}

// tidy drops the wrapping that Argo CD's services add to a message.
func tidy(message string) string {
	noise := regexp.MustCompile(`rpc error: code = \w+ desc = |Failed to load target state: |Manifest generation error \(cached\): |` +
		`error when (creating|patching) "[^"]*": |\. Retrying attempt #\d+ at \S+| --api-versions \S+|<path to cached source>/?`)
	return noise.ReplaceAllString(message, "")
}

// syncFindings explains an operation that is running or has failed, or an Application that is out of sync.
func (t *tracker) syncFindings(app *argo.Application, explained bool) diagnose.Findings {
	state := cmp.Or(app.Status.OperationState, &argo.OperationState{})
	failed := state.Phase.Completed() && !state.Phase.Successful() || state.Phase.Running() && state.FinishedAt != nil
	if failed && !strings.HasPrefix(state.Message, "Operation terminated") {
		t.syncFault = t.syncFaults(state)
	} else if state.Phase.Successful() {
		t.syncFault = nil
	} else if state.Phase.Running() && state.SyncResult != nil {
		// The attempt under way may have got past what stopped the last.
		t.syncFault = slices.DeleteFunc(t.syncFault, func(fault diagnose.Finding) bool {
			return slices.ContainsFunc(state.SyncResult.Resources, func(result *argo.ResourceResult) bool {
				return result.Status == "Synced" && (fault.Object.Name == "" || fault.Object == resultRef(result))
			})
		})
	}
	behind := outOfSync(app)
	switch {
	case len(t.syncFault) > 0:
		faults := slices.Clone(t.syncFault)
		// While an attempt is under way, its outcome is open.
		faults[0].Hopeful = !failed || app.Operation != nil && state.Phase.Completed()
		return faults
	case operating(app) && explained:
		return nil
	case operating(app) || failed || len(behind) > 0 && !t.readOnly && (t.syncs == 0 || t.refreshedAfter != operationID(app)):
		return waitingFor("syncing").findings
	}
	var findings diagnose.Findings
	for _, resource := range behind {
		text := "stays out of sync: something else changes it, or its source gives new random values; ignoreDifferences can allow that"
		if t.readOnly {
			text = "differs from its source"
		} else if resource.RequiresPruning {
			text = "is no longer in the source: delete it, or set syncPolicy.automated.prune"
		}
		// Argo CD's view of the cluster can lag for a while, above all when it is taking in many CRDs.
		findings = append(findings, diagnose.Finding{Object: refOf(resource), Text: text, Verdict: diagnose.Cause, Hopeful: true})
	}
	for _, condition := range app.Status.Conditions {
		if len(behind) > 0 {
			findings = append(findings, diagnose.Finding{Text: condition.Message})
		}
	}
	if len(behind) == 0 && app.Status.Sync.Status != argo.SyncStatusCodeSynced && !slices.ContainsFunc(app.Status.Resources, func(r argo.ResourceStatus) bool { return r.RequiresPruning }) {
		return waitingFor("it is " + t.state.Sync).findings
	}
	return findings
}

func (t *tracker) syncFaults(state *argo.OperationState) diagnose.Findings {
	var findings diagnose.Findings
	for _, result := range cmp.Or(state.SyncResult, &argo.SyncOperationResult{}).Resources {
		ref := resultRef(result)
		if result.Status == "SyncFailed" {
			findings = append(findings, diagnose.Finding{Object: ref, Text: "cannot be applied: " + tidy(result.Message), Verdict: diagnose.Cause})
		} else if result.HookPhase.Failed() {
			findings = append(findings, diagnose.Resource(t.observer, ref, "failed the sync: "+result.Message, true))
		}
	}
	if len(findings) == 0 {
		findings = diagnose.Findings{{Text: "the sync failed: " + tidy(state.Message), Verdict: diagnose.Cause}}
	}
	return findings
}

// resourceStatus explains the resources that are not healthy, and the hooks that are running.
func (t *tracker) resourceStatus(app *argo.Application) status {
	var result status
	for _, resource := range app.Status.Resources {
		ref, health := refOf(resource), cmp.Or(resource.Health, &argo.HealthStatus{Status: "Healthy"})
		if resource.Hook || isArgo(ref) {
			continue
		}
		result.milestones = append(result.milestones, t.pods.milestones(ref)...)
		if resource.Status == argo.SyncStatusCodeSynced {
			result.milestones = append(result.milestones, "synced "+ref.String())
		}
		switch {
		case health.Status == "Healthy" || health.Status == "Suspended":
			result.milestones = append(result.milestones, "healthy "+ref.String())
			result.findings = append(result.findings, t.pods.unsettled(ref, time.Now())...)
		case health.Status == "Missing" || healthy(app): // not applied yet, or excused from the Application's health
		default:
			text := cmp.Or(health.Message, string(health.Status))
			finding := diagnose.Resource(t.observer, ref, text, health.Status == "Degraded")
			finding.Outdated = resource.Status != argo.SyncStatusCodeSynced
			result.findings = append(result.findings, finding)
		}
	}
	if state := app.Status.OperationState; operating(app) && state != nil && state.SyncResult != nil {
		for _, hook := range state.SyncResult.Resources {
			if ref := resultRef(hook); hook.HookType != "" && hook.HookPhase.Running() {
				result.milestones = append(result.milestones, t.pods.milestones(ref)...)
				result.findings = append(result.findings, diagnose.Resource(t.observer, ref, string(hook.HookType)+" hook is running", false))
			}
		}
	}
	return result
}
