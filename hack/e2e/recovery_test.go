//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// holdFinalizer belongs to no controller, so an object that has it stays until the test lets it go.
const holdFinalizer = "example.com/hold"

// hold keeps the ConfigMap of a smallPackage from being deleted, until release is called or the test ends.
func (c *cluster) hold(t *testing.T, pkg string) (release func()) {
	t.Helper()
	setFinalizers := func(list string) result {
		return c.onNode(t, "", "kubectl", "patch", "-n", pkg, "configmap/a", "--type=merge",
			"-p", `{"metadata": {"finalizers": `+list+`}}`)
	}
	setFinalizers(`["` + holdFinalizer + `"]`).ok(t)
	release = func() { setFinalizers("null") } // which fails once the object is gone
	t.Cleanup(release)
	return release
}

// testInterruptedRemoval kills the removal of two packages when one of them is gone.
func (c *cluster) testInterruptedRemoval(t *testing.T) {
	names := []string{"left", "right"}
	c.syncPackages(t, smallPackage(t, names[0]), smallPackage(t, names[1])).ok(t)
	releases := []func(){c.hold(t, names[0]), c.hold(t, names[1])}
	deleting := func(pkg string) bool { return c.field(t, pkg, "configmap/a", ".metadata.deletionTimestamp") != "" }
	remove := append([]string{"package", "remove"}, names...)

	interrupted := c.start(t, c.limited(remove...)...)
	var first int
	eventually(t, "one removal has begun", func() bool {
		first = slices.IndexFunc(names, deleting)
		return first >= 0
	})
	releases[first]()
	second := 1 - first
	eventually(t, "that removal has ended, and the other has begun", func() bool {
		return !c.exists(t, "argocd", "application/"+names[first]) && deleting(names[second])
	})
	interrupted.signal(t, os.Kill)
	releases[second]()

	c.attempt(t, remove...).ok(t)
	for _, name := range names {
		equal(t, "the Application "+name, c.exists(t, "argocd", "application/"+name), false)
		equal(t, "the object of "+name, c.exists(t, name, "configmap/a"), false)
	}
	status := decode[struct{ Packages []string }](t, c.idp(t, "status", "-o", "json"))
	equal(t, "the number of packages", len(status.Packages), 0)
	c.attempt(t, remove...).expect(t, 0)
	contains(t, c.attempt(t, "package", "remove", "never-installed").exits(t, 2).failure(), "never-installed")
}

// checkOthersGoOn requires that a package in trouble fails only the runs that are about it, or about everything.
func (c *cluster) checkOthersGoOn(t *testing.T, troubled, other string) {
	t.Helper()
	for _, args := range [][]string{{"sync", "-p", smallPackage(t, other)}, {"package", "remove", other}} {
		done := c.attempt(t, append(args, "--timeout", "30s")...).expect(t, 0)
		contains(t, done.stderr, "warning", troubled, "package remove")
		equal(t, "the other package's object after "+args[0], c.exists(t, other, "configmap/a"), args[0] == "sync")
	}
	contains(t, c.attempt(t, "create", "--grace-period", "2s", "--timeout", "30s").exits(t, 1).failure(), troubled)
}

func (c *cluster) testBrokenPackage(t *testing.T) {
	dir := newPackage(t, "imageless",
		"-- manifests/a.yaml --\n"+deployment("web", "image: docker.io/library/busybox:no-such-tag", ""))
	c.attempt(t, "sync", "-p", dir, "--grace-period", "2s").exits(t, 1)
	c.checkOthersGoOn(t, "imageless", "bystander")
}

func (c *cluster) testHungRemoval(t *testing.T) {
	c.syncPackages(t, smallPackage(t, "clinging")).ok(t)
	release := c.hold(t, "clinging")
	first := c.attempt(t, "package", "remove", "clinging", "--grace-period", "2s", "--timeout", "30s").exits(t, 1)
	contains(t, first.failure(), holdFinalizer)
	c.checkOthersGoOn(t, "clinging", "neighbour")
	contains(t, c.failsEarly(t, "package", "remove", "clinging"), holdFinalizer)

	release()
	c.attempt(t, "package", "remove", "clinging").ok(t)
	c.idp(t, "status")
}

// rebootNode restarts the control plane's container, without the ten seconds that an orderly stop takes.
func (c *cluster) rebootNode(t *testing.T) {
	t.Helper()
	run(t, exec.Command(engine(), "restart", "-t", "1", c.name+"-control-plane")).ok(t)
}

func (c *cluster) testRebootInMidRun(t *testing.T) {
	before := newPackage(t, "before", "-- manifests/a.yaml --\n"+webServer("web", "5"))
	// This one leaves the run something to write once the node is back.
	after := write(t, smallPackage(t, "after"), packageYAML("after", "  requires: [before]"))
	running := c.start(t, c.limited("create", "-p", before, "-p", after, "--timeout", "5m", "--grace-period", "1m")...)
	running.await(t, "application before")
	c.rebootNode(t)
	matchesPattern(t, running.finish(t).ok(t).stderr, `(node|cluster|control-plane|API server).*restart`)
	equal(t, "the later package's object", c.exists(t, "after", "configmap/a"), true)
}

func (c *cluster) testStatusAfterReboot(t *testing.T) {
	c.syncPackages(t, linkedPackage(t, "page", "web", "8080")).ok(t)
	client := c.web(t)
	c.rebootNode(t)
	// The test's clean-up needs the platform back, whatever status says.
	t.Cleanup(func() { c.create(t) })
	var said string
	defer func() { t.Logf("before it exited 0, status last said:\n%s", said) }()
	// Once it runs again, Argo CD's controller compares after a minute, and up to another of jitter.
	within(t, 4*time.Minute, "status exits 0", func() bool {
		status := c.try(t, "status", "--name", c.name)
		if status.code != 0 {
			said = status.stdout + status.stderr
		}
		return status.code == 0
	})
	contains(t, said, "idpbuilder start --name "+c.name)
	for _, url := range []string{c.url("page"), c.url("argocd") + "/healthz", c.url("gitea") + "/api/healthz"} {
		if answer := fetch(client, "GET", url, ""); answer.status != 200 {
			t.Errorf("status exited 0 while %s answered %d: %.200s", url, answer.status, answer.body)
		}
	}
}
