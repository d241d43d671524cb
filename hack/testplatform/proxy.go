package testplatform

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// Refusal is the message of each request that the proxy refuses.
const Refusal = "the gateway refuses this request"

// Proxy stands in front of the API server. It answers port-forwarding itself, which would need a kubelet.
type Proxy struct {
	url     string
	refused atomic.Pointer[func(*http.Request) bool]
}

// backend returns the address that stands for the pods of one namespace.
type backend func(context.Context) (string, error)

func startProxy(t *testing.T, config *rest.Config, backends map[string]backend) *Proxy {
	t.Helper()
	target, err := url.Parse(config.Host)
	must(t, err)
	upstream, proxy, routes := httputil.NewSingleHostReverseProxy(target), &Proxy{}, http.NewServeMux()
	upstream.ErrorLog = log.New(io.Discard, "", 0) // every watch ends as a cancelled request
	upstream.Transport, err = rest.TransportFor(config)
	must(t, err)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if refused := proxy.refused.Load(); refused == nil || !(*refused)(r) {
			upstream.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(metav1.Status{ // the client may have gone
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: Refusal,
		})
	})
	for namespace, backend := range backends {
		routes.Handle("/api/v1/namespaces/"+namespace+"/pods/{name}/portforward", backend)
	}
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	proxy.url = server.URL
	return proxy
}

// Refuse answers the requests that match with 403 Forbidden, until the test ends.
func (p *Proxy) Refuse(t *testing.T, matches func(*http.Request) bool) {
	p.refused.Store(&matches)
	t.Cleanup(func() { p.refused.Store(nil) })
}

// ServeHTTP forwards a port over SPDY. The handshake refuses WebSocket, as some gateways do.
func (b backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address, err := b(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(s httpstream.Stream, sent <-chan struct{}) error {
		go func() {
			<-sent
			defer s.Close()
			if s.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
				splice(s, address)
			}
		}()
		return nil
	})
	if connection != nil {
		<-connection.CloseChan()
	}
}

// splice joins a stream to an address. The client sees any fault as the end of its connection.
func splice(stream io.ReadWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, stream)
	}()
	_, _ = io.Copy(stream, server)
}
