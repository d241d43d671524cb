package deploy

import (
	"context"
	"fmt"
	"maps"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// core applies the components side by side, and waits for them.
func (r *run) core(ctx context.Context) error {
	if r.CoreIsCurrent {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, component := range core.Components() {
		group.Go(func() error {
			return progress.Step(r.Reporter, component, func(say func(string)) error {
				workloads, err := r.applyComponent(ctx, component)
				if err == nil {
					err = r.awaitWorkloads(ctx, component, workloads, component == core.DNS, say)
				}
				if err == nil && component == core.Gitea {
					err = r.gitea.login(ctx)
				}
				return err
			})
		})
	}
	return group.Wait()
}

func (r *run) applyComponent(ctx context.Context, component string) ([]*unstructured.Unstructured, error) {
	switch component {
	case core.DNS:
		return r.dns.apply(ctx)
	case core.ArgoCD:
		if err := r.applyCRDs(ctx); err != nil {
			return nil, err
		}
	}
	return r.Client.ApplyAll(ctx, r.objectsOf(component))
}

func (r *run) objectsOf(component string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, doc := range r.Plan.Core[component] {
		object := doc.Unstructured()
		// A package may deploy its own copy of a core object. Argo CD must not take the object away with that copy.
		annotations := map[string]string{optionsAnnotation: "Prune=false,Delete=false"}
		maps.Copy(annotations, object.GetAnnotations())
		object.SetAnnotations(annotations)
		objects = append(objects, object)
	}
	return objects
}

// restoreCore undoes what Applications that are now gone had written over the core's objects.
func (r *run) restoreCore(ctx context.Context, family map[kube.Ref]*argo.Application) error {
	written := map[kube.Ref]bool{}
	for _, app := range family {
		for _, resource := range app.Status.Resources {
			written[refOf(resource)] = true
		}
	}
	for _, component := range core.Components() {
		restored := false
		for _, planned := range r.objectsOf(component) {
			ref := kube.RefOf(planned)
			if !written[ref] {
				continue
			}
			live, err := r.Client.Get(ctx, ref)
			if err != nil && !kube.Gone(err) {
				return fmt.Errorf("reading %s: %w", ref, err)
			}
			patch := annotation(trackingAnnotation, nil)
			if err == nil && ref.Kind == "ConfigMap" { // applying would leave the keys that they added
				wanted, _ := planned.Object["data"].(fields)
				added, _ := live.Object["data"].(fields)
				maps.DeleteFunc(added, func(key string, _ any) bool { return wanted[key] != nil })
				for key := range added {
					added[key] = nil
				}
				if len(added) > 0 {
					patch["data"] = added
				}
			}
			if _, err := r.patch(ctx, ref, patch); err != nil {
				return err
			}
			restored = true
		}
		if restored {
			if _, err := r.applyComponent(ctx, component); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitWorkloads waits until each workload runs only its present pod template, with every pod ready.
// When lenient, it accepts one whose new pods fail while old ones still serve: a package may have broken
// CoreDNS's configuration, and only a later step can deploy the fix.
func (r *run) awaitWorkloads(ctx context.Context, name string, workloads []*unstructured.Unstructured, lenient bool, say func(string)) error {
	pods := podWatcher{r.observer, map[string]time.Time{}}
	return r.monitor.until(ctx, name, func() (result status, _ error) {
		for _, workload := range workloads {
			ref := kube.RefOf(workload)
			result.milestones = append(result.milestones, pods.milestones(ref)...)
			if ready, wanted, done := rollout(r.observer, ref, workload.GetGeneration()); !done {
				found := diagnose.Findings{diagnose.Resource(r.observer, ref, fmt.Sprintf("%d of %d ready", ready, wanted), false)}
				if !lenient || ready == 0 || !found.Has(diagnose.Cause) {
					result.findings = append(result.findings, found...)
				}
			} else if pods.draining(ref, time.Now()) {
				result.findings = append(result.findings, diagnose.Finding{Object: ref, Text: "an old pod is stopping", Verdict: diagnose.Starting})
			}
		}
		if len(result.findings) > 0 {
			say(result.findings.Headline())
		}
		return result, r.replaceStuckPods(ctx, workloads)
	})
}

func rollout(o *observe.Observer, ref kube.Ref, generation int64) (ready, wanted int32, done bool) {
	var observed int64
	var total, updated int32
	if d := o.Deployments.Get(ref.Namespace, ref.Name); ref.Kind == "Deployment" && d != nil {
		wanted, observed = ptr.Deref(d.Spec.Replicas, 1), d.Status.ObservedGeneration
		total, updated, ready = d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas
	} else if s := o.StatefulSets.Get(ref.Namespace, ref.Name); ref.Kind == "StatefulSet" && s != nil {
		wanted, observed = ptr.Deref(s.Spec.Replicas, 1), s.Status.ObservedGeneration
		total, updated, ready = s.Status.Replicas, s.Status.UpdatedReplicas, s.Status.ReadyReplicas
	} else if d := o.DaemonSets.Get(ref.Namespace, ref.Name); ref.Kind == "DaemonSet" && d != nil {
		wanted, observed = d.Status.DesiredNumberScheduled, d.Status.ObservedGeneration
		total, updated, ready = d.Status.CurrentNumberScheduled, d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable
	}
	return ready, wanted, observed >= generation && total == wanted && updated == wanted && ready == wanted
}

// replaceStuckPods deletes the broken pods of a StatefulSet's earlier template. Kubernetes waits for
// such a pod to become ready before it replaces it, so a bad patch could never be taken back.
func (r *run) replaceStuckPods(ctx context.Context, workloads []*unstructured.Unstructured) error {
	for _, workload := range workloads {
		set := r.observer.StatefulSets.Get(workload.GetNamespace(), workload.GetName())
		if set == nil || set.Status.ObservedGeneration < workload.GetGeneration() {
			continue
		}
		for _, pod := range r.observer.Pods.Under(kube.RefOf(workload)) {
			finding, unready := diagnose.Pod(r.observer, pod)
			if unready && finding.Verdict == diagnose.Cause && pod.Labels["controller-revision-hash"] != set.Status.UpdateRevision {
				if err := r.Client.DeletePod(ctx, pod); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
