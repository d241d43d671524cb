package assess

import (
	"cmp"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Repositories is what is known beforehand of the trees that --repo runs. Its zero value has none.
type Repositories struct {
	// Names are those of the packages that are repositories.
	Names   []string
	Members map[kube.Ref]plan.Member
	// Skipped are the members that are left out, parents first.
	Skipped []plan.Member
	// IsRemote reports whether a URL is one that a working copy stands for.
	IsRemote func(url string) bool
}

// Automate returns an Application as if it had automated sync, which a run then does for it. It may be nil.
func Automate(app *argo.Application) *argo.Application {
	if app == nil || argocd.Automated(app) != nil {
		return app
	}
	automated, policy := *app, ptr.Deref(app.Spec.SyncPolicy, argo.SyncPolicy{})
	policy.Automated, automated.Spec.SyncPolicy = &argo.SyncPolicyAutomated{}, &policy
	return &automated
}

// verdict is for an Application that the repositories decide on, whatever its status.
func (r Repositories) verdict(app *argo.Application) (_ Verdict, decided bool) {
	member, isMember := r.Members[argocd.Ref(app)]
	reason := app.Annotations[plan.SkippedAnnotation]
	switch {
	case reason != "" && app.DeletionTimestamp != nil && len(app.Finalizers) > 0:
		return Verdict{Findings: diagnose.Waiting("it is being deleted"), Action: Action{Verb: Release}}, true
	case member.Held || reason != "" && (!isMember || member.Skipped != ""):
		return Verdict{State: Skipped, Message: cmp.Or(member.Skipped, reason)}, true
	}
	for _, source := range app.Spec.GetSources() {
		if r.IsRemote != nil && source.Chart == "" && r.IsRemote(source.RepoURL) {
			text := "reads the remote repository and not the working copy: write its repoURL whole, " +
				"patch it in idpbuilder.yaml, or leave out what makes it with --skip"
			return Verdict{Findings: diagnose.Findings{{Text: text, Kind: diagnose.Cause, NeedsUser: true}}}, true
		}
	}
	return Verdict{}, false
}

// onlyRefused reports whether a set's error is about no more than its Applications for other clusters.
// Argo CD words one of those, and counts the rest.
func onlyRefused(message string, expected int) bool {
	count := 1
	if _, rest, found := strings.Cut(message, " (and "); found {
		more, _, _ := strings.Cut(rest, " ")
		others, _ := strconv.Atoi(more) // Other words add nothing.
		count += others
	}
	return count <= expected && strings.Contains(message, "application destination spec is invalid")
}
