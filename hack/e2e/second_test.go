//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// testSecondCluster builds another platform beside the first, with every setting changed,
// and kills the run in each step.
func (c *cluster) testSecondCluster(t *testing.T) {
	second := newCluster(t, "e2e-second", "19443")
	files := write(t, t.TempDir(), `-- kind.yaml --
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    image: "kindest/node:{{ .KubernetesVersion }}"
    labels: {made-for: "{{ .Host }}-{{ .Port }}"}
    extraPortMappings:
    {{- range .ExtraPortsMapping }}
      - {containerPort: {{ .ContainerPort }}, hostPort: {{ .HostPort }}}
    {{- end }}
-- argocd.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: trusted}
data:
  ca.crt: |
    {{ .SelfSignedCert | indentNewLines 4 }}
-- auth.json --
{"auths": {"registry.example.com": {}}}
`)
	slow := newPackage(t, "slow", "-- manifests/a.yaml --\n"+configMap("a", "1")+"-- manifests/hook.yaml --\n"+slowHook(2))
	args := second.createArgs("--core-only", "--host", "idp.test", "--use-path-routing",
		"--package-dir", "examples/hello", "-p", slow,
		"--kind-config", filepath.Join(files, "kind.yaml"), "--extra-ports", "13000:32223", "--kube-version", "1.34.3",
		"--registry-config="+filepath.Join(files, "missing.json")+","+filepath.Join(files, "auth.json"),
		"-c", "argocd:"+filepath.Join(files, "argocd.yaml"))
	kill := func(at string) {
		killed := second.start(t, args...)
		killed.await(t, at)
		killed.signal(t, os.Kill)
	}
	kill("Starting control-plane")
	kill("coredns: done")
	passwords := func() string { return second.secret(t, "argocd").Password + second.secret(t, "gitea").Password }
	before := passwords()
	kill("application hello")
	contains(t, second.try(t, args...).ok(t).stdout, "https://idp.test:19443/argocd", "https://idp.test:19443/hello")
	equal(t, "the passwords are the same", passwords() == before, true)
	equal(t, "the package's object", second.exists(t, "slow", "configmap/a"), true)

	const base = "https://idp.test:19443"
	client := second.web(t)
	second.checkLogins(t, base+"/argocd", base+"/gitea")
	contains(t, fetch(client, "GET", base+"/hello/", "").ok(t), "Hello from idpbuilder")
	contains(t, second.inPod(t, curlImage, "curl -fsS --cacert /ca/ca.crt "+base+"/hello/ "+
		"https://idp.test/gitea/api/healthz http://argocd-server.argocd:443/api/version").ok(t).stdout,
		"Hello from idpbuilder", `"pass"`, "Version")
	equal(t, "the base of Argo CD's pages",
		second.field(t, "argocd", "configmap/argocd-cmd-params-cm", `.data.server\.basehref`), "/argocd")
	second.checkRegistry(t, "idp.test:19443")
	contains(t, fetch(client, "GET", "http://localhost:13000/api/healthz", "").ok(t), `"pass"`)
	equal(t, "the template's label",
		second.field(t, "default", "nodes", ".items[0].metadata.labels.made-for"), "idp.test-19443")
	contains(t, second.field(t, "argocd", "configmap/trusted", `.data.ca\.crt`), "BEGIN CERTIFICATE")
	contains(t, second.onNode(t, "", "cat", "/var/lib/kubelet/config.json").ok(t).stdout, "registry.example.com")

	// The routing, the host and the -c file hold without their flags.
	urls := second.create(t,
		"--external-url", "https://proxy.example.com:443", "--ingress-host-name", "inner.test", "--dev-password").URLs
	equal(t, "Argo CD's link", urls[0].URL, "https://proxy.example.com/argocd")
	equal(t, "Argo CD's own URL",
		second.field(t, "argocd", "configmap/argocd-cm", ".data.url"), "https://proxy.example.com/argocd")
	equal(t, "the -c file's object", second.exists(t, "argocd", "configmap/trusted"), true)
	equal(t, "the development password", second.secret(t, "gitea").Password, "developer")
	second.checkLogins(t, "https://inner.test:19443/argocd", "https://inner.test:19443/gitea")
	client = second.web(t)
	contains(t, fetch(client, "GET", "https://inner.test:19443/hello/", "").ok(t), "Hello from idpbuilder")

	// A node that was stopped, as by a reboot, comes back with its data. A second run waits for the first.
	run(t, exec.Command(engine(), "stop", second.name+"-control-plane")).ok(t)
	first := second.start(t, second.createArgs()...)
	first.await(t, "cluster: ")
	contains(t, second.try(t, second.createArgs("--timeout", "1s")...).exits(t, 1).failure(),
		"waiting for another idpbuilder")
	t.Log(first.await(t, "application hello: healthy"))
	equal(t, "the exit code after a restart", first.wait(), 0)
	contains(t, fetch(client, "GET", "https://inner.test:19443/hello/", "").ok(t), "Hello from idpbuilder")
	second.checkLogins(t, "https://inner.test:19443/argocd", "https://inner.test:19443/gitea")

	// The same holds when the engine has started the node by itself.
	run(t, exec.Command(engine(), "restart", second.name+"-control-plane")).ok(t)
	second.create(t)
	contains(t, fetch(client, "GET", "https://inner.test:19443/hello/", "").ok(t), "Hello from idpbuilder")

	contains(t, c.try(t, "get", "clusters").ok(t).stdout, "e2e ", "e2e-second ")
	second.try(t, "delete", second.name).ok(t)
	containers := run(t, exec.Command(engine(), "ps", "-a", "--format", "{{.Names}}")).ok(t).stdout
	equal(t, "the deleted cluster's node", strings.Contains(containers, "e2e-second-"), false)
	contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")
}
