package existing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// checker collects what stands in a plan's way. After its first error it reads nothing more.
type checker struct {
	client   *kube.Client
	problems problem.List
	err      error
}

// Clashes returns what a plan would take over, or cannot have, in a cluster with the given record.
func Clashes(
	ctx context.Context, client *kube.Client, p *plan.Plan, reference []string, had record.Record,
) (problem.List, error) {
	c := &checker{client: client}
	if had.Format == 0 {
		c.firstInstall(ctx)
	}
	c.objects(ctx, p, had)
	c.software(ctx, p, reference, had)
	c.zones(ctx, p)
	return c.problems, c.err
}

// clash reports something of the cluster's own that is in the way.
func (c *checker) clash(format string, args ...any) {
	c.problems.Errorf(problem.Place{}, format+": remove it, or use another cluster", args...)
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
			c.clash("the cluster has an Argo CD that idpbuilder did not install (%s)", ref)
			break
		}
	}
	if own := c.find(ctx, kube.Ref{Kind: "Namespace", Name: record.Namespace}); own != nil && !record.Made(own) {
		c.clash("the cluster has a namespace %s that idpbuilder did not make", record.Namespace)
	}
	classes, err := c.client.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("listing IngressClasses: %w", err))
		return
	}
	for _, class := range classes.Items {
		if class.Name == "nginx" || class.Spec.Controller == "k8s.io/ingress-nginx" {
			c.clash("the cluster has an ingress that idpbuilder did not install (IngressClass %s)", class.Name)
			return
		}
	}
	ingresses, err := c.client.NetworkingV1().Ingresses("").List(ctx, metav1.ListOptions{})
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("listing Ingresses: %w", err))
		return
	}
	for _, ingress := range ingresses.Items {
		class := ingress.Spec.IngressClassName
		if class != nil && *class == "nginx" || ingress.Annotations["kubernetes.io/ingress.class"] == "nginx" {
			c.clash("Ingress %s/%s has the class nginx, so the platform's ingress would take it over",
				ingress.Namespace, ingress.Name)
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
		// What is in one of the core's namespaces goes with it, and firstInstall has looked at IngressClasses.
		inCore := slices.Contains(next.Core, kube.Ref{Kind: "Namespace", Name: ref.Namespace})
		if ours[ref] || inCore || ref.Kind == "IngressClass" && had.Format == 0 {
			continue
		}
		if ours[ref] = true; c.find(ctx, ref) != nil {
			c.clash("the cluster has %s, which idpbuilder did not make and will not take over", ref)
		}
	}
}

// zones looks for DNS zones that CoreDNS cannot be given. It would not start with one of them twice.
func (c *checker) zones(ctx context.Context, p *plan.Plan) {
	if c.err != nil || !slices.ContainsFunc(p.Packages, func(pkg *plan.Package) bool { return len(pkg.Spec.DNS) > 0 }) {
		return
	}
	var dns clusterDNS
	if dns, c.err = readCoreDNS(ctx, c.client); c.err != nil {
		return
	}
	for _, pkg := range p.Packages {
		for _, zone := range pkg.Spec.DNS {
			if !p.Platform.Existing.DNS || dns.config == nil {
				c.problems.Errorf(zone.At,
					"%s needs the zone %s, and this cluster's CoreDNS cannot be extended: leave the package out", pkg.Name, zone.Zone)
			} else if serves(dns.config.Data["Corefile"], zone.Zone) {
				c.problems.Errorf(zone.At,
					"%s needs the zone %s, which the cluster's own Corefile has: leave the package out", pkg.Name, zone.Zone)
			}
		}
	}
}
