package wait

import (
	"context"
	"fmt"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/retag"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// ConfirmImages returns once the Applications that are done have no workload with another tag of an image that is
// built. A chart may be one that could not be rendered beforehand, or Argo CD may be told to ignore that field.
func (a *Applications) ConfirmImages(ctx context.Context, p *plan.Plan) error {
	if len(p.Images) == 0 {
		return nil
	}
	return a.monitor.Until(ctx, "the code that was built", nil, func() (status Status, _ error) {
		workloads := map[kube.Ref]corev1.PodSpec{}
		for _, workload := range a.monitor.cluster.Workloads() {
			workloads[workload.Ref] = workload.Pod
		}
		for _, t := range a.trackers {
			i := slices.IndexFunc(p.Packages, func(pkg *plan.Package) bool { return pkg.Name == t.root.state.Package })
			for _, n := range t.root.all() {
				if t.awaited && n.app != nil && n.state.State == assess.Healthy && followsEdits(p, n.app) {
					status.Findings = append(status.Findings, staleImages(n.app, workloads, p.Tags(p.Packages[i]))...)
				}
			}
		}
		return status, nil
	})
}

func followsEdits(p *plan.Plan, app *argo.Application) bool {
	pinned := func(source argo.ApplicationSource) bool { return p.Pins(source.RepoURL, source.TargetRevision) }
	return argocd.Automated(app) != nil && !slices.ContainsFunc(app.Spec.GetSources(), pinned)
}

func staleImages(app *argo.Application, workloads map[kube.Ref]corev1.PodSpec, tags retag.Tags) diagnose.Findings {
	var all diagnose.Findings
	for _, resource := range app.Status.Resources {
		ref := argocd.ResourceRef(resource)
		for _, container := range observe.Containers(workloads[ref]) {
			if name, tag := retag.Split(container.Image); tags[name] != "" && tag != tags[name] && !resource.RequiresPruning {
				all = append(all, diagnose.Finding{Object: ref, Kind: diagnose.Cause, NeedsUser: true, Text: fmt.Sprintf(
					"runs %s, and not the tag %s that was built: give the image in the values of Application %s, "+
						"and keep it out of ignoreDifferences", container.Image, tags[name], app.Name)})
			}
		}
	}
	return all
}
