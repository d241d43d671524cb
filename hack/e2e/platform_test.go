//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestPlatform shares one cluster among its parts, since a cluster costs a minute.
func TestPlatform(t *testing.T) {
	c := newCluster(t, "e2e", "18443")
	if !t.Run("Demo", c.testDemo) {
		return
	}
	t.Run("Logins", c.testLogins)
	t.Run("ReferenceTests", c.testReferenceTests)
	t.Run("Displacement", c.testDisplacement)
	// The rest needs only the core, and runs faster with it alone.
	c.create(t, "--core-only", "--prune", "-p", "examples/hello")
	t.Run("Names", c.testNames)
	t.Run("ChartTests", c.testChartTests)
	t.Run("Rehearsal", c.testRehearsal)
	t.Run("Repository", c.testRepositoryExample)
	t.Run("Edits", c.testEdits)
	t.Run("ManyDirectories", c.testManyDirectories)
	t.Run("Dev", c.testDev)
	t.Run("Status", c.testStatus)
	t.Run("Sources", c.testSources)
	t.Run("FixedFlags", c.testFixedFlags)
	t.Run("Failures", c.testFailures)
	t.Run("LateDependencies", c.testLateDependencies)
	t.Run("Compose", c.testCompose)
	t.Run("Requirements", c.testRequirements)
	t.Run("Removal", c.testRemoval)
	t.Run("Overwriting", c.testOverwriting)
	t.Run("Ingress", c.testIngress)
	t.Run("GiteaSSH", c.testGiteaSSH)
	t.Run("Registry", c.testRegistry)
	t.Run("SecondCluster", c.testSecondCluster)
}

func (c *cluster) testDemo(t *testing.T) {
	demo := exec.Command("make", "demo", "DEMO_FLAGS=--name "+c.name+" --port "+c.port)
	demo.Env = append(os.Environ(), c.env...)
	done := run(t, demo).ok(t)
	t.Log(done.stderr)
	contains(t, done.stdout, c.url("argocd"), c.url("gitea"), c.url("hello"), "idpbuilder get secrets --name e2e")
	if strings.Contains(done.stderr, "\x1b") {
		t.Error("progress in a pipe has escape codes")
	}
	contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")

	states := c.kubectl(t, "get", "applications", "-n", "argocd", "-o",
		`jsonpath={range .items[*]}{.metadata.name} {.status.sync.status} {.status.health.status}{"\n"}{end}`)
	contains(t, states, "crossplane ", "metrics-server ", "hello ")
	for line := range strings.SplitSeq(states, "\n") {
		contains(t, line, " Synced Healthy")
	}
	contains(t, c.inPod(t, curlImage,
		"curl -fsS --cacert /ca/ca.crt "+c.url("hello")+" https://gitea.cnoe.localtest.me/api/healthz").ok(t).stdout,
		"Hello from idpbuilder", `"pass"`)

	kubeconfig, err := os.ReadFile(strings.TrimPrefix(c.env[0], "KUBECONFIG="))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(kubeconfig), "current-context: kind-e2e")
	for line := range strings.Lines(run(t, exec.Command(engine(), "port", c.name+"-control-plane")).ok(t).stdout) {
		contains(t, line, "-> 127.0.0.1:")
	}
}

func (c *cluster) testLogins(t *testing.T) {
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
	c.kubectl(t, "delete", "pods", "-n", "gitea", "--all")
	c.kubectl(t, "rollout", "status", "-n", "gitea", "deployment/my-gitea")
	client := c.web(t)
	eventually(t, "Gitea answers again", func() bool {
		return fetch(client, "GET", c.url("gitea")+"/api/healthz", "").status == 200
	})
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
}

func (c *cluster) testDisplacement(t *testing.T) {
	own := newPackage(t, "metric-server", "-- manifests/a.yaml --\n"+configMap("a", "1"))
	contains(t, c.try(t, c.createArgs("-p", own)...).exits(t, 2).failure(),
		"displaces the built-in package metrics-server", "--recreate", "Nothing was changed")
	c.idp(t, "package", "remove", "metrics-server")
	equal(t, "metrics-server's Deployment", c.exists(t, "kube-system", "deployment/metrics-server"), false)
	equal(t, "the user's Application", c.create(t, "-p", own).app(t, "metric-server").State, "healthy")
	equal(t, "the built-in Application", c.exists(t, "argocd", "application/metrics-server"), false)
}

func (c *cluster) testEdits(t *testing.T) {
	kept := "apiVersion: v1\nkind: ConfigMap\n" +
		"metadata: {name: kept, annotations: {argocd.argoproj.io/sync-options: Prune=false}}\n"
	dir := newPackage(t, "edits", "-- manifests/a.yaml --\n"+configMap("a", "one")+
		"-- manifests/b.yaml --\n"+configMap("b", "one")+
		"-- manifests/kept.yaml --\n"+kept+"-- manifests/.env --\nTOKEN=1\n-- .gitignore --\n.env\n")
	c.removeAfter(t, "edits")
	first := c.create(t, "-p", dir).app(t, "edits")
	client, repository := c.web(t), c.url("gitea")+"/api/v1/repos/giteaAdmin/idpbuilder-e2e-edits-manifests"
	eventually(t, "Gitea's API has taken in the first push", func() bool {
		return fetch(client, "GET", repository+"/commits", "").status == 200
	})
	equal(t, "the status of an ignored file", fetch(client, "GET", repository+"/raw/.env", "").status, 404)

	snapshot := func() string {
		return c.kubectl(t, "get", "pods", "-A", "-o",
			"jsonpath={.items[*].metadata.uid} {.items[*].status.containerStatuses[*].restartCount}") +
			c.field(t, "idpbuilder", "configmap/record", ".metadata.resourceVersion") +
			c.field(t, "argocd", "application/edits", ".status.operationState.startedAt") +
			fetch(client, "GET", repository+"/commits", "").ok(t)
	}
	before := snapshot()
	equal(t, "the revision after an unchanged run", c.create(t, "-p", dir).app(t, "edits").Revision, first.Revision)
	equal(t, "the pods, record and commits after an unchanged run", snapshot(), before)

	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "two"))
	c.create(t, "-p", dir)
	equal(t, "the edited value", c.field(t, "edits", "configmap/a", ".data.value"), "two")

	for _, name := range []string{"b.yaml", "kept.yaml"} {
		if err := os.Remove(filepath.Join(dir, "manifests", name)); err != nil {
			t.Fatal(err)
		}
	}
	c.create(t, "-p", dir)
	equal(t, "the deleted file's object", c.exists(t, "edits", "configmap/b"), false)
	equal(t, "the object with Prune=false", c.exists(t, "edits", "configmap/kept"), true)
	equal(t, "the number of commits", len(decode[[]any](t, fetch(client, "GET", repository+"/commits", "").ok(t))), 3)

	// Drift is repaired without selfHeal, and the package is remembered without its directory.
	c.kubectl(t, "delete", "-n", "edits", "configmap/a")
	eventually(t, "Argo CD sees the drift", func() bool {
		return strings.Contains(
			c.field(t, "argocd", "application/edits", `.status.resources[?(@.name=="a")].status`), "OutOfSync")
	})
	c.create(t)
	equal(t, "the repaired value", c.field(t, "edits", "configmap/a", ".data.value"), "two")

	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "three"))
	equal(t, "the outcome of --no-wait", c.create(t, "-p", dir, "--no-wait").Outcome, "applied")
	eventually(t, "the change arrives", func() bool {
		return c.field(t, "edits", "configmap/a", ".data.value") == "three"
	})

	watch := c.start(t, c.createArgs("-p", dir, "--no-exit")...)
	watch.await(t, "Watching")
	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "four"))
	watch.await(t, " healthy after ")
	equal(t, "the value saved under --no-exit", c.field(t, "edits", "configmap/a", ".data.value"), "four")
	equal(t, "the exit code after Ctrl-C", watch.signal(t, os.Interrupt), 0)
}

func (c *cluster) testFixedFlags(t *testing.T) {
	refusal := c.try(t, "create", "--name", c.name, "--port", "9999", "--protocol", "http", "--kube-version", "1.33.0",
		"--extra-ports", "1:2", "--listen-address", "0.0.0.0").exits(t, 2).failure()
	contains(t, refusal, "5 problems",
		"--port 18443", "--protocol https", "--kube-version v1.34.3",
		"no --extra-ports", "--listen-address 127.0.0.1", "--recreate")
	contains(t, c.try(t, "create", "--name", "e2e-other", "--port", c.port).exits(t, 2).failure(), c.port, "in use")

	// A record from another release.
	record := c.field(t, "idpbuilder", "configmap/record", `.data.record\.json`)
	store := func(text string) {
		c.onNode(t, text, "sh", "-c",
			"kubectl create configmap record -n idpbuilder --from-file=record.json=/dev/stdin --dry-run=client -o yaml "+
				"| kubectl replace -f -").ok(t)
	}
	store(strings.Replace(record, `"format": 1`, `"format": 99`, 1))
	contains(t, c.try(t, c.createArgs()...).exits(t, 2).failure(), "format 99", "use the newer one")
	c.apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: retired, namespace: argocd}}")
	store(strings.NewReplacer(
		`"gitea": "`, `"gitea": "0.`,
		`"core": [`, `"core": [{"kind": "ConfigMap", "namespace": "argocd", "name": "retired"},`,
	).Replace(record))
	contains(t, c.try(t, c.createArgs()...).exits(t, 2).failure(), "--upgrade")
	password := c.secret(t, "gitea").Password
	c.create(t, "--upgrade")
	equal(t, "an object that only the older core had", c.exists(t, "argocd", "configmap/retired"), false)
	equal(t, "the password is kept", c.secret(t, "gitea").Password == password, true)
}
