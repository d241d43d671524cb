package fetch

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestImpatient(t *testing.T) {
	const short = 50 * time.Millisecond
	get := func(url string, toConnect, toAnswer time.Duration) (string, error) {
		ctx, cancel := impatient(t.Context(), toConnect, toAnswer)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	if _, err := get("https://"+silent.Addr().String(), short, time.Hour); err == nil ||
		!strings.Contains(err.Error(), "no connection after 50ms") {
		t.Errorf("with no handshake: %v", err)
	}
	if _, err := get("http://"+silent.Addr().String(), time.Hour, short); err == nil ||
		!strings.Contains(err.Error(), "no answer after 50ms") {
		t.Errorf("with no answer: %v", err)
	}

	const enough = time.Second
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(enough + short)
		_, _ = io.WriteString(w, "late")
	}))
	defer slow.Close()
	if body, err := get(slow.URL, enough, enough); body != "late" || err != nil {
		t.Errorf("an answer that had begun gave %q, %v", body, err)
	}
}
