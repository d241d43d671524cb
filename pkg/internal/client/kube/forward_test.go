package kube

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// gateway is an API server with one Service, whose pod says hello. It allows one protocol for forwarding,
// and closes ended when the client hangs up.
func gateway(t *testing.T, protocol string, ended chan<- struct{}) *Client {
	greet := func(stream httpstream.Stream, replySent <-chan struct{}) error {
		go func() {
			if <-replySent; stream.Headers().Get("streamType") == "data" {
				_, _ = io.WriteString(stream, "hello")
			}
			_ = stream.Close()
		}()
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		var connection httpstream.Connection
		switch {
		case strings.HasSuffix(r.URL.Path, "/services/web"):
			_, _ = io.WriteString(w, `{"metadata": {"namespace": "n"}, "spec": {"selector": {"a": "b"}}}`)
		case strings.HasSuffix(r.URL.Path, "/pods"):
			_, _ = io.WriteString(w, `{"items": [{"metadata": {"namespace": "n", "name": "p"},
				"status": {"conditions": [{"type": "Ready", "status": "True"}]}}]}`)
		case r.Header.Get("Upgrade") != protocol:
			http.Error(w, "refused by the gateway", http.StatusBadRequest)
		case protocol == "websocket":
			if socket, err := (&websocket.Upgrader{Subprotocols: websocket.Subprotocols(r)}).Upgrade(w, r, nil); err == nil {
				connection, _ = spdy.NewServerConnection(portforward.NewTunnelingConnection("server", socket), greet)
			}
		default:
			w.Header().Set(httpstream.HeaderProtocolVersion, portforward.PortForwardProtocolV1Name)
			connection = spdy.NewResponseUpgrader().UpgradeResponse(w, r, greet)
		}
		if connection != nil {
			<-connection.CloseChan()
			close(ended)
		}
	}))
	t.Cleanup(server.Close)
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestTunnelWorksOverEitherProtocolAndCloses(t *testing.T) {
	for _, protocol := range []string{"websocket", "SPDY/3.1"} {
		ended := make(chan struct{})
		tunnel, err := gateway(t, protocol, ended).OpenTunnel(t.Context(), "n", "web", 80)
		if err != nil {
			t.Fatalf("%s: %v", protocol, err)
		}
		connection, err := net.Dial("tcp", tunnel.Address)
		if err != nil {
			t.Fatalf("%s: %v", protocol, err)
		}
		if got, err := io.ReadAll(connection); string(got) != "hello" {
			t.Errorf("%s: got %q and %v", protocol, got, err)
		}
		_ = connection.Close()
		tunnel.Close()
		tunnel.Close()
		<-ended
	}
}
