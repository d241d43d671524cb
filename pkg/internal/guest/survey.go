// Package guest fits a platform into a cluster that idpbuilder did not make, and takes nothing over.
package guest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/idpbuilder/idpbuilder/pkg/internal/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/settings"
)

// Survey finds out what a cluster offers, and changes nothing. The problems say what it lacks.
func Survey(ctx context.Context, client kubernetes.Interface) (g settings.Guest, problems problem.List, err error) {
	g.On = true
	if g.ServiceRange, err = serviceRange(ctx, client); err != nil {
		return g, nil, fmt.Errorf("finding the cluster's Service range: %w", err)
	}
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "ingress-ready=true", Limit: 1})
	if err != nil {
		return g, nil, fmt.Errorf("listing the cluster's nodes: %w", err)
	}
	g.IngressNode = len(nodes.Items) > 0

	dns, err := readCoreDNS(ctx, client)
	if err != nil {
		return g, nil, err
	}
	if domains := dns.domains(); len(domains) > 0 && !slices.Contains(domains, "cluster.local") {
		problems.Errorf(problem.Place{}, "the cluster's domain is %s, and the platform needs cluster.local", domains[0])
	}
	obstacle := dns.obstacle()
	if g.DNS = obstacle == ""; !g.DNS {
		problems.Warnf(problem.Place{}, "CoreDNS cannot be extended, because %s: pods reach the platform's URLs only if your own DNS leads them to the ingress", obstacle)
	}

	classes, err := client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return g, nil, fmt.Errorf("listing the cluster's StorageClasses: %w", err)
	}
	if !slices.ContainsFunc(classes.Items, func(class storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
	}) {
		problems.Warnf(problem.Place{}, "the cluster has no default StorageClass: mark one, or give PersistentVolumeClaim gitea-shared-storage a storageClassName with --patch")
	}
	return g, problems, nil
}

func serviceRange(ctx context.Context, client kubernetes.Interface) (string, error) {
	list, err := client.NetworkingV1().ServiceCIDRs().List(ctx, metav1.ListOptions{})
	if err == nil {
		var ranges []string
		for _, item := range list.Items {
			ranges = append(ranges, item.Spec.CIDRs...)
		}
		slices.Sort(ranges)
		return strings.Join(slices.Compact(ranges), ","), nil
	} else if !apierrors.IsNotFound(err) {
		return "", err
	}
	// Before Kubernetes 1.33, the API server names the range only when it refuses an address outside it.
	trial := &corev1.Service{ObjectMeta: metav1.ObjectMeta{GenerateName: "trial-"},
		Spec: corev1.ServiceSpec{ClusterIP: "192.0.2.1", Ports: []corev1.ServicePort{{Port: 80}}}}
	_, err = client.CoreV1().Services(metav1.NamespaceDefault).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if match := regexp.MustCompile(`range of valid IPs is ([0-9a-f.:]+/\d+)`).FindStringSubmatch(fmt.Sprint(err)); match != nil {
		return match[1], nil
	}
	return "", ctx.Err()
}
