package existing

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

type workload struct {
	kube.Ref
	containers []corev1.Container
}

func listWorkloads(ctx context.Context, client kubernetes.Interface) (all []workload, err error) {
	add := func(kind string, object metav1.ObjectMeta, pod corev1.PodSpec) {
		all = append(all, workload{kube.Ref{Kind: kind, Namespace: object.Namespace, Name: object.Name}, pod.Containers})
	}
	deployments, err := client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing Deployments: %w", err)
	}
	for _, d := range deployments.Items {
		add("Deployment", d.ObjectMeta, d.Spec.Template.Spec)
	}
	sets, err := client.AppsV1().StatefulSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing StatefulSets: %w", err)
	}
	for _, s := range sets.Items {
		add("StatefulSet", s.ObjectMeta, s.Spec.Template.Spec)
	}
	return all, nil
}

// runs reports whether a workload is the controller of a built-in package, of which a cluster can have only one.
// It goes by the image's name: an installation can have any other, and CRDs outlive it.
func (w workload) runs(builtin string) bool {
	image := map[string]string{
		"argo-workflows":   "workflow-controller",
		"crossplane":       "crossplane",
		"external-secrets": "external-secrets",
		"metacontroller":   "metacontroller",
		"metrics-server":   "metrics-server",
	}[builtin]
	return image != "" && slices.ContainsFunc(w.containers, func(container corev1.Container) bool {
		return regexp.MustCompile(`(^|[/-])` + image + `([:@][^/]*)?$`).MatchString(container.Image)
	})
}

// software looks for what the built-in packages that a run adds would take over: the cluster's own
// copy of their controller, or whatever runs in their namespace.
func (c *checker) software(ctx context.Context, p *plan.Plan, reference []string, had record.Record) {
	var added []*plan.Package
	shared := []string{metav1.NamespaceDefault}
	for _, component := range core.Components() {
		shared = append(shared, core.NamespaceOf(component))
	}
	for _, pkg := range p.Packages {
		installed := slices.ContainsFunc(had.Packages, func(old record.Package) bool { return old.ID == pkg.ID })
		if installed || had.Removing(pkg.Name) {
			shared = append(shared, pkg.Destinations()...)
		} else if pkg.Builtin {
			added = append(added, pkg)
		}
	}
	if c.err != nil || len(added) == 0 {
		return
	}
	var workloads []workload
	workloads, c.err = listWorkloads(ctx, c.client)
	for _, pkg := range added {
		advice, namespaces := "leave the package out", pkg.Destinations()
		if slices.Contains(reference, pkg.ID) {
			advice = "add --without " + pkg.ID
		}
		if i := slices.IndexFunc(workloads, func(w workload) bool {
			return w.runs(pkg.ID) || slices.Contains(namespaces, w.Namespace) && !slices.Contains(shared, w.Namespace)
		}); i >= 0 {
			c.problems.Errorf(problem.Place{},
				"%s would clash with the cluster's own %s, which idpbuilder will not take over: %s",
				pkg.ID, workloads[i].Ref, advice)
		}
	}
}
