//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// devProject is a package, with a file of flags and a file of values beside it.
type devProject struct {
	*cluster
	dir string
}

func (p devProject) config() string { return filepath.Join(p.dir, "idpbuilder.yaml") }

func (p devProject) writeConfig(t *testing.T, more string) {
	t.Helper()
	write(t, p.dir, "-- idpbuilder.yaml --\nname: "+p.name+"\npackage: [ground, loop]\nvalues: values.yaml\n"+more)
}

func (p devProject) writePackage(t *testing.T, value string) {
	t.Helper()
	write(t, filepath.Join(p.dir, "loop"), "-- app.yaml --\n"+appYAML("loop", "manifests", "path: .")+
		packageYAML("loop", "  values: {text: standard}\n  requires: [ground]")+
		"-- manifests/a.yaml --\n"+configMap("a", value))
}

func (p devProject) value(t *testing.T) string {
	t.Helper()
	return p.field(t, "loop", "configmap/a", ".data.value")
}

// awaitValue reads dev's reports until one is of the value, and returns what it read.
func (p devProject) awaitValue(t *testing.T, dev *process, want string) (said string) {
	t.Helper()
	for said == "" || p.value(t) != want {
		said += dev.await(t, " healthy after ")
	}
	t.Log(said)
	return said
}

func (p devProject) controlNode(t *testing.T, verb string) {
	t.Helper()
	run(t, exec.Command(engine(), verb, p.name+"-control-plane")).ok(t)
}

func newDevProject(t *testing.T, c *cluster) devProject {
	t.Helper()
	p := devProject{c, write(t, t.TempDir(), "-- values.yaml --\nloop: {text: first}\n")}
	write(t, filepath.Join(p.dir, "ground"), "-- app.yaml --\n"+appYAML("ground", "manifests", "path: .")+
		"-- manifests/a.yaml --\n"+configMap("a", "1"))
	p.writePackage(t, "${values.text}")
	p.writeConfig(t, "grace-period: 10m\n")
	return p
}

// TestClustersDev has a cluster of its own, since it stops the node.
func TestClustersDev(t *testing.T) {
	c := newCluster(t, "e2e-dev", "18943")
	p := newDevProject(t, c)
	dev := c.start(t, "dev", "--config", p.config(), "--port", c.port, "--core-only")
	contains(t, dev.await(t, "Watching"), "using the cluster e2e-dev (named in "+p.config())

	t.Run("FilesOfFlags", func(t *testing.T) { p.testFilesOfFlags(t, dev) })
	t.Run("FixDuringGrace", func(t *testing.T) { p.testFixDuringGrace(t, dev) })
	t.Run("DirectoryPutBack", func(t *testing.T) { p.testDirectoryPutBack(t, dev) })
	t.Run("Recovery", func(t *testing.T) { p.testRecovery(t, dev) })
	t.Run("NodeAway", func(t *testing.T) { p.testNodeAway(t, dev) })
	dev.signal(t, os.Interrupt)
	t.Run("SyncOnStoppedNode", p.testSyncOnStoppedNode)
	t.Run("Mistakes", p.testMistakes)
}

func (p devProject) testFilesOfFlags(t *testing.T, dev *process) {
	write(t, p.dir, "-- values.yaml --\nloop: {text: second}\n")
	p.awaitValue(t, dev, "second")
	write(t, p.dir, "-- idpbuilder.yaml --\nname: e2e-other\n")
	contains(t, dev.await(t, "Nothing was changed"), "dev stays on e2e-dev")
	p.writeConfig(t, "grace-period: 10m\nset: [loop.text=third]\n")
	p.awaitValue(t, dev, "third")
}

// needsSecret is a Deployment that cannot start until the Secret late is there.
func needsSecret() string {
	container := shell("sleep 9999") + ", envFrom: [{secretRef: {name: late}}]"
	return "-- loop/manifests/web.yaml --\n" + deployment("web", container, "")
}

func (p devProject) testFixDuringGrace(t *testing.T, dev *process) {
	write(t, p.dir, needsSecret())
	eventually(t, "the pod fails", func() bool {
		return strings.Contains(p.kubectl(t, "get", "pods", "-n", "loop"), "CreateContainerConfigError")
	})
	write(t, p.dir, "-- loop/manifests/web.yaml --\n"+deployment("web", shell("sleep 9999"), ""))
	said := dev.await(t, " healthy after ")
	contains(t, said, "a newer save takes over")
	equal(t, "whether the grace period was waited out", strings.Contains(said, "error:"), false)
}

func (p devProject) testDirectoryPutBack(t *testing.T, dev *process) {
	if err := os.RemoveAll(filepath.Join(p.dir, "loop")); err != nil {
		t.Fatal(err)
	}
	dev.await(t, "no such file or directory")
	for _, value := range []string{"back", "saved again"} {
		p.writePackage(t, value)
		p.awaitValue(t, dev, value)
	}
}

func (p devProject) testRecovery(t *testing.T, dev *process) {
	p.writeConfig(t, "grace-period: 1s\n")
	write(t, p.dir, needsSecret())
	dev.await(t, "application loop is not healthy")
	p.kubectl(t, "create", "secret", "generic", "-n", "loop", "late")
	contains(t, dev.await(t, " healthy after "), "what failed has recovered")
}

func (p devProject) testNodeAway(t *testing.T, dev *process) {
	p.writeConfig(t, "grace-period: 10m\ntimeout: 10m\n")
	dev.await(t, " healthy after ")
	p.controlNode(t, "kill")
	p.writePackage(t, "saved meanwhile")
	// The pass fails, or says that it waits for the node, or starts the node itself.
	said := dev.await(t, "")
	if t.Log(said); !strings.Contains(said, " healthy after ") {
		p.controlNode(t, "start")
		t.Log(dev.await(t, " healthy after "))
	}
	equal(t, "the value, with no second save", p.value(t), "saved meanwhile")
}

func (p devProject) testSyncOnStoppedNode(t *testing.T) {
	p.controlNode(t, "kill")
	p.writePackage(t, "synced")
	p.idp(t, "sync")
	equal(t, "the value after sync, with no package named", p.value(t), "synced")
}

func (p devProject) testMistakes(t *testing.T) {
	if err := os.Rename(filepath.Join(p.dir, "loop"), filepath.Join(p.dir, "moved")); err != nil {
		t.Fatal(err)
	}
	contains(t, p.try(t, "sync", "--name", p.name).exits(t, 2).failure(), "the package loop", "is not there now")
	misspelt := p.try(t, "get", "secrets", "-p", "gitae", "--config", p.config())
	contains(t, misspelt.exits(t, 2).failure(), `no package is called "gitae"`)
	p.idp(t, "get", "secrets", "-p", "loop")
	removed := p.try(t, "package", "remove", "loop", "--config", p.config()).ok(t)
	contains(t, removed.stderr, "the requirement ground stays installed", "package remove ground --name e2e-dev")
}
