package assess

import (
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Set has no findings once an ApplicationSet has generated its Applications recently enough. The set may be nil.
func Set(set *argo.ApplicationSet, view View, memory Memory, now time.Time) (Verdict, Memory) {
	const generating = "waiting for it to generate its Applications"
	if set == nil || kube.Version(set) < memory.Version {
		return memory.waiting(generating), memory
	}
	member := view.Repositories.Members[kube.Ref{
		Group: argocd.Group, Kind: argocd.SetKind, Namespace: set.Namespace, Name: set.Name,
	}]
	if member.Skipped != "" {
		return Verdict{State: Skipped, Message: member.Skipped}, memory
	}
	memory.causes = nil
	for _, condition := range set.Status.Conditions {
		if condition.Type == argo.ApplicationSetConditionErrorOccurred &&
			condition.Status == argo.ApplicationSetConditionStatusTrue && !onlyRefused(condition.Message, member.Refused) {
			memory.causes = diagnose.Findings{{Text: tidy(condition.Message), Kind: diagnose.Cause}}
		}
	}
	if !memory.Compared || memory.causes != nil || set.RefreshRequired() && memory.refreshes > 0 {
		verdict := memory.waiting(generating)
		if !memory.Compared || memory.causes != nil && memory.refreshDue(now) {
			verdict.Action.Verb = Refresh
		}
		return verdict, memory
	}

	// It may generate more as the run goes on, and drop some.
	memory.Children = nil
	for _, app := range view.Cluster.Applications.Under(kube.Ref{
		Kind: argocd.SetKind, Namespace: set.Namespace, Name: set.Name,
	}) {
		memory.Children = append(memory.Children, argocd.Ref(app))
	}
	verdict := Verdict{State: Healthy}
	unseen := func(ref kube.Ref) bool { return !slices.Contains(memory.Children, ref) }
	switch {
	case memory.Generated == nil:
		// Neither its status nor what has been observed need show yet what it has just made.
		verdict.Action.Verb = ListGenerated
	case slices.ContainsFunc(memory.Generated, unseen):
		memory.Generated, verdict = nil, memory.waiting(generating)
	case len(memory.Children) == 0 && member.Refused == 0:
		verdict.Warnings = []string{"ApplicationSet " + set.Name + " generates no Application"}
	}
	return verdict, memory
}
