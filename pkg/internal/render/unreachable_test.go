package render

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestAHostThatIsDownIsTriedOnce(t *testing.T) {
	for _, source := range []string{
		"{repoURL: 'http://HOST/org/repo-%d.git', path: .}",
		"{repoURL: 'https://HOST/org/repo-%d.git', path: .}",
		"{repoURL: 'ssh://git@HOST/org/repo-%d.git', path: .}",
		"{repoURL: 'https://HOST/charts-%d', chart: db, targetRevision: 1.0.0}",
		"{repoURL: 'HOST/charts-%d', chart: db, targetRevision: 1.0.0}",
	} {
		t.Setenv("HOME", t.TempDir())
		t.Setenv("SSH_AUTH_SOCK", "")
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		var calls atomic.Int32
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				calls.Add(1)
				_ = conn.Close()
			}
		}()
		r, host := local(t, nil), listener.Addr().String()
		var group errgroup.Group
		for i := range 5 {
			group.Go(func() error {
				err := failure(t, r, fmt.Sprintf(strings.Replace(source, "HOST", host, 1), i))
				if !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), host) ||
					!strings.Contains(err.Error(), fmt.Sprint("-", i)) {
					t.Errorf("%s: got %v, want ErrUnreachable with its own URL", source, err)
				}
				return nil
			})
		}
		must(t, errors.Join(group.Wait(), listener.Close()))
		if calls.Load() != 1 {
			t.Errorf("%s: the host was called %d times", source, calls.Load())
		}
	}
}

func TestARefusalSaysNothingOfTheHost(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	r := local(t, nil)
	for _, name := range []string{"a", "b"} {
		if err := failure(t, r, "{repoURL: '"+server.URL+"/"+name+"', chart: db}"); !errors.Is(err, ErrUnreachable) {
			t.Errorf("got %v, want ErrUnreachable", err)
		}
	}
	equal(t, calls.Load(), 2)
}
