package kube

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestStillConnectedNoticesAServerThatCameBack(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	check := func(when string, connections int64, want bool) {
		t.Helper()
		if got := client.StillConnected(t.Context(), connections); got != want {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	check("before any connection", client.Connections(), false)
	first := client.Connections()
	check("over the first connection", first, true)
	server.CloseClientConnections()
	check("after a break", first, false)
	check("when asked again", first, false)
	server.Close()
	check("with no server", client.Connections(), false)
}
