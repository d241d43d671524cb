//go:build unix

package cluster

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

func TestNetworkScript(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"bin/systemctl": "#!/bin/sh\necho $1 >>" + root + "/calls\n", "bin/update-ca-certificates": "#!/bin/sh\n",
		"etc/containerd/config.toml": configPathPatch(certsDir), certsDir + "/own.test/hosts.toml": "mine",
	} {
		name = filepath.Join(root, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o700))
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", root+"/bin:"+os.Getenv("PATH"))
	apply := func(n settings.Network, failure string, files map[string]string) {
		t.Helper()
		archive, err := networkArchive(n)
		if err != nil {
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), "sh", "-ec", networkScript, "sh", root, networkDir, certsDir, mirrorTag)
		command.Stdin = bytes.NewReader(archive)
		if out, err := command.CombinedOutput(); (err != nil) != (failure != "") || !strings.Contains(string(out), failure) {
			t.Fatalf("%v: %s", err, out)
		}
		for name, want := range files {
			got, _ := os.ReadFile(filepath.Join(root, name))
			if !strings.Contains(string(got), want) || want == "" && len(got) > 0 {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
	const end, hosts = "-----END CERTIFICATE-----\n", certsDir + "/quay.io/hosts.toml"
	const second = "usr/local/share/ca-certificates/idpbuilder/idpbuilder-1.crt"
	mirror := settings.Mirror{Server: "https://m.test", Prefix: "/quay"}
	apply(settings.Network{Mirrors: map[string]settings.Mirror{"quay.io": mirror}}, "",
		map[string]string{hosts: `[host."https://m.test/v2/quay"]`, "calls": ""})
	apply(settings.Network{ExtraCA: "a\n" + end + "b\n" + end, Proxy: &settings.Proxy{HTTPS: "http://p"}}, "",
		map[string]string{hosts: "", second: "b\n" + end, "kind/proxy": "https_proxy='http://p'\n", "calls": "restart"})
	apply(settings.Network{Proxy: &settings.Proxy{}}, "", map[string]string{second: "", "kind/proxy": "https_proxy=''\n"})
	apply(settings.Network{Mirrors: map[string]settings.Mirror{"own.test": mirror}}, "has its own settings for own.test",
		map[string]string{certsDir + "/own.test/hosts.toml": "mine"})
}

func TestNodesReachTheirNeighboursDirectly(t *testing.T) {
	input := filepath.Join(t.TempDir(), "input")
	e := connect(t, `ps) echo id;;
container) echo '[{"Name":"/c-control-plane","Mounts":[{"Destination":"`+ownerMount+`"}],
"NetworkSettings":{"Networks":{"kind":{"IPAddress":"172.18.0.2","IPPrefixLen":16}}}}]';;
exec) cat >`+input+`;;`)
	proxy := &settings.Proxy{HTTPS: "http://p", Cluster: []string{".svc"}}
	if err := e.ConfigureNetwork(t.Context(), "c", settings.Network{Proxy: proxy}); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(input); !bytes.Contains(got, []byte("NO_PROXY='.svc,172.18.0.0/16,c-control-plane'")) {
		t.Errorf("the node got %q", bytes.Trim(got, "\x00"))
	}
}
