package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const header = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestConfigure(t *testing.T) {
	for name, test := range map[string]struct{ template, ingress, ports string }{
		"no template": {"", "localdev-control-plane", "127.0.0.1:8443:443 127.0.0.1:22:30022"},
		"every field": {header + `nodes:
- image: "kindest/node:{{ .KubernetesVersion }}"
  extraPortMappings:
  - {hostPort: {{ .Port }}, containerPort: {{ if eq .Protocol "http" }}80{{ else }}443{{ end }}, listenAddress: 0.0.0.0}
  {{- range .ExtraPortsMapping }}
  - {hostPort: {{ .HostPort }}, containerPort: {{ .ContainerPort }}, protocol: tcp}
  {{- end }}
  extraMounts:
  - {hostPath: {{ .RegistryCertsDir }}, containerPath: /etc/containerd/certs.d}
  - {hostPath: {{ .RegistryConfig }}, containerPath: /var/lib/kubelet/config.json}
# {{ .Host }} {{ .IngressHost }} {{ .UsePathRouting }} {{ .StaticPassword }}`,
			"localdev-control-plane", "0.0.0.0:8443:443 127.0.0.1:22:30022"},
		"a labelled worker": {header + `nodes: [{}, {role: worker}, {role: worker, labels: {ingress-ready: "true"}}]`,
			"localdev-worker2", "127.0.0.1:8443:443 127.0.0.1:22:30022"},
		"the port wins over the label": {header + `nodes:
- labels: {ingress-ready: "true"}
- {role: worker, extraPortMappings: [{hostPort: 8443, containerPort: 443}]}`,
			"localdev-worker", "127.0.0.1:8443:443 127.0.0.1:22:30022"},
	} {
		t.Run(name, func(t *testing.T) {
			n := settings.DefaultNode()
			n.KindConfig, n.RegistryConfig = test.template, "/auth.json"
			n.ExtraPorts = []settings.PortMapping{{HostPort: 22, ContainerPort: 30022}}
			c, err := Configure(settings.Default(), n)
			if err != nil {
				t.Fatal(err)
			}
			var ports []string
			for _, m := range c.cluster.Nodes[c.ingress].ExtraPortMappings {
				ports = append(ports, fmt.Sprintf("%s:%d:%d", m.ListenAddress, m.HostPort, m.ContainerPort))
			}
			if strings.Join(ports, " ") != test.ports || c.mark.IngressNode != test.ingress {
				t.Errorf("got %v on %s", ports, c.mark.IngressNode)
			}
			for i, node := range c.cluster.Nodes {
				mounts := node.ExtraMounts
				if len(mounts) != 1 || mounts[0].HostPath != "/auth.json" ||
					node.Image != "kindest/node:"+n.KubeVersion || (node.Labels[ingressLabel] == "true") != (i == c.ingress) {
					t.Errorf("node %d: %+v", i, node)
				}
			}
		})
	}
}

func TestTheAPIServerStaysOnLoopback(t *testing.T) {
	c, err := Configure(settings.Default(), settings.Node{KubeVersion: "v1.34.3", ListenAddress: "0.0.0.0"})
	if err != nil || c.cluster.Networking.APIServerAddress != "127.0.0.1" || c.ports()[0].ListenAddress != "0.0.0.0" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestConfigPathSuitsTheUsersPatches(t *testing.T) {
	const registry = `[plugins."io.containerd.grpc.v1.cri".registry`
	const mirror = registry + `.mirrors."a.test"]` + "\nendpoint = ['https://b.test']\n"
	for patch, want := range map[string][]string{
		"# no registry.mirrors here":                                   {configPathPatch(certsDir)},
		registry + ".configs.a.auth]\nusername = 'a'":                  {configPathPatch(certsDir)},
		registry + "]\nconfig_path = '/mine'":                          {},
		registry + ".configs.a.tls]\ninsecure_skip_verify = true":      {},
		registry + "]\nmirrors = {a = {endpoint = ['http://b.test']}}": {configPathPatch("")},
		mirror: {configPathPatch("")},
	} {
		n := settings.DefaultNode()
		n.KindConfig = header + fmt.Sprintf("containerdConfigPatches: [%q]", patch)
		c, err := Configure(settings.Default(), n)
		if err != nil {
			t.Fatal(err)
		}
		added, warned := c.cluster.ContainerdConfigPatches[2:], len(c.Warnings()) > 0
		if !slices.Equal(added, want) || warned != slices.Contains(want, configPathPatch("")) {
			t.Errorf("%s: added %q, with the warnings %v", patch, added, c.Warnings())
		}
	}
	n := settings.DefaultNode()
	n.KindConfig = header + fmt.Sprintf("containerdConfigPatches: [%q, %q]", mirror, configPathPatch("/mine"))
	_, err := Configure(settings.Default(), n)
	wantError(t, err, "refuses registry.mirrors together with config_path")
}

func TestTheOwnerMarkIsAPathThatTheEngineCanMount(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	for _, machine := range [][2]string{{"linux", "podman"}, {"darwin", "podman"}, {"windows", "docker"}} {
		if mount, err := ownerMark(machine[0], machine[1]); mount.HostPath != "/lib/modules" || err != nil {
			t.Errorf("%s: got %+v, %v", machine, mount, err)
		}
	}
	mount, err := ownerMark("windows", "podman")
	if _, missing := os.Stat(mount.HostPath); err != nil || missing != nil || !strings.HasPrefix(mount.HostPath, home) {
		t.Errorf("got %+v, %v, %v", mount, err, missing)
	}
}

func TestLoginsThatTheKubeletCannotUse(t *testing.T) {
	for content, want := range map[string]string{
		`{"auths": {}}`:        "",
		`{"auths": {"a": {}}}`: "",
		`{"auths": {"a": {"auth": "YTpi"}}, "credsStore": "desktop"}`:   "",
		`{"auths": {"b": {}, "a": {}}, "credsStore": "desktop"}`:        "warning .* for a, b are left",
		`{"credsStore": "desktop"}`:                                     "warning .* for all registries",
		`{"auths": {"a": {"auth": "YTpi"}}, "credHelpers": {"b": "c"}}`: "warning .* for b are left",
		`auths`: "warning .* invalid character",
	} {
		file := filepath.Join(t.TempDir(), "config.json")
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, found := range checkLogins(file) {
			got += fmt.Sprint(found.Severity, " ", found.Message)
		}
		if (got == "") != (want == "") || !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %q, want %q", content, got, want)
		}
	}
}

func TestConfigureRefuses(t *testing.T) {
	node := func(field, items string) string { return header + "nodes: [{" + field + ": [" + items + "]}]" }
	const port = "{hostPort: 1, containerPort: 1}"
	for template, want := range map[string]string{
		"kind: Pod":                          "kind: Cluster",
		header + "node: []":                  `--kind-config:3: unknown field "node" (did you mean "nodes"?)`,
		header + "nodes:\n- rol: worker":     `--kind-config:4: unknown field "rol"`,
		header + "nodes: 3":                  "--kind-config:3: wrong type",
		header + "name: {{ .Prot }}":         "--kind-config:3: in this Go template",
		header + "nodes: [{role: worker}]":   "no node has the role control-plane",
		header + "networking: {ipFamily: x}": "ipFamily",

		node("extraPortMappings", "{hostPort: 70000, containerPort: 1}"): "a port is a number",
		node("extraPortMappings", port+", "+port):                        "host port 1 is published twice",

		node("extraMounts", "{hostPath: /a, containerPath: "+certsDir+", readOnly: true}"): "is read-only",
	} {
		n := settings.DefaultNode()
		n.KindConfig = template
		_, err := Configure(settings.Default(), n)
		wantError(t, err, want)
		if _, ok := errors.AsType[problem.List](err); !ok {
			t.Errorf("%q: not a problem.List", template)
		}
	}
}

func TestReadKindConfig(t *testing.T) {
	files := map[string]string{"good": "\ufeff" + header, "empty": "\n", "large": strings.Repeat("#", maxKindConfig+1)}
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	for _, base := range []string{dir, server.URL} {
		if text, err := ReadKindConfig(t.Context(), base+"/good"); text != header || err != nil {
			t.Errorf("got %q, %v", text, err)
		}
		for name, want := range map[string]string{"empty": "is empty", "large": "the limit", "missing": "/missing: "} {
			_, err := ReadKindConfig(t.Context(), base+"/"+name)
			wantError(t, err, want)
		}
	}
	_, err := ReadKindConfig(t.Context(), server.URL+"/missing?token=secret")
	wantError(t, err, "/missing: the server answered 404")

	t.Setenv("DIR", dir)
	path, err := FindRegistryConfig([]string{"$DIR/missing", "$DIR", "$DIR/good", "$DIR/empty"})
	if path != filepath.Join(dir, "good") || err != nil {
		t.Errorf("got %q, %v", path, err)
	}
	_, err = FindRegistryConfig([]string{"$DIR/missing"})
	wantError(t, err, "found no file")
}

func TestRegistries(t *testing.T) {
	for want, p := range map[string]settings.Platform{
		"gitea.a.test gitea.a.test gitea.a.test:8443 gitea.a.test": {Host: "a.test", Port: 8443},
		"a.test a.test a.test:80 a.test":                           {Host: "a.test", Port: 80, PathRouting: true},
	} {
		if got := strings.Join(registries(p), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestExcerptKeepsTheCauseAndDropsTheTrace(t *testing.T) {
	output := "I0101 00:00:00 trace\n\nerror: the kubelet is not healthy\n" +
		"k8s.io/kubernetes/cmd/kubeadm/app.Run\n\tk8s.io/kubernetes/cmd/kubeadm/app/kubeadm.go:48\n" +
		"runtime.goexit\n\truntime/asm_amd64.s:1700\n"
	if got := excerpt(output); got != "\n  error: the kubelet is not healthy" {
		t.Errorf("got %q", got)
	}
}

func TestWorkers(t *testing.T) {
	n := settings.DefaultNode()
	n.Workers, n.KindConfig = 2, header+"nodes: [{image: mine}, {role: worker, image: other}]"
	c, err := Configure(settings.Default(), n)
	if err != nil {
		t.Fatal(err)
	}
	nodes := c.cluster.Nodes
	if len(nodes) != 3 || nodes[2].Role != "worker" || nodes[2].Image != "mine" ||
		c.mark.IngressNode != "localdev-control-plane" {
		t.Errorf("got %+v", nodes)
	}
	n.Workers, n.KindConfig = 1, header+"nodes: [{}, {role: worker}, {role: worker}]"
	_, err = Configure(settings.Default(), n)
	wantError(t, err, "--kind-config has 2 workers")
}
