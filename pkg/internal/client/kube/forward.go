package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// PodsOf returns the pods that a Service selects, without those that are being deleted.
func (c *Client) PodsOf(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error) {
	if len(service.Spec.Selector) == 0 {
		return nil, nil
	}
	selector := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	pods, err := c.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
}

// Ready reports whether a pod is ready.
func Ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (c *Client) readyPod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	service, err := c.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pods, err := c.PodsOf(ctx, service)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return Ready(&pod) })
	if i < 0 {
		return nil, fmt.Errorf("no pod of Service %s/%s is ready", namespace, name)
	}
	return &pods[i], nil
}

// Tunnel is a loopback port that leads to a pod, through the API server.
type Tunnel struct {
	// Address works until Close, or until the pod goes or a connection through it fails.
	Address string
	// Close frees the port and the connection to the API server. It may be called more than once.
	Close func()
}

// OpenTunnel forwards a loopback port to a port of a ready pod of a Service. ctx bounds only the opening.
func (c *Client) OpenTunnel(ctx context.Context, namespace, name string, port int) (*Tunnel, error) {
	pod, err := c.readyPod(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	dialer, err := c.portForwardDialer(pod)
	if err != nil {
		return nil, err
	}
	stop, ready, failed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreaming(
		dialer, []string{"127.0.0.1"}, []string{fmt.Sprintf("0:%d", port)}, stop, ready, io.Discard, io.Discard)
	if err != nil {
		return nil, err
	}
	tunnel := &Tunnel{Close: sync.OnceFunc(func() { close(stop) })}
	go func() { failed <- forwarder.ForwardPorts() }()
	select {
	case <-ctx.Done():
		tunnel.Close()
		return nil, context.Cause(ctx)
	case err := <-failed:
		return nil, fmt.Errorf("forwarding a port to Pod %s/%s: %w", namespace, pod.Name, err)
	case <-ready:
	}
	ports, _ := forwarder.GetPorts() // it fails only before ready
	tunnel.Address = fmt.Sprintf("127.0.0.1:%d", ports[0].Local)
	return tunnel, nil
}

// portForwardDialer tries WebSocket and then SPDY, as kubectl does.
// Some gateways refuse SPDY, and old API servers and some proxies refuse WebSocket.
func (c *Client) portForwardDialer(pod *corev1.Pod) (httpstream.Dialer, error) {
	url := c.CoreV1().RESTClient().Post().
		Resource("pods").Namespace(pod.Namespace).Name(pod.Name).SubResource("portforward").URL()
	first, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, c.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	second := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	return portforward.NewFallbackDialerForStreaming(first, second, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}
