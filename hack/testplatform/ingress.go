package testplatform

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
)

// startIngress serves the platform's certificate, and routes by host alone. Each page is only a status.
func startIngress(t *testing.T, client kubernetes.Interface) backend {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		ingresses, err := client.NetworkingV1().Ingresses("").List(r.Context(), metav1.ListOptions{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		for _, ingress := range ingresses.Items {
			for _, rule := range ingress.Spec.Rules {
				if rule.Host == host {
					w.WriteHeader(answer(r.Context(), client, ingress.Namespace, rule.HTTP.Paths[0].Backend.Service))
					return
				}
			}
		}
		http.NotFound(w, r)
	}))
	server.TLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		secret, err := client.CoreV1().Secrets("ingress-nginx").Get(hello.Context(), "idpbuilder-cert", metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		return &certificate, err
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return func(context.Context) (string, error) { return server.Listener.Addr().String(), nil }
}

// answer takes a pod to listen on the ports that it declares, and on no other.
func answer(ctx context.Context, client kubernetes.Interface, ns string, to *networkingv1.IngressServiceBackend) int {
	service, err := client.CoreV1().Services(ns).Get(ctx, to.Name, metav1.GetOptions{})
	if err != nil {
		return http.StatusServiceUnavailable
	}
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port == to.Port.Number || port.Name != "" && port.Name == to.Port.Name
	})
	selector := labels.Set(service.Spec.Selector).String()
	pods, err := client.CoreV1().Pods(ns).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil || i < 0 || len(pods.Items) == 0 {
		return http.StatusServiceUnavailable
	}
	target := service.Spec.Ports[i].TargetPort
	for _, port := range pods.Items[0].Spec.Containers[0].Ports {
		if port.ContainerPort == target.IntVal || port.Name != "" && port.Name == target.StrVal {
			return http.StatusOK
		}
	}
	return http.StatusBadGateway
}
