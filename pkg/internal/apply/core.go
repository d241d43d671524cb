// Package apply carries out a plan on a running cluster. Each step is a function that can be repeated,
// and that returns once what it has applied is healthy.
package apply

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Core applies the components side by side, and waits for them. It calls withGitea as soon as Gitea is ready.
func Core(
	ctx context.Context, env *environment.Environment, monitor *wait.Monitor, reporter progress.Reporter, p *plan.Plan,
	withGitea func(context.Context) error,
) error {
	env.Current = environment.Current{}
	group, running := errgroup.WithContext(ctx)
	for _, name := range core.Components() {
		group.Go(func() error {
			err := progress.Step(reporter, name, func(say func(string)) error {
				workloads, err := component(running, env, p, name)
				if err != nil {
					return err
				}
				rollouts := &wait.Rollouts{Cluster: env.Cluster, Workloads: workloads, AcceptOldPods: name == core.DNS}
				err = monitor.Until(running, name, say, func() (wait.Status, error) {
					return rollouts.Status(), replaceStuckPods(running, env, workloads)
				})
				if err != nil || name != core.Gitea {
					return err
				}
				return env.Gitea.Login(running)
			})
			if err != nil || name != core.Gitea {
				return err
			}
			return withGitea(running)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	env.Current.Core = coreDigest(p)
	return env.Cluster.FollowArgoCD(ctx)
}

// CoreIsCurrent reports whether an earlier pass in the environment has brought the core to a plan.
func CoreIsCurrent(env *environment.Environment, p *plan.Plan) bool {
	return env.Cluster.FollowsArgoCD() && env.Current.Core == coreDigest(p)
}

// coreDigest reads the nodes as they are. Each save under dev waits for it, and making objects of them is slow.
func coreDigest(p *plan.Plan) [sha256.Size]byte {
	text := fmt.Append(nil, p.Platform)
	for _, name := range core.Components() {
		for _, object := range p.Core[name] {
			yamldoc.Walk(object.Node, func(node *yaml.Node) {
				for _, number := range []int{int(node.Kind), int(node.Style), len(node.Content), len(node.Tag), len(node.Value)} {
					text = binary.AppendVarint(text, int64(number))
				}
				text = append(append(text, node.Tag...), node.Value...)
			})
		}
	}
	return sha256.Sum256(text)
}

// component applies one component, and returns its workloads as stored.
func component(
	ctx context.Context, env *environment.Environment, p *plan.Plan, name string,
) ([]*unstructured.Unstructured, error) {
	switch name {
	case core.DNS:
		return coreDNS(ctx, env, p)
	case core.ArgoCD:
		if err := argoCRDs(ctx, env.Client); err != nil {
			return nil, err
		}
	}
	return env.Client.ApplyAll(ctx, objectsOf(p, name))
}

func objectsOf(p *plan.Plan, component string) (objects []*unstructured.Unstructured) {
	for _, doc := range p.Core[component] {
		object := doc.Unstructured()
		annotations := map[string]string{argocd.OptionsAnnotation: argocd.NeverDelete}
		maps.Copy(annotations, object.GetAnnotations())
		object.SetAnnotations(annotations)
		objects = append(objects, object)
	}
	return objects
}

// replaceStuckPods deletes the broken pods of a StatefulSet's earlier template. Kubernetes waits for
// such a pod to become ready before it replaces it, so a bad patch could never be taken back.
func replaceStuckPods(ctx context.Context, env *environment.Environment, workloads []*unstructured.Unstructured) error {
	for _, workload := range workloads {
		set := env.Cluster.StatefulSets.Get(workload.GetNamespace(), workload.GetName())
		if set == nil || set.Status.ObservedGeneration < workload.GetGeneration() {
			continue
		}
		for _, pod := range env.Cluster.Pods.Under(kube.RefOf(workload)) {
			finding, unready := diagnose.Pod(env.Cluster, pod, time.Now())
			outdated := pod.Labels[appsv1.ControllerRevisionHashLabelKey] != set.Status.UpdateRevision
			if unready && finding.Kind == diagnose.Cause && outdated {
				if err := env.Client.DeletePod(ctx, pod); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// restoreCore undoes what Applications that are now gone had written over the core's objects.
func restoreCore(ctx context.Context, env *environment.Environment, p *plan.Plan, family []*argo.Application) error {
	written := map[kube.Ref]bool{}
	for _, app := range family {
		for _, resource := range app.Status.Resources {
			written[argocd.ResourceRef(resource)] = true
		}
	}
	for _, name := range core.Components() {
		overwritten := slices.DeleteFunc(objectsOf(p, name), func(object *unstructured.Unstructured) bool {
			return !written[kube.RefOf(object)]
		})
		if len(overwritten) > 0 {
			if _, err := component(ctx, env, p, name); err != nil {
				return err
			}
		}
		for _, planned := range overwritten {
			if err := dropAdditions(ctx, env.Client, planned); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropAdditions removes what applying an object would leave: Argo CD's tracking, and others' keys in a ConfigMap.
func dropAdditions(ctx context.Context, client *kube.Client, planned *unstructured.Unstructured) error {
	ref, patch := kube.RefOf(planned), kube.Annotations(kube.Fields{argocd.TrackingAnnotation: nil})
	live, err := client.Get(ctx, ref)
	if kube.Gone(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", ref, err)
	}
	if present, ok := live.Object["data"].(kube.Fields); ok && ref.Kind == "ConfigMap" {
		wanted, _ := planned.Object["data"].(kube.Fields)
		added := kube.Fields{}
		for key := range present {
			if wanted[key] == nil {
				added[key] = nil
			}
		}
		patch["data"] = added
	}
	_, err = client.Patch(ctx, ref, patch)
	return err
}
