package render

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func applicationOf(b *testing.B, name, source string) yamldoc.Document {
	return document(b, "{kind: Application, metadata: {name: "+name+"}, "+
		"spec: {source: {repoURL: '"+ownURL+"', "+source+"}}}")
}

func renderEach(b *testing.B, r *Renderer, apps []yamldoc.Document, objects int) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, doc := range apps {
		group.Go(func() error {
			output, err := r.Manifests(b.Context(), doc)
			if err == nil && len(output.Documents) != objects {
				err = fmt.Errorf("%s has %d objects", doc.Name(), len(output.Documents))
			}
			return err
		})
	}
	must(b, group.Wait())
}

// BenchmarkDirectories renders Applications that each have a Deployment, a Service and an Ingress,
// and that a matrix generates from a file in each directory.
func BenchmarkDirectories(b *testing.B) {
	manifests, err := filepath.Glob("../../../examples/hello/manifests/*.yaml")
	must(b, err)
	git := "{git: {repoURL: '" + ownURL + "', "
	set := document(b, "kind: ApplicationSet\nspec: {goTemplate: true, generators: [{matrix: {generators: ["+
		git+"directories: [{path: 'apps/*'}]}}, "+git+"files: [{path: '{{.path.path}}/config'}]}}]}}], "+
		"template: {metadata: {name: '{{.name}}'}, spec: {source: {repoURL: '"+ownURL+"', path: '{{.path.path}}'}}}}")
	for _, count := range []int{100, 1000, 10_000} {
		contents := files{}
		for _, name := range manifests {
			text, err := os.ReadFile(name)
			must(b, err)
			for i := range count {
				contents[fmt.Sprintf("apps/%d/%s", i, filepath.Base(name))] = string(text)
				contents[fmt.Sprintf("apps/%d/config", i)] = fmt.Sprint("name: app-", i)
			}
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				r := own(b, contents, nil)
				output, err := r.Expand(b.Context(), set)
				must(b, err)
				equal(b, len(output.Documents), count)
				renderEach(b, r, output.Documents, 3)
				r.Close()
			}
		})
	}
}

// BenchmarkCharts renders 100 Applications before and after a change to each one's values, from a cold start.
// Each has its own copy of the chart that helm create makes. With helm on the PATH, it also reports
// its time as a share of that of helm template in a loop.
func BenchmarkCharts(b *testing.B) {
	dir, err := chartutil.Create("web", b.TempDir())
	must(b, err)
	chart, err := chartFiles(&repository{storage: disk(dir)}, ".")
	must(b, err)
	var apps []yamldoc.Document
	sides := []files{{}, {}}
	for i := range 100 {
		name := fmt.Sprint("app-", i)
		apps = append(apps, applicationOf(b, name, "path: "+name+", helm: {valueFiles: [own.yaml]}"))
		for side, contents := range sides {
			for _, file := range chart {
				contents[name+"/"+file.Name] = string(file.Data)
			}
			contents[name+"/own.yaml"] = fmt.Sprint("replicaCount: ", side+1)
		}
	}
	for b.Loop() {
		cache := NewCache()
		for _, contents := range sides {
			r := own(b, contents, cache)
			r.Repeatable = true
			renderEach(b, r, apps, 3)
		}
		cache.Close()
	}
	if _, err := exec.LookPath("helm"); err != nil {
		return
	}
	start := time.Now()
	for side := range sides {
		for _, doc := range apps {
			must(b, exec.Command("helm", "template", doc.Name(), dir, "--set", fmt.Sprint("replicaCount=", side+1)).Run())
		}
	}
	b.ReportMetric(time.Since(start).Seconds(), "helm-s")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/time.Since(start).Seconds(), "of-helm")
}
