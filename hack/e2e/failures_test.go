//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// testFailures breaks one package in each way in turn, so each run also has to get past the one before.
func (c *cluster) testFailures(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "broken")
	c.removeAfter(t, "broken")
	set := func(t *testing.T, source, files string) {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		write(t, dir, "-- app.yaml --\n"+appYAML("broken", "manifests", source)+files)
	}
	const manifest = "-- manifests/a.yaml --\n"
	for _, failure := range []struct {
		name, source, files string
		causes              []string
	}{
		{"Image", "path: .", manifest + deployment("image", "image: docker.io/library/busybox:no-such-tag", ""),
			[]string{"Deployment broken/image", "cannot pull docker.io/library/busybox:no-such-tag", "not found"}},
		{"CrashLoop", "path: .", manifest + deployment("crash", shell("sleep 1; echo no licence key; exit 3"), ""),
			[]string{"Pod broken/crash-", "code 3", "no licence key"}},
		{"Rejected", "path: .", manifest + service("rejected", "{port: 99999}"),
			[]string{"Service broken/rejected", "must be between 1 and 65535"}},

		{"Path", "path: nowhere", "-- manifests/kustomization.yaml --\nresources: []\n",
			[]string{"nowhere", "does not exist"}},
		{"Chart", "path: .", "-- manifests/Chart.yaml --\n{apiVersion: v2, name: a, version: 1.0.0}\n" +
			"-- manifests/templates/a.yaml --\n{{ fail \"a colour is required\" }}\n",
			[]string{"a colour is required"}},
		{"Unschedulable", "path: .",
			manifest + deployment("huge", shell("sleep 999")+", resources: {requests: {cpu: 999}}", ""),
			[]string{"Pod broken/huge-", "cannot be scheduled", "Insufficient cpu"}},
	} {
		t.Run(failure.name, func(t *testing.T) {
			set(t, failure.source, failure.files)
			// The checks would refuse some of these before the run.
			failed := c.try(t, c.createArgs("-p", dir, "--grace-period", "4s", "--timeout", "3m", "-o", "json",
				"--ignore", "invalid-object,render")...).exits(t, 1)
			t.Log(failed.failure())
			contains(t, failed.failure(),
				append(failure.causes, "application broken is not healthy after", "The cluster is still running")...)
			if strings.Contains(failed.failure(), "--timeout") {
				t.Error("the run did not end early")
			}
			result := decode[outcome](t, failed.stdout)
			equal(t, "the outcome", result.Outcome, "failed")
			equal(t, "the Application's state", result.app(t, "broken").State, "failed")
		})
	}
	t.Run("Timeout", func(t *testing.T) {
		set(t, "path: .", manifest+deployment("unready", shell("sleep 999")+
			", readinessProbe: {tcpSocket: {port: 1}, periodSeconds: 1}", ""))
		contains(t, c.try(t, c.createArgs("-p", dir, "--timeout", "15s")...).exits(t, 1).failure(),
			"--timeout ran out", "Readiness probe failed")
		contains(t, c.idp(t, "get", "packages", "-p", "broken", "-o", "json"), `"Status": "false"`)
		waiting := c.start(t, c.createArgs()...)
		waiting.await(t, "application broken")
		equal(t, "the exit code after Ctrl-C", waiting.signal(t, os.Interrupt), 130)
	})
	t.Run("Fixed", func(t *testing.T) {
		set(t, "path: .", manifest+deployment("fine", shell("sleep 999"), ""))
		equal(t, "the Application's state", c.create(t, "-p", dir).app(t, "broken").State, "healthy")
		equal(t, "the Deployments", c.kubectl(t, "get", "deployments", "-n", "broken", "-o", "name"), "deployment.apps/fine")
	})
	t.Run("BrokenCore", func(t *testing.T) {
		patch := filepath.Join(write(t, t.TempDir(), `-- patch.yaml --
target: {package: gitea, kind: Deployment}
patch: [{op: replace, path: /spec/template/spec/containers/0/image, value: "docker.io/library/busybox:no-such-tag"}]
`), "patch.yaml")
		contains(t, c.try(t, c.createArgs("--patch", patch, "--grace-period", "4s")...).exits(t, 1).failure(),
			"gitea is not healthy", "no-such-tag")
		equal(t, "a stored package's state after the repair", c.create(t, "--patch=").app(t, "broken").State, "healthy")
	})
}

// testLateDependencies has a resource whose CRD comes later, and a pod that crashes until its database is up.
// Both take longer than the grace period.
func (c *cluster) testLateDependencies(t *testing.T) {
	const group = "late.example.com"
	early := newPackage(t, "early", "-- manifests/widget.yaml --\n"+widget(group))
	late := newPackage(t, "late", "-- manifests/crd.yaml --\n"+widgetCRD(group)+"-- manifests/hook.yaml --\n"+slowHook(12))
	shop := newPackage(t, "shop", "-- manifests/all.yaml --\n"+service("db", "{port: 5432}")+"---\n"+
		deployment("db", shell("sleep 12; exec httpd -f -p 5432")+
			", readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 1}", "")+"---\n"+
		deployment("web", shell("nc -w 1 db 5432 </dev/null || exit 1; exec sleep 999"), ""))
	c.removeAfter(t, "early", "late", "shop")
	c.create(t, "-p", early+","+late+","+shop, "--grace-period", "8s")
	equal(t, "the late kind's object", c.exists(t, "early", "widgets."+group+"/one"), true)
	const restarts = "jsonpath={.items[0].status.containerStatuses[0].restartCount}"
	if c.kubectl(t, "get", "pods", "-n", "shop", "-l", "app=web", "-o", restarts) == "0" {
		t.Error("the web pod never crashed, so nothing was waited out")
	}
}
