package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
)

// application deploys the directory manifests to the namespace of its own name.
func application(name string) string { return fixture.Application(name, "manifests", "path: .") }

// newPackage writes a package with one Application of its name, which deploys the ConfigMap a and more manifests.
func newPackage(t *testing.T, name string, manifests ...string) string {
	t.Helper()
	dir := write(t, filepath.Join(t.TempDir(), name), "-- app.yaml --\n"+application(name)+
		"-- manifests/a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {value: first}}\n")
	if len(manifests) > 0 {
		write(t, dir, "-- manifests/more.yaml --\n"+strings.Join(manifests, "---\n"))
	}
	return dir
}

// declare gives a package its package.yaml, with a spec in flow style.
func declare(t *testing.T, dir, spec string) string {
	t.Helper()
	return write(t, dir, fmt.Sprintf(`-- package.yaml --
apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata: {name: %s}
spec: {%s}
`, filepath.Base(dir), spec))
}

// workload is the Deployment or StatefulSet main, with more of its spec and of its pods', in flow style.
// Its container has a readiness probe, and the port 8080.
func workload(kind, image, spec, pod string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata: {name: main}
spec: {selector: {matchLabels: {app: main}}, template: {metadata: {labels: {app: main}}, spec: {
  containers: [{name: main, image: %s, ports: [{containerPort: 8080}], readinessProbe: {tcpSocket: {port: 8080}}}],
  %s}}, %s}
`, kind, image, pod, spec)
}

func deployment(image string) string { return workload("Deployment", image, "", "") }

func service(port, targetPort int) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: main}
spec: {selector: {app: main}, ports: [{port: %d, targetPort: %d}]}
`, port, targetPort)
}

// write adds the files of a txtar archive to a directory, and returns that.
func write(t *testing.T, dir, archive string) string {
	t.Helper()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, file.Data, 0o644))
	}
	return dir
}

// edit replaces the first occurrence of a text in a package's file.
func edit(t *testing.T, dir, file, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, file))
	must(t, err)
	contains(t, string(text), old)
	write(t, dir, "-- "+file+" --\n"+strings.Replace(string(text), old, replacement, 1))
}

// dropMore deletes the manifests that newPackage was given.
func dropMore(t *testing.T, dir string) {
	t.Helper()
	must(t, os.Remove(filepath.Join(dir, "manifests", "more.yaml")))
}
