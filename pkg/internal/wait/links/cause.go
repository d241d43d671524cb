package links

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

const noRoute = "no Ingress leads it to a Service"

// causeOf follows a page from its Ingress to its pods, and says where that ends.
// It is certain of a fault that will not pass by itself.
func causeOf(ctx context.Context, client *kube.Client, cluster *observe.Observer, page *url.URL) (string, bool) {
	ingresses, err := client.NetworkingV1().Ingresses("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Sprintf("listing Ingresses: %v", err), false
	}
	ingress, backend := route(ingresses.Items, page)
	if backend == nil {
		return noRoute, false
	}
	cause, certain := backendFault(cluster, ingress.Namespace, backend)
	name := ingress.Namespace + "/" + ingress.Name
	return fmt.Sprintf("Ingress %s leads to Service %s, %s", name, backend.Name, cause), certain
}

// route returns the backend with the longest path that matches a page. Of a pattern, only the plain start is compared.
func route(ingresses []networkingv1.Ingress, page *url.URL) (
	by networkingv1.Ingress, backend *networkingv1.IngressServiceBackend,
) {
	longest := -1
	for _, ingress := range ingresses {
		for _, rule := range ingress.Spec.Rules {
			if matches, _ := path.Match(cmp.Or(rule.Host, "*"), page.Hostname()); !matches || rule.HTTP == nil {
				continue
			}
			for _, one := range rule.HTTP.Paths {
				prefix, _, _ := strings.Cut(one.Path, "(")
				if strings.HasPrefix(page.Path+"/", prefix) && len(rule.Host)+len(prefix) > longest {
					by, backend, longest = ingress, one.Backend.Service, len(rule.Host)+len(prefix)
				}
			}
		}
	}
	return by, backend
}

func backendFault(
	cluster *observe.Observer, namespace string, backend *networkingv1.IngressServiceBackend,
) (cause string, certain bool) {
	service := cluster.Services.Get(namespace, backend.Name)
	if service == nil {
		var names []string
		for _, other := range cluster.Services.All() {
			if other.Namespace == namespace {
				names = append(names, other.Name)
			}
		}
		return "which does not exist" + problem.Suggest(backend.Name, names), true
	}
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port == backend.Port.Number || port.Name != "" && port.Name == backend.Port.Name
	})
	pods := cluster.PodsOf(service)
	switch {
	case len(service.Spec.Selector) == 0:
		return "whose endpoints do not answer", false
	case i < 0:
		return "which has no port " + cmp.Or(backend.Port.Name, fmt.Sprint(backend.Port.Number)), true
	case len(pods) == 0:
		return fmt.Sprintf("whose selector %s matches no pod", labels.Set(service.Spec.Selector)), true
	case !slices.ContainsFunc(pods, kube.Ready):
		return "none of whose pods is ready", false
	}
	target := service.Spec.Ports[i].TargetPort
	var declared []string
	for _, container := range pods[0].Spec.Containers {
		for _, port := range container.Ports {
			if port.ContainerPort == target.IntVal || port.Name != "" && port.Name == target.StrVal {
				return "whose pods do not answer on its targetPort " + target.String(), false
			}
			declared = append(declared, fmt.Sprint(port.ContainerPort))
		}
	}
	// A pod may listen on a port that it does not declare, but a name must be declared.
	return fmt.Sprintf("whose pods do not answer on its targetPort %s (the ports that they declare: %s)",
		target.String(), cmp.Or(strings.Join(declared, ", "), "none")), target.Type == intstr.String
}
