package deploy

import (
	"context"
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

const setRefreshAnnotation = "argocd.argoproj.io/application-set-refresh"

// lookAtSet has no findings once an ApplicationSet has generated its Applications during this run.
func (t *tracker) lookAtSet(ctx context.Context) (status, error) {
	generating := t.meanwhile("waiting for it to generate its Applications")
	set := t.observer.Sets.Get(t.ref.Namespace, t.ref.Name)
	if set == nil || t.stale(set) {
		return generating, nil
	}
	t.lastFindings = setFaults(set)
	t.state.Repository = set.Spec.Template.Spec.GetSource().RepoURL
	if !t.readOnly && (t.refreshes == 0 || t.lastFindings != nil && t.refreshDue()) {
		t.refreshes, t.lastRefresh, t.generated = t.refreshes+1, time.Now(), nil
		// The controller acts only when the annotation appears, and leaves it there when it fails.
		if _, err := t.write(ctx, annotation(setRefreshAnnotation, nil)); err != nil {
			return generating, err
		}
		_, err := t.write(ctx, annotation(setRefreshAnnotation, "true"))
		return generating, err
	}
	if t.lastFindings != nil || set.RefreshRequired() && !t.readOnly {
		return t.meanwhile("waiting for it to generate its Applications"), nil
	}
	if t.generated == nil {
		// Neither its status nor what we have observed need show yet what it has just made.
		apps, err := t.Client.Dynamic.Resource(argo.SchemeGroupVersion.WithResource("applications")).Namespace(set.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return generating, context.Cause(ctx)
		}
		t.generated = []kube.Ref{}
		for _, app := range apps.Items {
			if metav1.IsControlledBy(&app, set) {
				t.generated = append(t.generated, kube.RefOf(&app))
			}
		}
		if len(t.generated) == 0 {
			t.Reporter.Warn("ApplicationSet " + set.Name + " generates no Application")
		}
	}
	// It may generate more as the run goes on, and drop some.
	var result status
	var refs []kube.Ref
	for _, app := range t.observer.Applications.Under(t.ref) {
		refs = append(refs, applicationRef(app))
	}
	if slices.ContainsFunc(t.generated, func(ref kube.Ref) bool { return !slices.Contains(refs, ref) }) {
		t.generated, result = nil, generating
	}
	t.adopt(refs)
	return result, nil
}

func setFaults(set *argo.ApplicationSet) diagnose.Findings {
	for _, condition := range set.Status.Conditions {
		if condition.Type == argo.ApplicationSetConditionErrorOccurred && condition.Status == argo.ApplicationSetConditionStatusTrue {
			return diagnose.Findings{{Text: tidy(condition.Message), Verdict: diagnose.Cause}}
		}
	}
	return nil
}
