package apply

import (
	"context"
	"fmt"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// UninstallCore takes the core off a cluster that stays. The record goes last, so a run that is killed can be repeated.
func UninstallCore(
	ctx context.Context, env *environment.Environment, monitor *wait.Monitor, reporter progress.Reporter,
	rec record.Record, say func(string),
) error {
	say("restoring CoreDNS")
	dns, err := existing.RestoreDNS(ctx, env.Client)
	if err != nil {
		return err
	}
	objects, err := appliedCore(ctx, env.Client, rec)
	if err != nil {
		return err
	}

	// With its controllers gone, Argo CD cannot delete the resources of Applications that the record does not list.
	say("stopping Argo CD")
	argoNamespace := core.NamespaceOf(core.ArgoCD)
	controllers := slices.DeleteFunc(slices.Clone(objects), func(ref kube.Ref) bool {
		return ref.Namespace != argoNamespace || !ref.IsWorkload()
	})
	if err := monitor.Delete(ctx, env.Client, "Argo CD", controllers...); err != nil {
		return err
	}
	ownNamespace := slices.Contains(objects, kube.Ref{Kind: "Namespace", Name: argoNamespace})
	others, err := releaseArgoObjects(ctx, env.Client, reporter, ownNamespace)
	if err != nil {
		return err
	} else if others {
		reporter.Warn("Argo CD's CRDs stay, because the cluster has objects of theirs that are not the platform's")
		objects = slices.DeleteFunc(objects, func(ref kube.Ref) bool { return ref.Kind == "CustomResourceDefinition" })
	}

	say("deleting its objects")
	objects = append(objects, kube.Ref{Kind: "ConfigMap", Namespace: dnsNamespace, Name: zonesDNSConfig})
	users, err := env.Client.CoreV1().ConfigMaps(dnsNamespace).Get(ctx, userDNSConfig, metav1.GetOptions{})
	if err == nil && len(users.Data) == 1 && users.Data["custom.conf"] == "" { // as it was made
		objects = append(objects, kube.Ref{Kind: "ConfigMap", Namespace: dnsNamespace, Name: userDNSConfig})
	}
	if err := monitor.Delete(ctx, env.Client, "the core", objects...); err != nil {
		return err
	}
	if dns != nil {
		rollouts := &wait.Rollouts{Cluster: env.Cluster, Workloads: []*unstructured.Unstructured{dns}}
		err := monitor.Until(ctx, core.DNS, say, func() (wait.Status, error) { return rollouts.Status(), nil })
		if err != nil {
			return err
		}
	}
	say("deleting the record")
	return monitor.Delete(ctx, env.Client, "the record", kube.Ref{Kind: "Namespace", Name: record.Namespace})
}

// appliedCore returns those of the core's objects that exist, and that a run has applied. The record
// also lists what a killed run never came to, and someone else may have made that since.
func appliedCore(ctx context.Context, client *kube.Client, rec record.Record) (applied []kube.Ref, _ error) {
	listed := slices.Clone(rec.Core)
	for _, old := range rec.Obsolete {
		if old.Name == record.CoreName {
			listed = append(listed, old.Objects...)
		}
	}
	for _, plural := range argoResources() {
		listed = append(listed, kube.Ref{
			Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: plural + "." + argocd.Group,
		})
	}
	ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager }
	for _, ref := range listed {
		object, err := client.Get(ctx, ref)
		if err != nil && !kube.Gone(err) {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		} else if err == nil && slices.ContainsFunc(object.GetManagedFields(), ours) {
			applied = append(applied, ref)
		}
	}
	return applied, nil
}

// releaseArgoObjects clears the finalizers that only Argo CD would, in its namespace if that is ours.
// It reports whether there are any other objects of Argo CD's kinds.
func releaseArgoObjects(
	ctx context.Context, client *kube.Client, reporter progress.Reporter, ownNamespace bool,
) (others bool, _ error) {
	for _, resource := range argoResources() {
		list, err := client.Dynamic.Resource(argo.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return false, fmt.Errorf("listing %s: %w", resource, err)
		}
		for _, object := range list.Items {
			ref := kube.RefOf(&object)
			if !ownNamespace || ref.Namespace != core.NamespaceOf(core.ArgoCD) {
				others = true
				continue
			}
			if ref.Kind == argocd.ApplicationKind {
				reporter.Warn("the resources of " + ref.String() + " stay in the cluster")
			}
			if _, err := client.Patch(ctx, ref, argocd.Release()); err != nil {
				return false, err
			}
		}
	}
	return others, nil
}
