//go:build unix

package kind

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

const fakeDocker = `#!/bin/sh
case $1 in
info) echo 2 ;;
context) echo unix:///desktop.sock ;;
esac
`

// networkOf returns that of a new cluster, on a Docker with this configuration and in this environment.
func networkOf(t *testing.T, s target.Settings, config string, environment map[string]string) target.Network {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"docker": fakeDocker, "config.json": config} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range strings.Fields("HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy DOCKER_HOST") {
		value, set := environment[name]
		if t.Setenv(name, value); !set {
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "docker")
	cluster := Open(t.Context(), s.Platform.Name, imagecache.Cache{}, nil)
	network, err := cluster.Network(t.Context(), target.Intent{New: true, After: s})
	if err != nil {
		t.Fatal(err)
	}
	return network
}

func TestTheProxyOfDockersConfiguration(t *testing.T) {
	const usual = `{"proxies": {"default": {"httpsProxy": "http://docker:1", "noProxy": ".corp"}}}`
	ranges := []string{"10.96.0.0/16", "10.244.0.0/16"}
	for name, test := range map[string]struct {
		config      string
		environment map[string]string
		want        *settings.Proxy
		warning     string
	}{
		"none":       {config: `{"auths": {}}`},
		"unreadable": {config: `{`},
		"default":    {want: &settings.Proxy{HTTPS: "http://docker:1", Direct: []string{".corp"}, Cluster: ranges}},
		"this daemon's": {
			config: `{"proxies": {"default": {"httpProxy": "a:1"}, "unix:///desktop.sock": {"httpProxy": "b:1"}}}`,
			want:   &settings.Proxy{HTTP: "http://b:1", Cluster: ranges},
		},
		"the environment's wins": {
			environment: map[string]string{"http_proxy": "mine:2"},
			want:        &settings.Proxy{HTTP: "http://mine:2", Cluster: ranges},
		},
		"with the environment's exceptions": {
			environment: map[string]string{"NO_PROXY": ".mine"},
			want:        &settings.Proxy{HTTPS: "http://docker:1", Direct: []string{".mine"}, Cluster: ranges},
		},
		"turned off": {
			environment: map[string]string{"HTTPS_PROXY": ""},
			want:        &settings.Proxy{Direct: []string{".corp"}},
		},
		"on loopback": {
			config:  `{"proxies": {"default": {"httpProxy": "http://me:s3cret@127.0.0.1:1"}}}`,
			want:    &settings.Proxy{},
			warning: "config.json: proxies: HTTP_PROXY: the cluster cannot reach",
		},
	} {
		t.Run(name, func(t *testing.T) {
			network := networkOf(t, target.Defaults("test"), cmp.Or(test.config, usual), test.environment)
			if diff := gocmp.Diff(test.want, network.Proxy, cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
			said := fmt.Sprint([]any{network.Problems.Sorted(), network.Notes})
			if len(network.Problems) > 0 != (test.warning != "") || !strings.Contains(said, test.warning) ||
				strings.Contains(said, "s3cret") || len(network.Notes) > 0 {
				t.Errorf("it said %s", said)
			}
		})
	}
}

func TestExposed(t *testing.T) {
	const config = "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [{role: control-plane, " +
		"extraPortMappings: [{hostPort: %d, containerPort: %d, listenAddress: 0.0.0.0}]}]}"
	for _, test := range []struct {
		address, config string
		want            bool
	}{
		{"127.0.0.1", "", false},
		{"::1", "", false},
		{"0.0.0.0", "", true},
		{"127.0.0.1", fmt.Sprintf(config, 8443, 443), true},
		{"127.0.0.1", fmt.Sprintf(config, 5432, 30432), false},
	} {
		s := target.Defaults("test")
		s.Node.ListenAddress, s.Node.KindConfig = test.address, test.config
		if got := networkOf(t, s, "{}", nil).Exposed; got != test.want {
			t.Errorf("%s %s: got %v", test.address, test.config, got)
		}
	}
}
