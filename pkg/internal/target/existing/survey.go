// Package existing fits a platform into a cluster that idpbuilder did not make, and takes nothing over.
package existing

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
	_ "k8s.io/client-go/plugin/pkg/client/auth" // such a cluster's kubeconfig may name the oidc auth provider

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// Survey finds out what a cluster offers, and changes nothing. The problems say what it lacks.
func Survey(ctx context.Context, client kubernetes.Interface) (g settings.Existing, problems problem.List, err error) {
	g.On = true
	if g.ServiceRange, err = serviceRange(ctx, client); err != nil {
		return g, nil, fmt.Errorf("finding the cluster's Service range: %w", err)
	}
	if g.IngressNode, err = hasIngressNode(ctx, client); err != nil {
		return g, nil, err
	}

	dns, err := readCoreDNS(ctx, client)
	if err != nil {
		return g, nil, err
	}
	if domains := dns.domains(); len(domains) > 0 && !slices.Contains(domains, "cluster.local") {
		problems.Errorf(problem.Place{}, "the cluster's domain is %s, and the platform needs cluster.local", domains[0])
	}
	obstacle := dns.obstacle()
	if g.DNS = obstacle == ""; !g.DNS {
		problems.Warnf(problem.Place{}, "CoreDNS cannot be extended, because %s: "+
			"pods reach the platform's URLs only if your own DNS leads them to the ingress", obstacle)
	} else {
		warnings, err := dns.warnings(ctx, client)
		if err != nil {
			return g, nil, err
		}
		problems.Add(warnings)
	}

	classes, err := client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return g, nil, fmt.Errorf("listing the cluster's StorageClasses: %w", err)
	}
	if !slices.ContainsFunc(classes.Items, func(class storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
	}) {
		problems.Warnf(problem.Place{}, "the cluster has no default StorageClass: "+
			"mark one, or give PersistentVolumeClaim gitea-shared-storage a storageClassName with --patch")
	}
	return g, problems, nil
}

// Name returns a name for a platform on the cluster that no other cluster's has.
func Name(ctx context.Context, client kubernetes.Interface) (string, error) {
	system, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the namespace kube-system: %w", err)
	}
	return fmt.Sprintf("cluster-%.8s", system.UID), nil
}

// hasIngressNode reports whether a node is labelled for an ingress, and no other controller has its ports.
func hasIngressNode(ctx context.Context, client kubernetes.Interface) (bool, error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "ingress-ready=true"})
	if err != nil {
		return false, fmt.Errorf("listing the cluster's nodes: %w", err)
	}
	for _, node := range nodes.Items {
		pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node.Name})
		if err != nil {
			return false, fmt.Errorf("listing the pods of the node %s: %w", node.Name, err)
		}
		if !slices.ContainsFunc(pods.Items, holdsWebPort) {
			return true, nil
		}
	}
	return false, nil
}

// holdsWebPort passes over our own ingress, which an earlier run has put there.
func holdsWebPort(pod corev1.Pod) bool {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort == 80 || port.HostPort == 443 {
				return pod.Namespace != core.NamespaceOf(core.Ingress)
			}
		}
	}
	return false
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
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	_, err = client.CoreV1().Services(metav1.NamespaceDefault).Create(ctx, trial, dryRun)
	match := regexp.MustCompile(`range of valid IPs is ([0-9a-f.:]+/\d+)`).FindStringSubmatch(fmt.Sprint(err))
	if match != nil {
		return match[1], nil
	}
	return "", ctx.Err()
}
