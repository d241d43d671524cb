package guest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/record"
)

const anotherCluster = "remove it, or use another cluster"

// checker collects what stands in a plan's way.
type checker struct {
	client      *kube.Client
	problems    problem.List
	err         error
	deployments *appsv1.DeploymentList
}

// Clashes returns what a plan would take over, or cannot have, in a cluster with the given record.
func Clashes(ctx context.Context, client *kube.Client, p *plan.Plan, reference []string, had record.Record) (problem.List, error) {
	c := &checker{client: client}
	if had.Format == 0 {
		c.firstInstall(ctx)
	}
	c.objects(ctx, p, had)
	for _, pkg := range p.Packages {
		installed := slices.ContainsFunc(had.Packages, func(old record.Package) bool { return old.ID == pkg.ID }) || had.Removing(pkg.Name)
		if pkg.Builtin && !installed {
			c.software(ctx, pkg.ID, slices.Contains(reference, pkg.ID))
		}
		if len(pkg.Spec.DNS) > 0 && !p.Platform.Guest.DNS {
			c.problems.Errorf(pkg.Spec.DNS[0].At, "%s needs a DNS zone, and this cluster's CoreDNS cannot be extended: leave the package out", pkg.Name)
		}
	}
	return c.problems, c.err
}

// find returns an object, or nil.
func (c *checker) find(ctx context.Context, ref kube.Ref) metav1.Object {
	if c.err != nil {
		return nil
	}
	object, err := c.client.Get(ctx, ref)
	if err == nil {
		return object
	} else if !kube.Gone(err) {
		c.err = fmt.Errorf("reading %s: %w", ref, err)
	}
	return nil
}

// firstInstall looks for an Argo CD or an ingress under any name.
func (c *checker) firstInstall(ctx context.Context) {
	crds, err := core.CRDs()
	c.err = err
	for _, object := range crds {
		if ref := kube.RefOf(object); c.find(ctx, ref) != nil {
			c.problems.Errorf(problem.Place{}, "the cluster has an Argo CD that idpbuilder did not install (%s): %s", ref, anotherCluster)
			break
		}
	}
	if own := c.find(ctx, kube.Ref{Kind: "Namespace", Name: record.Namespace}); own != nil && !record.Made(own) {
		c.problems.Errorf(problem.Place{}, "the cluster has a namespace %s that idpbuilder did not make: %s", record.Namespace, anotherCluster)
	}
	classes, err := c.client.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("listing IngressClasses: %w", err))
		return
	}
	for _, class := range classes.Items {
		if class.Name == "nginx" || class.Spec.Controller == "k8s.io/ingress-nginx" {
			c.problems.Errorf(problem.Place{}, "the cluster has an ingress that idpbuilder did not install (IngressClass %s): %s", class.Name, anotherCluster)
			return
		}
	}
	ingresses, err := c.client.NetworkingV1().Ingresses("").List(ctx, metav1.ListOptions{})
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("listing Ingresses: %w", err))
		return
	}
	for _, ingress := range ingresses.Items {
		if class := ingress.Spec.IngressClassName; class != nil && *class == "nginx" || ingress.Annotations["kubernetes.io/ingress.class"] == "nginx" {
			c.problems.Errorf(problem.Place{}, "Ingress %s/%s has the class nginx, so the platform's ingress would take it over: %s", ingress.Namespace, ingress.Name, anotherCluster)
			return
		}
	}
}

// software looks for the cluster's own copy of what a built-in package runs. It goes by the
// image's name: an installation can have any other, and CRDs outlive it.
func (c *checker) software(ctx context.Context, builtin string, member bool) {
	image := map[string]string{"argo-workflows": "workflow-controller", "crossplane": "crossplane", "external-secrets": "external-secrets",
		"metacontroller": "metacontroller", "metrics-server": "metrics-server"}[builtin]
	if image == "" || c.err != nil {
		return
	}
	if c.deployments == nil {
		if c.deployments, c.err = c.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{}); c.err != nil {
			c.err = fmt.Errorf("listing Deployments: %w", c.err)
			return
		}
	}
	advice := "leave the package out"
	if member {
		advice = "add --without " + builtin
	}
	named := regexp.MustCompile(`(^|[/-])` + image + `([:@][^/]*)?$`)
	for _, d := range c.deployments.Items {
		if slices.ContainsFunc(d.Spec.Template.Spec.Containers, func(container corev1.Container) bool { return named.MatchString(container.Image) }) {
			c.problems.Errorf(problem.Place{}, "the cluster has its own %s (Deployment %s/%s), which idpbuilder will not take over: %s", builtin, d.Namespace, d.Name, advice)
			return
		}
	}
}

// objects looks for those that a run would write itself, and that the record does not list.
func (c *checker) objects(ctx context.Context, p *plan.Plan, had record.Record) {
	ours, next := map[kube.Ref]bool{}, record.Record{}
	for _, ref := range had.Objects() {
		ours[ref] = true
	}
	next.Adopt(p, false)
	for _, ref := range next.Objects() {
		// What is in one of the core's namespaces goes with it.
		if ours[ref] || slices.Contains(next.Core, kube.Ref{Kind: "Namespace", Name: ref.Namespace}) || ref.Kind == "IngressClass" && had.Format == 0 {
			continue
		}
		if ours[ref] = true; c.find(ctx, ref) != nil {
			c.problems.Errorf(problem.Place{}, "the cluster has %s, which idpbuilder did not make and will not take over: %s", ref, anotherCluster)
		}
	}
}
