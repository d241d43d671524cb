//go:build unix

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

func TestTrustScriptReplacesOnlyWhatItWrote(t *testing.T) {
	dir := t.TempDir()
	hosts := filepath.Join(dir, "hosts")
	for name, content := range map[string]string{hosts: "127.0.0.1 localhost\n", filepath.Join(dir, "docker.io", "hosts.toml"): "mine"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	current := settings.Platform{Host: "b.test", IngressHost: "localhost", Port: 8443, PathRouting: true}
	for _, p := range []settings.Platform{{Host: "a.test", Port: 8443}, current, current} {
		command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", trustScript, "sh", dir, hosts, "192.0.2.1"}, registries(p)...)...)
		command.Stdin = strings.NewReader("CA\n")
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for name, want := range map[string]string{
		"hosts":                         "127.0.0.1 localhost\n192.0.2.1 b.test # idpbuilder\n",
		"docker.io/hosts.toml":          "mine",
		"gitea.a.test:8443/hosts.toml":  "",
		"b.test:8443/idpbuilder-ca.pem": "CA\n",
		"b.test:8443/hosts.toml":        "server = \"https://b.test\"\nca = \"idpbuilder-ca.pem\"\n[host.\"https://b.test\"]\nca = \"idpbuilder-ca.pem\"\n",
	} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
