package deploy

import (
	"context"
	"fmt"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Uninstall takes what job.Record lists off a cluster that stays. The record goes last, so a run that is
// killed can be repeated. With abandon, the Applications' resources are left behind, and Argo CD need not work.
func Uninstall(ctx context.Context, job Job, abandon bool) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	job.Plan = &plan.Plan{Platform: job.Record.Platform}
	r := &run{Job: job}
	if r.observer, err = observe.Start(ctx, r.Client); err != nil {
		return err
	}
	r.monitor = newMonitor(r.observer, r.Grace)
	if err = r.uninstallPackages(ctx, abandon); err == nil {
		err = progress.Step(r.Reporter, "removal of the core", func(say func(string)) error { return r.uninstallCore(ctx, say) })
	}
	if err != nil {
		return r.explain(ctx, err)
	}
	return nil
}

func (r *run) uninstallPackages(ctx context.Context, abandon bool) error {
	_, err := r.Client.Resource(kube.Ref{Group: argoGroup, Kind: setKind})
	if err == nil {
		err = r.observer.FollowArgoCD(ctx)
	} else if kube.Gone(err) {
		err, abandon = nil, true
	}
	if err != nil {
		return err
	}
	r.Record.Vacate()
	if err := r.Store.WriteRecord(ctx, r.Record); err != nil {
		return err
	} else if abandon {
		return r.unmark(ctx)
	}
	return r.removeObsolete(ctx)
}

func (r *run) uninstallCore(ctx context.Context, say func(string)) error {
	say("restoring CoreDNS")
	dns, err := existing.RestoreDNS(ctx, r.Client)
	if err != nil {
		return err
	}
	objects, err := r.appliedCore(ctx)
	if err != nil {
		return err
	}
	// With its controllers gone, Argo CD cannot delete the resources of Applications that the record does not list.
	say("stopping Argo CD")
	argoNamespace := core.NamespaceOf(core.ArgoCD)
	if err := r.deleteAll(ctx, "Argo CD", only(objects, func(ref kube.Ref) bool { return ref.Namespace == argoNamespace && ref.IsWorkload() })); err != nil {
		return err
	}
	others, err := r.releaseArgoObjects(ctx, slices.Contains(objects, kube.Ref{Kind: "Namespace", Name: argoNamespace}))
	if err != nil {
		return err
	} else if others {
		r.Reporter.Warn("Argo CD's CRDs stay, because the cluster has objects of theirs that are not the platform's")
		objects = only(objects, func(ref kube.Ref) bool { return ref.Kind != "CustomResourceDefinition" })
	}
	objects = append(objects, kube.Ref{Kind: "ConfigMap", Namespace: dnsNamespace, Name: zonesDNSConfig})
	users, err := r.Client.CoreV1().ConfigMaps(dnsNamespace).Get(ctx, userDNSConfig, metav1.GetOptions{})
	if err == nil && len(users.Data) == 1 && users.Data["custom.conf"] == "" { // as it was made
		objects = append(objects, kube.Ref{Kind: "ConfigMap", Namespace: dnsNamespace, Name: userDNSConfig})
	}
	say("deleting its objects")
	if err := r.deleteAll(ctx, "the core", objects); err != nil {
		return err
	}
	if dns != nil {
		if err := r.awaitWorkloads(ctx, core.DNS, []*unstructured.Unstructured{dns}, false, say); err != nil {
			return err
		}
	}
	say("deleting the record")
	return r.deleteAll(ctx, "the record", []kube.Ref{{Kind: "Namespace", Name: record.Namespace}})
}

func only(refs []kube.Ref, wanted func(kube.Ref) bool) []kube.Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref kube.Ref) bool { return !wanted(ref) })
}

// appliedCore returns those of the core's objects that exist, and that a run has applied. The record
// also lists what a killed run never came to, and someone else may have made that since.
func (r *run) appliedCore(ctx context.Context) (applied []kube.Ref, err error) {
	crds, err := core.CRDs()
	if err != nil {
		return nil, err
	}
	listed := slices.Clone(r.Record.Core)
	for _, old := range r.Record.Obsolete {
		if old.Name == record.CoreName {
			listed = append(listed, old.Objects...)
		}
	}
	for _, crd := range crds {
		listed = append(listed, kube.RefOf(crd))
	}
	for _, ref := range listed {
		object, err := r.Client.Get(ctx, ref)
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		if slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.FieldManager }) {
			applied = append(applied, ref)
		}
	}
	return applied, nil
}

// releaseArgoObjects clears the finalizers that only Argo CD would, in its namespace if that is ours.
// It reports whether there are any other objects of Argo CD's kinds.
func (r *run) releaseArgoObjects(ctx context.Context, ours bool) (others bool, err error) {
	for _, resource := range []string{"applicationsets", "applications", "appprojects"} {
		list, err := r.Client.Dynamic.Resource(argo.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return false, fmt.Errorf("listing %s: %w", resource, err)
		}
		for _, object := range list.Items {
			if !ours || object.GetNamespace() != core.NamespaceOf(core.ArgoCD) {
				others = true
				continue
			}
			if resource == "applications" {
				r.Reporter.Warn("the resources of " + kube.RefOf(&object).String() + " stay in the cluster")
			}
			if _, err := r.patch(ctx, kube.RefOf(&object), fields{"metadata": fields{"finalizers": nil}}); err != nil {
				return false, err
			}
		}
	}
	return others, nil
}

// deleteAll deletes objects, and waits until they and their pods are gone.
func (r *run) deleteAll(ctx context.Context, name string, refs []kube.Ref) error {
	for _, ref := range refs {
		if err := r.Client.Delete(ctx, ref); err != nil {
			return err
		}
	}
	return r.monitor.until(ctx, name, func() (status, error) {
		for ; len(refs) > 0; refs = refs[1:] {
			_, err := r.Client.Get(ctx, refs[0])
			if err != nil && !kube.Gone(err) {
				return status{}, fmt.Errorf("reading %s: %w", refs[0], err)
			}
			if err == nil || len(r.observer.Pods.Under(refs[0])) > 0 {
				return status{findings: diagnose.Findings{{Object: refs[0], Text: "is being deleted", Verdict: diagnose.Starting}}}, nil
			}
		}
		return status{}, nil
	})
}
