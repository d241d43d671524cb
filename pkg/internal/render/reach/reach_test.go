package reach

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
)

func TestMain(m *testing.M) {
	if render.IsSubprocess(os.Args[1:]) {
		os.Exit(render.RunSubprocess(os.Args[1:]))
	}
	os.Exit(m.Run())
}

const own = "https://git.example.com/org/repo"

// repository has each way to read a file outside a source's own directory. Every file with MARK in it is read.
const repository = `
-- plain/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: MARK}}
-- plain2/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: MARK}}
-- overlay/kustomization.yml --
resources: [../base]
helmGlobals: {chartHome: ../charts}
-- base/kustomization.yaml --
resources: [../deep/er]
-- deep/er/Kustomization --
configMapGenerator: [{name: a, files: [key=../../files/a.txt]}]
-- files/a.txt --
MARK
-- plugin/kustomization.yaml --
generators: [generator.yaml]
-- plugin/generator.yaml --
{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}, files: [../files/b.txt]}
-- files/b.txt --
MARK
-- component/kustomization.yaml --
{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {a: MARK}}
-- charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: "file://../lib"}]}
-- charts/web/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ toJson .Values | quote }}}}
-- charts/lib/Chart.yaml --
{apiVersion: v2, name: lib, version: 1.0.0}
-- charts/lib/values.yaml --
lib: MARK
-- values/relative.yaml --
relative: MARK
-- values/absolute.yaml --
absolute: MARK
-- values/ref.yaml --
ref: MARK
-- values/parameter.txt --
MARK
-- values/app.yaml --
variable: MARK
-- patterns/x/one.yaml --
pattern: MARK
-- jsonnet/main.jsonnet --
{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "a"}, data: import "../lib/data.libsonnet"}
-- lib/data.libsonnet --
{a: "MARK"}
-- overridden/.argocd-source.yaml --
kustomize: {components: [../component]}
-- overridden/kustomization.yaml --
resources: [../plain/a.yaml]
-- apps/a.yaml --
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: child}}
-- remote/kustomization.yaml --
resources: ["` + own + `//base?ref=main"]
`

func filesWith(changed string) filetree.Tree {
	files := filetree.Tree{"linked/a.yaml": {Link: "../plain/a.yaml"}, "alias": {Link: "charts"}}
	for _, file := range txtar.Parse([]byte(repository)).Files {
		if file.Name == changed {
			file.Data = bytes.ReplaceAll(file.Data, []byte("MARK"), []byte("CHANGED"))
		}
		files[file.Name] = filetree.File{Data: file.Data}
	}
	return files
}

func rendererOf(files filetree.Tree, cache *render.Cache) *render.Renderer {
	return &render.Renderer{
		Cache: cache, LocalOnly: true, BuildOptions: "--load-restrictor LoadRestrictionsNone",
		Own: func(url, _ string) (*render.Files, error) {
			return map[string]*render.Files{own: {Label: ".", Tree: files}}[url], nil
		},
	}
}

func application(source string) yamldoc.Document {
	if !strings.HasPrefix(source, "repoURL") {
		source = "repoURL: OWN, " + source
	}
	docs, _ := yamldoc.Decode("", []byte(strings.ReplaceAll(
		"{metadata: {name: app}, spec: {sources: [{"+source+"}, {repoURL: OWN, ref: values}]}}", "OWN", strconv.Quote(own))))
	return docs[0]
}

// TestAChangeIsNeverMissed changes each file in turn, and holds the digest against a real render.
func TestAChangeIsNeverMissed(t *testing.T) {
	cache := render.NewCache()
	defer cache.Close()
	// Each source has the number of files that change its output, and whether no other changes its digest.
	for source, want := range map[string]struct {
		reads int
		exact bool
	}{
		"path: plain":   {1, true},
		"path: linked":  {1, false},
		"path: overlay": {1, false},
		"path: base, kustomize: {components: [../component]}": {2, true},
		"path: plugin":     {1, false},
		"path: overridden": {2, false},
		"path: jsonnet":    {1, false},
		"path: remote":     {1, false},
		"path: alias/web":  {1, false},
		"path: charts/web, helm: {valueFiles: [../../values/relative.yaml, /values/absolute.yaml]}": {3, true},
		"path: charts/web, helm: {valueFiles: [$values/values/ref.yaml, '/patterns/*/*.yaml']}":     {3, true},
		"path: charts/web, helm: {fileParameters: [{name: a, path: /values/parameter.txt}]}":        {2, true},
		"path: charts/web, helm: {valueFiles: [/values/$ARGOCD_APP_NAME.yaml]}":                     {2, false},
	} {
		look := func(changed string) (output, digest string) {
			files := filesWith(changed)
			delete(files, "apps/a.yaml") // with which the whole repository would always be rendered
			if source != "path: remote" {
				delete(files, "remote/kustomization.yaml")
			}
			renderer := rendererOf(files, cache)
			rendered, err := renderer.Manifests(t.Context(), application(source))
			if err != nil {
				t.Fatalf("%s: %v", source, err)
			}
			text, _ := yamldoc.Encode(rendered.Documents...)
			return string(text), new(Scanner).Of(application(source), renderer).Digest
		}
		output, digest := look("")
		reads := 0
		for _, name := range filesWith("").Paths() {
			otherOutput, otherDigest := look(name)
			if otherOutput != output {
				reads++
			}
			if otherOutput != output && digest != "" && otherDigest == digest {
				t.Errorf("%s: the change to %s is missed", source, name)
			} else if want.exact && (digest == "" || otherOutput == output && otherDigest != digest) {
				t.Errorf("%s: it is rendered for %s, which it does not read", source, name)
			}
		}
		if reads != want.reads {
			t.Errorf("%s: %d files change it, want %d", source, reads, want.reads)
		}
	}
}

func TestWhatMayMakeApplicationsIsAlwaysRendered(t *testing.T) {
	const chart = "repoURL: 'https://charts.example.com', chart: "
	for source, always := range map[string]bool{
		"path: apps": true, "path: plain, plugin: {name: a}": true, "path: plain": false,
		chart + "redis, helm: {valuesObject: {a: a.github.io}}": false, chart + "argocd-apps": true,
		chart + "bundle, helm: {valuesObject: {repoURL: OWN}}":      true,
		chart + "bundle, helm: {valueFiles: [$values/apps/a.yaml]}": true,
	} {
		if got := new(Scanner).Of(application(source), rendererOf(filesWith(""), nil)); got.Leaf == always {
			t.Errorf("%s: got %+v", source, got)
		}
	}
}
