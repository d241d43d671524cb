package existing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// warnings names what may undo or bypass our changes to a CoreDNS that can be extended.
func (d clusterDNS) warnings(ctx context.Context, client kubernetes.Interface) (problems problem.List, err error) {
	// EKS leaves no label on an add-on that it manages. It writes its fields again only now and then.
	if managedBy(d.config, "eks") || managedBy(d.deployment, "eks") {
		problems.Warnf(problem.Place{}, "EKS manages this cluster's CoreDNS, and an update of that add-on can take "+
			"the platform's names out of it: update it with --resolve-conflicts PRESERVE, or run create again afterwards")
	}
	cache, err := bypassingCache(ctx, client)
	if cache != "" {
		problems.Warnf(problem.Place{}, "NodeLocal DNSCache (DaemonSet kube-system/%s) sends names outside the cluster's "+
			"domain past CoreDNS, so pods will not find the platform's URLs or packages' DNS zones: "+
			"in its Corefile, forward the root zone to the same address as cluster.local", cache)
	}
	return problems, err
}

// bypassingCache returns the name of a NodeLocal DNSCache that is not known to send every question to CoreDNS.
func bypassingCache(ctx context.Context, client kubernetes.Interface) (string, error) {
	sets, err := client.AppsV1().DaemonSets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", fmt.Errorf("listing the DaemonSets in kube-system: %w", err)
	}
	// Its installers differ in names and labels, but not in the image.
	isCache := func(container corev1.Container) bool { return strings.Contains(container.Image, "dns-node-cache") }
	for _, set := range sets.Items {
		if !slices.ContainsFunc(set.Spec.Template.Spec.Containers, isCache) {
			continue
		}
		var corefile string
		for _, name := range mountedConfigMaps(set.Spec.Template.Spec) {
			config, err := client.CoreV1().ConfigMaps(set.Namespace).Get(ctx, name, metav1.GetOptions{})
			if err == nil {
				corefile += config.Data["Corefile"]
			} else if !apierrors.IsNotFound(err) {
				return "", fmt.Errorf("reading ConfigMap kube-system/%s: %w", name, err)
			}
		}
		if root := upstream(corefile, "."); root == "" || root != upstream(corefile, "cluster.local") {
			return set.Name, nil
		}
	}
	return "", nil
}
