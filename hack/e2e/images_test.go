//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
)

// TestImages makes clusters one after another, with one image cache that starts empty.
func TestImages(t *testing.T) {
	need(t, "busybox", "curl", "crossplane")
	t.Setenv("IDPBUILDER_IMAGE_CACHE", t.TempDir())
	c := newCluster(t, "e2e-images", "9446")
	web := newPackage(t, "web", "-- manifests/web.yaml --\n"+deployment("web", shell("sleep 86400"), ""))

	t.Run("FirstCluster", func(t *testing.T) {
		before := registryBytes(t)
		t.Log(c.create(t, "--core-only", "-p", web).Steps)
		if onTestbed() && registryBytes(t) == before {
			t.Error("the registry's count of bytes did not move")
		}
		equal(t, "the number of cached images", len(c.cachedImages(t)), 5)
		contains(t, strings.Join(c.cachedImages(t), " "), "argoproj/argocd", "redis", "gitea", "traefik", busybox)
	})
	t.Run("Load", func(t *testing.T) { testLoad(t, c) })
	t.Run("DeleteKeepsWhatNoRunSaved", func(t *testing.T) {
		c.try(t, "cache", "prune", "busybox:").ok(t)
		equal(t, "the number of cached images", len(c.cachedImages(t)), 4)
		// containerd pulls no blob for a layer that it has unpacked from another.
		c.onNode(t, "", "sh", "-ec", `ctr -n k8s.io content rm $(ctr -n k8s.io content ls -q "$0" | head -n 1)`,
			`labels."containerd.io/distribution.source.docker.io"~=busybox,labels."containerd.io/uncompressed"`).ok(t)
		c.try(t, "delete", c.name).ok(t)
		equal(t, "the number of cached images", len(c.cachedImages(t)), 5)
	})
	t.Run("TwoNodesWithNoRegistry", func(t *testing.T) {
		if onTestbed() {
			t.Cleanup(func() { registry(t, "start") })
			registry(t, "stop")
		}
		nodes := write(t, t.TempDir(), "-- kind.yaml --\n"+
			"{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [{role: control-plane}, {role: worker}]}")
		t.Log(c.create(t, "--core-only", "-p", web, "--kind-config", filepath.Join(nodes, "kind.yaml")).Steps)
		equal(t, "the node of the package's pod", c.field(t, "web", "pods", ".items[0].spec.nodeName"), c.name+"-worker")
		equal(t, "what the kubelet pulled",
			c.kubectl(t, "get", "events", "-A", "--field-selector", "reason=Pulling", "-o", "name"), "")
		testLoad(t, c)
		c.onNode(t, "", "crictl", "inspecti", loadedImage).ok(t)
		c.try(t, "delete", c.name).ok(t)
	})
	t.Run("BehindAProxy", func(t *testing.T) { testCompany(t, c, web) })
}

const loadedImage = "e2e-loaded:1.0"

// testLoad runs a pod of an image that only the engine has. It is in a namespace whose images are cached.
func testLoad(t *testing.T, c *cluster) {
	files := filepath.Join(t.TempDir(), "root.tar")
	docker := func(args ...string) string {
		return strings.TrimSpace(run(t, exec.Command(engine(), args...)).ok(t).stdout)
	}
	container := docker("create", busybox, "true")
	defer docker("rm", container)
	docker("export", "--output", files, container)
	docker("import", "--change", "ENV ORIGIN=engine", files, loadedImage)
	defer docker("rmi", loadedImage)

	contains(t, c.try(t, "load", "e2e-absent:1.0", "--name", c.name).exits(t, 2).failure(), "has no image e2e-absent:1.0")
	c.idp(t, "load", loadedImage)
	c.apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: loaded, namespace: web}, spec: {restartPolicy: Never,
  containers: [{name: main, image: "`+loadedImage+`", command: [/bin/sh, -c, "echo $ORIGIN"]}]}}`)
	c.kubectl(t, "wait", "-n", "web", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=1m", "pod/loaded")
	equal(t, "the pod's output", c.kubectl(t, "logs", "-n", "web", "loaded"), "engine")
}

func (c *cluster) cachedImages(t *testing.T) (names []string) {
	t.Helper()
	for _, row := range decode[[]struct{ Kind, Name string }](t, c.try(t, "cache", "list", "-o", "json").ok(t).stdout) {
		if row.Kind == "image" {
			names = append(names, row.Name)
		}
	}
	return names
}

func registry(t *testing.T, verb string) string {
	t.Helper()
	return run(t, exec.Command(os.Getenv("IDP_TESTBED"), "registry", verb)).ok(t).stdout
}

// registryBytes returns how much the testbed's registry has sent to nodes, and elsewhere nothing.
func registryBytes(t *testing.T) string {
	t.Helper()
	if !onTestbed() {
		return ""
	}
	return registry(t, "served")
}

// testCompany makes a third cluster, behind a proxy, with the registry running again.
func testCompany(t *testing.T, c *cluster, web string) {
	co, plainEnv := newCompany(t), slices.Clone(c.env)
	proxied := func(proxy string) {
		c.env = append(slices.Clone(plainEnv), "HTTPS_PROXY="+proxy, "HTTP_PROXY="+proxy, "https_proxy=", "http_proxy=")
	}
	defer func() { c.env = plainEnv }()
	config := filepath.Join(write(t, co.dir, `-- idpbuilder.yaml --
{tls-cert: tls.crt, tls-key: tls.key, extra-ca: ca.pem, registry-mirror: "quay.io=https://mirror.company.test/quay"}`),
		"idpbuilder.yaml")
	authority, err := os.ReadFile(filepath.Join(co.dir, "ca.pem"))
	if err != nil {
		t.Fatal(err)
	}
	const tools = "quay.io/company/tools:v1.0.0"

	proxied(co.proxy)
	before := registryBytes(t)
	first := c.try(t, c.createArgs("--core-only", "-p", web, "--config", config, "--log-level", "debug")...).ok(t)
	equal(t, "the bytes that the registry has served", registryBytes(t), before)
	equal(t, "what the proxy was asked for", strings.Join(co.requests(), " "), "")

	// The flags are not given again. The command, Argo CD and Crossplane each need the proxy and the authority.
	remote := func(name, source string) gitserver.File {
		return gitserver.File{
			Data: strings.Replace(appYAML(name, "", source), `repoURL: "cnoe://", targetRevision: HEAD, `, "", 1),
		}
	}
	co.git.Public("org/apps").Commit("main", gitserver.Files{
		"git.yaml": remote("git",
			`repoURL: "https://git.company.test/org/apps", targetRevision: main, path: manifests`),
		"chart.yaml":          remote("chart", `repoURL: "https://charts.company.test", targetRevision: 1.0.0, chart: note`),
		"manifests/note.yaml": {Data: configMap("note", "from Git")},
	})
	configuration := newPackage(t, "tools", packageYAML("tools", "  requires: [crossplane]")+
		"-- manifests/tools.yaml --\n"+
		"{apiVersion: pkg.crossplane.io/v1, kind: Configuration, metadata: {name: tools}, "+
		"spec: {package: \""+tools+"\"}}")
	second := c.try(t, c.createArgs("-p", "https://git.company.test/org/apps", "-p", configuration)...).ok(t)
	equal(t, "the value from Git", c.field(t, "git", "configmap/note", ".data.value"), "from Git")
	equal(t, "the value from the chart", c.field(t, "chart", "configmap/note", ".data.value"), "from the chart")
	c.kubectl(t, "wait", "--for=condition=Healthy", "--timeout=2m", "configuration.pkg.crossplane.io/tools")
	c.onNode(t, "", "crictl", "pull", tools).ok(t)

	// Nor are the variables.
	c.env = plainEnv
	c.create(t)
	c.onNode(t, "", "crictl", "pull", tools).ok(t)
	equal(t, "the CA", c.idp(t, "get", "ca"), string(authority))
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
	c.inPod(t, curlImage, "curl --fail --silent --show-error --cacert /ca/ca.crt "+c.url("gitea")+"/api/healthz").ok(t)
	absent := c.onNode(t, "", "crictl", "pull", "gitea.cnoe.localtest.me:"+c.port+"/giteaadmin/absent:1").exits(t, 1)
	contains(t, absent.stderr, "not found")
	for _, host := range co.requests() {
		if !outside(host) {
			t.Errorf("the proxy was asked for %s", host)
		}
	}
	shown := first.stdout + first.stderr + second.stdout + second.stderr +
		c.idp(t, "status", "-o", "json") + c.kubectl(t, "get", "configmaps", "-A", "-o", "yaml")
	if strings.Contains(shown, "w0rd-of-proxy") {
		t.Error("the proxy's password is in the output or in a ConfigMap")
	}

	c.idp(t, "package", "remove", "apps", "tools")
	proxied("")
	c.create(t, "--tls-cert=", "--extra-ca=", "--registry-mirror=")
	co.requests()
	c.onNode(t, "", "crictl", "pull", tools).exits(t, 1)
	equal(t, "what the proxy was asked for", strings.Join(co.requests(), " "), "")
	if c.idp(t, "get", "ca") == string(authority) || c.exists(t, "argocd", "secret/idpbuilder-proxy") {
		t.Error("the company's settings are still there")
	}
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
}
