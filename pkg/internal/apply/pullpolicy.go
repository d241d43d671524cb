package apply

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/retag"
)

// StopPulling has the packages' workloads take the images that are built from their nodes. One that was made with
// no tag, or with latest, has imagePullPolicy: Always by default, and a manifest that only gives it a tag leaves that.
func StopPulling(ctx context.Context, env *environment.Environment, p *plan.Plan) error {
	// An image whose sources this run has not read may have been pushed, and so be pulled on purpose.
	ofRun := plan.Plan{Images: slices.DeleteFunc(slices.Clone(p.Images), func(i plan.Image) bool { return i.Dir == "" })}
	tagsOf := map[kube.Ref]retag.Tags{}
	for _, pkg := range p.Packages {
		tags := ofRun.Tags(pkg)
		if len(tags) == 0 {
			continue
		}
		var roots []kube.Ref
		for _, app := range pkg.Applications {
			roots = append(roots, kube.RefOf(app.Unstructured()))
		}
		for _, app := range env.Cluster.Family(roots...) {
			for _, resource := range app.Status.Resources {
				tagsOf[argocd.ResourceRef(resource)] = tags
			}
		}
	}
	for _, workload := range env.Cluster.Workloads() {
		if pod := pullPolicies(workload.Pod, tagsOf[workload.Ref]); len(pod) > 0 {
			if err := env.Client.PatchPod(ctx, workload.Ref, pod); err != nil {
				return err
			}
		}
	}
	return nil
}

// pullPolicies returns the patch for the containers that would ask a registry for one of the images.
func pullPolicies(pod corev1.PodSpec, tags retag.Tags) map[string][]kube.Fields {
	patch := map[string][]kube.Fields{}
	lists := map[string][]corev1.Container{"containers": pod.Containers, "initContainers": pod.InitContainers}
	for list, containers := range lists {
		for _, container := range containers {
			if name, _ := retag.Split(container.Image); tags[name] != "" && container.ImagePullPolicy == corev1.PullAlways {
				patch[list] = append(patch[list], kube.Fields{"name": container.Name, "imagePullPolicy": corev1.PullIfNotPresent})
			}
		}
	}
	return patch
}
