//go:build e2e && unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestClustersWorkers(t *testing.T) {
	c := newCluster(t, "e2e-workers", "18743")
	c.create(t, "--core-only", "--workers", "1", "-p", "examples/hello")
	equal(t, "the nodes", c.field(t, "default", "nodes", ".items[*].metadata.name"),
		"e2e-workers-control-plane e2e-workers-worker")
	// The ingress reaches the page's pod, and a pod the ingress, across the nodes.
	equal(t, "the page's node", c.field(t, "hello", "pods", ".items[*].spec.nodeName"), "e2e-workers-worker")
	equal(t, "the ingress's node", c.field(t, "ingress-nginx", "pods", ".items[*].spec.nodeName"),
		"e2e-workers-control-plane")
	contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")
	contains(t, c.inPod(t, curlImage, "curl -fsS --cacert /ca/ca.crt "+c.url("hello")).ok(t).stdout,
		"Hello from idpbuilder")
	t.Run("Registry", c.testRegistry)
	contains(t, c.try(t, c.createArgs("--workers", "2")...).exits(t, 2).failure(), "was made with --workers 1")
	t.Run("TwoRuns", c.testTwoRuns)
}

// testTwoRuns has another user, who shares nothing with the first but the cluster, run at the same time.
func (c *cluster) testTwoRuns(t *testing.T) {
	other := &cluster{
		name: c.name, port: c.port,
		env: append(c.env[:2:2], "XDG_CACHE_HOME="+t.TempDir(), "HOME="+t.TempDir()),
	}
	remote := []string{"create", "--kube-context", "kind-" + c.name}
	slow := newPackage(t, "slow",
		"-- manifests/a.yaml --\n"+configMap("a", "1")+"-- manifests/hook.yaml --\n"+slowHook(10))
	quick := newPackage(t, "quick", "-- manifests/a.yaml --\n"+configMap("a", "1"))

	first := c.start(t, c.createArgs("-p", slow)...)
	first.await(t, "application slow")
	holder := c.field(t, "kube-system", "lease/idpbuilder", ".spec.holderIdentity")
	contains(t, other.try(t, append(remote, "--timeout", "2s")...).exits(t, 1).failure(),
		"waiting for another idpbuilder ("+holder+")")
	second := other.start(t, append(remote, "-p", quick)...)
	second.await(t, "waiting for another idpbuilder")
	second.await(t, "plan: done")
	equal(t, "the first run's work, when the second goes on", c.exists(t, "slow", "configmap/a"), true)
	second.await(t, "application quick: healthy")
	equal(t, "the first run's exit code", first.wait(), 0)
	equal(t, "the second run's exit code", second.wait(), 0)
	contains(t, c.idp(t, "get", "packages"), "slow", "quick")
	equal(t, "the Lease after both", c.exists(t, "kube-system", "lease/idpbuilder"), false)

	// A run that stands still, as on a laptop that sleeps, loses the Lease, and stops when it wakes.
	stuck := newPackage(t, "slow",
		"-- manifests/a.yaml --\n"+configMap("a", "2")+"-- manifests/hook.yaml --\n"+slowHook(600))
	first = c.start(t, c.createArgs("--prune", "-p", stuck)...)
	first.await(t, "application slow")
	if err := first.command.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	contains(t, other.try(t, append(remote, "--no-wait")...).ok(t).stderr, "waiting for another idpbuilder")
	if err := first.command.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	first.await(t, "was taken from this run")
	equal(t, "the exit code of the run that slept", first.wait(), 1)

	// The Lease of the user's own killed run is not waited for.
	first = c.start(t, c.createArgs()...)
	first.await(t, "application slow")
	first.signal(t, os.Kill)
	equal(t, "a wait for a killed run",
		strings.Contains(c.try(t, c.createArgs("--no-wait")...).ok(t).stderr, "another idpbuilder"), false)
	contains(t, other.try(t, "delete", "--kube-context", "kind-"+c.name).exits(t, 2).failure(),
		"idpbuilder delete "+c.name)
}

// TestClustersUpgrade takes over a cluster from an earlier binary: E2E_OLD_BINARY, or the first that wrote a record.
// Its components may be the same as ours. testFixedFlags covers a change of their versions.
func TestClustersUpgrade(t *testing.T) {
	c := newCluster(t, "e2e-upgrade", "18843")
	mine := newPackage(t, "mine", "-- manifests/a.yaml --\n"+configMap("a", "${values.text}")+
		packageYAML("mine",
			"  values: {text: standard}\n  secrets: [{name: admin, namespaces: [mine], generate: [password]}]"))
	// Today's example may have fields that the earlier binary does not know.
	hello := filepath.Join(t.TempDir(), "hello")
	if err := os.CopyFS(hello, os.DirFS(filepath.Join(root, "examples/hello"))); err != nil {
		t.Fatal(err)
	}
	write(t, hello, packageYAML("hello", "  values: {greeting: Hello from idpbuilder}"))
	c.createWith(t, firstRelease(), "--core-only", "-p", hello, "-p", mine, "--set", "mine.text=chosen")
	if err := os.RemoveAll(mine); err != nil {
		t.Fatal(err)
	}
	kept := func() string {
		return c.secret(t, "argocd").Password + c.secret(t, "gitea").Password +
			c.secret(t, "mine").Data["password"] + c.idp(t, "get", "ca") +
			c.field(t, "argocd", "application/mine", ".status.sync.revision")
	}
	before, api := kept(), c.giteaAPI(t)
	api("POST", "/user/repos", `{"name": "by-hand", "auto_init": true}`).ok(t)

	upgraded := c.create(t, "--upgrade")
	equal(t, "the stored package", upgraded.app(t, "mine").State, "healthy")
	equal(t, "the passwords, the CA and the commit are the same", kept() == before, true)
	equal(t, "the stored value", c.field(t, "mine", "configmap/a", ".data.value"), "chosen")
	contains(t, api("GET", "/repos/giteaAdmin/by-hand/raw/README.md", "").ok(t), "by-hand")
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
	contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")
	c.idp(t, "package", "remove", "mine")
	equal(t, "the removed package's object", c.exists(t, "mine", "configmap/a"), false)
}
