//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type testResult struct{ Package, Name, File, Outcome, Message, Details string }

type testReport struct {
	Outcome, Cluster, From string
	Tests                  []testResult
}

// test runs idpbuilder test on this cluster, and expects an exit code.
func (c *cluster) test(t *testing.T, code int, args ...string) testReport {
	t.Helper()
	args = append([]string{"test", "--name", c.name, "-o", "json"}, args...)
	return decode[testReport](t, c.try(t, args...).exits(t, code).stdout)
}

func (r testReport) result(t *testing.T, name string) testResult {
	t.Helper()
	for _, result := range r.Tests {
		if strings.HasPrefix(result.Name, name) {
			return result
		}
	}
	t.Fatalf("no test %s in %+v", name, r.Tests)
	return testResult{}
}

func (r testReport) passes(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if result := r.result(t, name); result.Outcome != "passed" {
			t.Errorf("%+v", result)
		}
	}
}

// testReferenceTests runs those of the reference implementation.
func (c *cluster) testReferenceTests(t *testing.T) {
	// The next run must delete Crossplane's object before its definition.
	c.test(t, 0, "--only", "crossplane", "--keep")
	defer func() {
		equal(t, "the definition is left", c.exists(t, "", "xrd/probes.test.idpbuilder.dev"), false)
	}()
	c.test(t, 0).passes(t, "link Backstage", "link Argo Workflows", "Job workflows/runs-a-workflow",
		"Job backstage/serves-its-catalog", "Job crossplane-system/offers-an-api", "Job gitea/signs-in-to-argocd",
		"Job external-secrets/copies-a-secret", "Job kube-system/measures-pods")
}

func hook(kind, name, annotations, rest string) string {
	return "---\napiVersion: v1\nkind: " + kind + "\nmetadata:\n  name: " + name + "\n  annotations: {" + annotations +
		"}\n" + rest + "\n"
}

// testChartTests has hooks that need each other, one that Argo CD makes too, and one that logs a secret and fails.
func (c *cluster) testChartTests(t *testing.T) {
	pod := func(script string) string {
		return "spec: {restartPolicy: Never, containers: [{name: main, " + shell(script) +
			", envFrom: [{configMapRef: {name: z-input}}, {secretRef: {name: login}}]}]}"
	}
	dir := newPackage(t, "hooked", packageYAML("hooked", "  description: Hooks")+`-- manifests/Chart.yaml --
{apiVersion: v2, name: hooked, version: 1.0.0}
-- manifests/templates/all.yaml --
`+configMap("deployed", "yes")+
		hook("ConfigMap", "z-input", `helm.sh/hook: test, helm.sh/hook-weight: "-1"`, "data: {WORD: apricot}")+
		hook("Secret", "login", `helm.sh/hook: "pre-install,test", helm.sh/hook-weight: "-1"`,
			"stringData: {PASSWORD: correct-horse}")+
		hook("Pod", "first", "helm.sh/hook: test-success", pod(`[ "$WORD" = apricot ]`))+
		hook("Pod", "second", "helm.sh/hook: test", pod(`echo "refused $PASSWORD"; exit 3`))+
		hook("Pod", "third", "helm.sh/hook: test", pod("true")))
	c.removeAfter(t, "hooked")
	bundle := t.TempDir()

	report := c.test(t, 1, "-p", dir, "--bundle", bundle)
	report.passes(t, "deploy", "Pod hooked/first", "link hello", "Job hello/greets")
	second := report.result(t, "Pod hooked/second")
	equal(t, "its message", second.Message, "container main exited with code 3")
	contains(t, second.Details, "| refused [secret]")
	equal(t, "the test after it", report.result(t, "Pod hooked/third").Outcome, "skipped")
	for object, stays := range map[string]bool{"pod/second": false, "configmap/z-input": false, "secret/login": true} {
		equal(t, object+" stays", c.exists(t, "hooked", object), stays)
	}
	if _, err := os.Stat(filepath.Join(bundle, "events.txt")); err != nil {
		t.Error(err)
	}
}

// exampleRepository commits a copy of examples/rehearsal, and returns its directory.
func exampleRepository(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "rehearsal")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples", "rehearsal"))); err != nil {
		t.Fatal(err)
	}
	return commitAll(t, dir)
}

// commitAll commits a directory to main, in a repository that it makes if need be.
func commitAll(t *testing.T, dir string) string {
	t.Helper()
	git := exec.Command("sh", "-ec", "git init -q -b main && git config remote.origin.url "+rehearsalURL+
		" && git add . && git -c user.name=test -c user.email=test@example.test -c commit.gpgsign=false commit -qm Edit")
	git.Dir = dir
	run(t, git).ok(t)
	return dir
}

const rehearsalURL = "https://git.example.test/org/shop"

// rehearse runs test --from main in a repository, and shows that it leaves no trace.
func (c *cluster) rehearse(t *testing.T, code int, args ...string) testReport {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	command := c.command(append([]string{"test", "--from", "main", "--core-only", "-o", "json"}, args...)...)
	command.Env = append(command.Env, "KUBECONFIG="+kubeconfig)
	done := run(t, command).exits(t, code)
	t.Log(done.stderr)
	report := decode[testReport](t, done.stdout)
	equal(t, "the cluster "+report.Cluster+" is left",
		strings.Contains(c.try(t, "get", "clusters").ok(t).stdout, report.Cluster), false)
	if written, _ := os.ReadFile(kubeconfig); strings.Contains(string(written), report.Cluster) {
		t.Errorf("the kubeconfig has the cluster:\n%s", written)
	}
	return report
}

// testRehearsal makes the change that the README of examples/rehearsal describes.
func (c *cluster) testRehearsal(t *testing.T) {
	dir := exampleRepository(t)
	write(t, dir, "-- chart/values.yaml --\ncomponent: storefront\ngreeting: The shop is open\n")

	changes := c.try(t, "diff", "--core-only", "-p", dir, "--base", "main", "--fail-on-danger").exits(t, 1).stdout
	contains(t, changes, "immutable-field", "Deployment shop/shop", "spec.selector")

	c.removeAfter(t, "rehearsal")
	equal(t, "a fresh install", c.create(t, "-p", dir).app(t, "shop").State, "healthy")
	c.test(t, 0, "--only", "shop").passes(t, "Pod shop/shop-answers")

	refused := c.try(t, "test", "--from", "main", "--core-only", "-p", dir, "--name", c.name).exits(t, 2)
	contains(t, refused.failure(), "--from makes a cluster of its own")

	report := c.rehearse(t, 1, "-p", dir, "--grace-period", "20s")
	report.passes(t, "deploy main")
	upgrade := report.result(t, "upgrade to the working copy")
	equal(t, "the upgrade", upgrade.Outcome, "failed")
	contains(t, upgrade.Details, "Deployment shop/shop", "spec.selector", "field is immutable")
}

// TestClustersRehearsal upgrades a repository whose chart is two levels down, beside packages. The revision's file
// of flags has a package and a value that are now gone.
func TestClustersRehearsal(t *testing.T) {
	c, dir := newCluster(t, "e2e-rehearsal", "26443"), exampleRepository(t)
	inRepository := func(name, path string) string {
		return strings.Replace(appYAML(name, "", "path: "+path), "cnoe://", rehearsalURL, 1)
	}
	c.try(t, "package", "init", filepath.Join(dir, "hello")).ok(t)
	commitAll(t, write(t, dir, "-- root.yaml --\n"+inRepository("root", "apps")+
		"-- apps/shop.yaml --\n"+inRepository("shop", "chart")+
		"-- old/app.yaml --\n"+appYAML("old", "manifests", "path: .")+"-- old/manifests/a.yaml --\n"+configMap("a", "old")+
		"-- idpbuilder.yaml --\n{repo: ., root: root.yaml, package: [hello, old], set: [hello.greeting=Before], port: 1}\n"))
	if err := os.RemoveAll(filepath.Join(dir, "old")); err != nil {
		t.Fatal(err)
	}
	write(t, dir, "-- idpbuilder.yaml --\n{repo: ., root: root.yaml, package: [hello], port: "+c.port+"}\n"+
		"-- chart/values.yaml --\ncomponent: web\ngreeting: The shop has moved\n")

	report := c.test(t, 0, "--from", "main", "--keep", "--core-only", "--config", filepath.Join(dir, "idpbuilder.yaml"))
	report.passes(t, "deploy main", "upgrade to the working copy", "Pod shop/shop-answers", "Job hello/greets")
	contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")
	contains(t, c.kubectl(t, "logs", "-n", "shop", "shop-answers"), "The shop has moved")
	equal(t, "the shop's rollouts", c.field(t, "shop", "deployment/shop", ".metadata.generation"), "2")
	equal(t, "the package that was dropped", c.exists(t, "argocd", "application/old"), false)
	equal(t, "its namespace, which shows that it was there", c.exists(t, "", "namespace/old"), true)
}

// testAWSTests runs the tests of provider-aws and localstack. On the testbed, it takes the provider's part.
func (c *cluster) testAWSTests(t *testing.T) {
	c.test(t, 0, "--only", "provider-aws,tests/s3.yaml").passes(t,
		"Job crossplane-system/offers-buckets", "Job localstack/serves-s3")
	running := c.start(t, "test", "--name", c.name, "--only", "tests/crossplane.yaml")
	if onTestbed() {
		name, _, _ := strings.Cut(c.composedBucket(t, "localstack"), " ")
		c.aws(t, currentConfig, "aws s3 mb s3://"+name).ok(t)
	}
	running.await(t, "test Job localstack/bucket-through-crossplane: passed")
	equal(t, "the exit code", running.wait(), 0)
	equal(t, "the managed resources that are left", c.field(t, "localstack", managedBuckets, ".items[*].kind"), "")
}
