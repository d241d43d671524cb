package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/net/http/httpproxy"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

func TestExamine(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	exempt := httpproxy.Config{HTTPSProxy: "http://proxy.test", NoProxy: "cnoe.localtest.me"}
	for want, test := range map[string]struct {
		instances, address string
		proxy              httpproxy.Config
	}{
		"{engine failed no container engine found install Docker": {},
		"{inotify ok": {instances: "512"},
		"sudo sysctl fs.inotify.max_user_instances=512}": {instances: "128"},
		"{dns ok": {address: "127.0.0.1"},
		"{dns failed argocd.cnoe.localtest.me does not": {},
		"{dns warning":                          {address: "192.0.2.1"},
		"add the platform's --host to NO_PROXY": {proxy: httpproxy.Config{HTTPSProxy: "http://me:hunter2@proxy.test"}},
		"{proxy ok":                             {proxy: exempt},
		"the proxy is on loopback":              {proxy: httpproxy.Config{HTTPSProxy: "127.0.0.1:3128"}},
	} {
		machine := Machine{Proxy: &test.proxy,
			Proc: fstest.MapFS{
				"sys/fs/inotify/max_user_instances": {Data: []byte(test.instances + "\n")},
				"sys/fs/inotify/max_user_watches":   {Data: []byte("999999\n")},
			},
			Lookup: func(context.Context, string) ([]string, error) {
				if test.address == "" {
					return nil, errors.New("no such host")
				}
				return []string{test.address}, nil
			}}
		got := fmt.Sprint(machine.Examine(t.Context(), settings.Default()))
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("want %q and no password in %s", want, got)
		}
	}
}

func TestAmount(t *testing.T) {
	for have, want := range map[int64]string{gib: Failed, 2 * gib: Warning, 5 * gib: OK} {
		if got := amount("memory", have, 2*gib, 5*gib, "").Result; got != want {
			t.Errorf("%d bytes: got %s, want %s", have, got, want)
		}
	}
}
