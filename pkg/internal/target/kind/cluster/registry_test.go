//go:build unix

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// nodeRoot is the part of a node that the registry's scripts touch. Its resolver gives the ingress's node $ADDRESS.
type nodeRoot struct {
	t   *testing.T
	dir string
}

func newNodeRoot(t *testing.T) nodeRoot {
	root := nodeRoot{t, t.TempDir()}
	root.write("etc/hosts", "127.0.0.1 localhost\n")
	root.write("kind/getent", "#!/bin/sh\n"+`[ "$2" = ingress-node ] && [ "$ADDRESS" ] && echo "$ADDRESS  STREAM $2"`)
	t.Setenv("PATH", filepath.Join(root.dir, "kind")+":"+os.Getenv("PATH"))
	t.Setenv("ADDRESS", "192.0.2.1")
	return root
}

func (r nodeRoot) write(name, content string) {
	name = filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o700); err != nil {
		r.t.Fatal(err)
	}
}

func (r nodeRoot) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, name)) // An absent file reads as empty.
	return string(content)
}

func (r nodeRoot) trust(p settings.Platform) {
	command := exec.CommandContext(r.t.Context(), "sh", trustArguments(r.dir, "ingress-node", p)...)
	command.Stdin = strings.NewReader("CA\n")
	if out, err := command.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, out)
	}
}

func TestTrustScriptReplacesOnlyWhatItWrote(t *testing.T) {
	root := newNodeRoot(t)
	root.write(certsDir+"/docker.io/hosts.toml", "mine")
	current := settings.Platform{Host: "b.test", IngressHost: "localhost", Port: 8443, PathRouting: true}
	for _, p := range []settings.Platform{{Host: "a.test", Port: 8443}, current, current} {
		root.trust(p)
	}
	for name, want := range map[string]string{
		"/etc/hosts":                                "127.0.0.1 localhost\n192.0.2.1 b.test # idpbuilder\n",
		certsDir + "/docker.io/hosts.toml":          "mine",
		certsDir + "/gitea.a.test:8443/hosts.toml":  "",
		certsDir + "/b.test:8443/idpbuilder-ca.pem": "CA\n",
		certsDir + "/b.test:8443/hosts.toml": "server = \"https://b.test\"\nca = \"idpbuilder-ca.pem\"\n" +
			"[host.\"https://b.test\"]\nca = \"idpbuilder-ca.pem\"\n",
	} {
		if got := root.read(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestTheRegistrysAddressComesBackAtBoot(t *testing.T) {
	root := newNodeRoot(t)
	root.trust(settings.Platform{Host: "a.test", Port: 8443})
	unit := root.read("etc/systemd/system/multi-user.target.wants/idpbuilder-hosts.service")
	start := regexp.MustCompile(`(?m)^ExecStart=(.+)$`).FindStringSubmatch(unit)
	if start == nil {
		t.Fatalf("no command in the enabled unit %q", unit)
	}
	boot := func(address string) error {
		t.Setenv("ADDRESS", address)
		root.write("etc/hosts", "127.0.0.1 localhost\n")
		return exec.CommandContext(t.Context(), "sh", "-c", start[1]).Run()
	}
	if boot("") == nil {
		t.Error("the unit succeeded before the ingress's node was up, so it would not be tried again")
	}
	err := boot("192.0.2.7")
	if got := root.read("etc/hosts"); err != nil || got != "127.0.0.1 localhost\n192.0.2.7 gitea.a.test # idpbuilder\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
