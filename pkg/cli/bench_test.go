//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// measure runs the command as a process, and reports its CPU time and peak memory beside the wall time.
func measure(b *testing.B, want string, args ...string) {
	b.Helper()
	var cpu time.Duration
	var peak int64
	for b.Loop() {
		command := exec.CommandContext(b.Context(), "idpbuilder", args...)
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			b.Fatalf("%v\n%s", err, out)
		}
		cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
			peak = max(peak, int64(usage.Maxrss)) //nolint:unconvert // it has 32 bits on some systems
		}
	}
	if runtime.GOOS != "darwin" { // which alone counts bytes
		peak *= 1024
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}

func BenchmarkStart(b *testing.B) {
	for _, arg := range []string{"version", "--help"} {
		b.Run(arg, func(b *testing.B) { measure(b, "idpbuilder", arg) })
	}
}

// BenchmarkValidate checks one package with many copies of the Application in examples/hello. Each has a
// Deployment, a Service and an Ingress that need substitution, in a directory that is either published
// by itself, or a path in one that all share. In the last layout an ApplicationSet generates them, in a project.
func BenchmarkValidate(b *testing.B) {
	example := func(name string) string {
		text, err := os.ReadFile(filepath.Join("../../examples/hello", name))
		if err != nil {
			b.Fatal(err)
		}
		return string(text)
	}
	for _, c := range []struct {
		layout string
		count  int
	}{{"own", 1000}, {"own", 10000}, {"shared", 1000}, {"shared", 10000}, {"generated", 1000}, {"generated", 10000}} {
		b.Run(fmt.Sprint(c.layout, "/", c.count), func(b *testing.B) {
			application, manifests := example("application.yaml"), []byte(example("manifests/web.yaml"))
			dir, tree := b.TempDir(), filetree.Tree{}
			for _, name := range []string{"package.yaml", "tests/page.yaml"} {
				tree[name] = filetree.File{Data: []byte(example(name))}
			}
			for i := range c.count {
				name := fmt.Sprintf("app-%d", i)
				edits := strings.NewReplacer("hello", name, "manifests", "manifests/"+name)
				if c.layout == "shared" {
					edits = strings.NewReplacer("hello", name, "path: .", "path: "+name)
				}
				if c.layout == "generated" {
					tree["set.yaml"] = filetree.File{Data: []byte(generatingSet)}
				} else {
					tree[name+".yaml"] = filetree.File{Data: []byte(edits.Replace(application))}
				}
				tree["manifests/"+name+"/web.yaml"] = filetree.File{Data: manifests}
			}
			if err := tree.Write(dir); err != nil {
				b.Fatal(err)
			}
			measure(b, fmt.Sprintf("Checked %d objects", 3*c.count+strings.Count(c.layout, "generated")),
				"validate", "--core-only", "--strict", "-p", dir)
		})
	}
}

const generatingSet = `
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: team}
spec:
  sourceRepos: ["http://**"]
  destinations: [{server: "*", namespace: app-*}]
  clusterResourceWhitelist: [{group: "", kind: Namespace}]
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all}
spec:
  goTemplate: true
  generators: [{git: {repoURL: "cnoe://manifests", revision: HEAD, directories: [{path: "*"}]}}]
  template:
    metadata: {name: "{{.path.basename}}"}
    spec:
      project: team
      destination: {name: in-cluster, namespace: "{{.path.basename}}"}
      source: {repoURL: "cnoe://manifests", path: "{{.path.path}}"}
      syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
`
