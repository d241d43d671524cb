//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
)

func appYAML(name, dir, source string) string { return fixture.Application(name, dir, source) }

// newPackage writes a package with one Application of its name for the directory manifests, and more files.
func newPackage(t *testing.T, name, archive string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), name), "-- app.yaml --\n"+appYAML(name, "manifests", "path: .")+archive)
}

func packageYAML(name, spec string) string {
	return "-- package.yaml --\napiVersion: idpbuilder.dev/v1alpha1\nkind: Package\n" +
		"metadata: {name: " + name + "}\nspec:\n" + spec + "\n"
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {value: %q}\n", name, value)
}

// deployment has one container, whose other fields are given in flow style, and so are the pod's.
func deployment(name, container, pod string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, %[2]s}], %[3]s}
`, name, container, pod)
}

func shell(script string) string {
	return fmt.Sprintf("image: %q, command: [sh, -c, %q]", busybox, script)
}

func service(name, ports string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: %[1]s}\n"+
		"spec: {selector: {app: %[1]s}, ports: [%s]}\n", name, ports)
}

// widgetCRD defines the kind Widget in a group, and widget is one of them.
func widgetCRD(group string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, group)
}

func widget(group string) string {
	return "apiVersion: " + group + "/v1\nkind: Widget\nmetadata: {name: one}\n"
}

// slowHook delays the rest of a sync.
func slowHook(seconds int) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: slow, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, %s}]}}}
`, shell(fmt.Sprint("sleep ", seconds)))
}

// removeAfter takes packages away when the test ends, so that a broken one does not fail the next.
func (c *cluster) removeAfter(t *testing.T, names ...string) {
	t.Helper()
	t.Cleanup(func() { c.idp(t, append([]string{"package", "remove", "--delete-volumes"}, names...)...) })
}

// packagesCluster returns a cluster for a test of a custom package. With E2E_KEEP=1, E2E_CLUSTER names it.
func packagesCluster(t *testing.T) *cluster {
	t.Helper()
	return newCluster(t, cmp.Or(os.Getenv("E2E_CLUSTER"), "e2e-packages"), "9443")
}
