//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/idpbuilder/idpbuilder/hack/testbed"
)

// needProgram publishes a program that is given by path as its image, on the testbed.
// It skips the test when none is given.
func needProgram(t *testing.T, program testbed.Program) {
	t.Helper()
	if !onTestbed() {
		return
	}
	path := os.Getenv(program.Variable)
	if path == "" {
		t.Skipf("the testbed cannot build %s: set %s to the absolute path of a static build of its program",
			program.Image, program.Variable)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%s: %v", program.Variable, err)
	}
	var layer bytes.Buffer
	archive, file := tar.NewWriter(&layer), filepath.Join(t.TempDir(), "layer.tar")
	err = archive.AddFS(fstest.MapFS{
		program.Path[1:]: {Data: binary, Mode: 0o755},
		"etc/passwd":     {Data: []byte("nonroot:x:65532:65532::/home/nonroot:\n"), Mode: 0o644},
		"etc/group":      {Data: []byte("nonroot:x:65532:\n"), Mode: 0o644},
	})
	if err := cmp.Or(err, archive.Close(), os.WriteFile(file, layer.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
	staging := program.Image + "-staging"
	run(t, exec.Command("crane", "append", "-f", file, "-t", staging)).ok(t)
	run(t, exec.Command("crane",
		append([]string{"mutate", staging, "-t", program.Image, "--set-platform=linux/amd64"}, program.Config...)...)).ok(t)
}

// copyOfPackage returns a copy of a custom package, to edit.
func copyOfPackage(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "custom-packages", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// checkRestricted shows that a namespace refuses a pod that only the baseline level allows.
func (c *cluster) checkRestricted(t *testing.T, namespace string) {
	t.Helper()
	refusal := c.onNode(t, "", "kubectl", "run", "plain", "-n", namespace,
		"--image", busybox, "--dry-run=server").exits(t, 1)
	contains(t, refusal.stderr, `violates PodSecurity "restricted`)
}
