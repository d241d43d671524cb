package render

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec:
  template:
    spec:
      containers: [{name: a, image: 'nginx:1'}, {name: b, image: 'redis:1'}]
`

func TestKustomizeOverrides(t *testing.T) {
	r := local(t, files{
		"base/kustomization.yml": "resources: [d.yaml]\n",
		"base/d.yaml":            deployment,
		"k/kustomization.yaml": "bases: [../base]\nnamePrefix: old-\ncommonLabels: {team: a}\n" +
			"images: [{name: redis, newName: valkey, newTag: '2'}]\n",
		"extra/kustomization.yaml": "kind: Component\ncommonAnnotations: {component: 'yes'}\n",
	})
	docs := manifests(t, r, `{repoURL: local, path: k, kustomize: {
  namePrefix: p-, nameSuffix: -s, namespace: ns, replicas: [{name: d, count: '3'}],
  images: ['nginx=host:5000/web:$ARGOCD_APP_NAME', 'redis=*:7'],
  commonLabels: {team: $ARGOCD_APP_NAMESPACE}, forceCommonLabels: true, commonAnnotations: {note: $ARGOCD_APP_NAME},
  components: [../extra, ../gone], ignoreMissingComponents: true,
  patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}]}}`)
	equal(t, yamldoc.Value(docs[0].Node), yamldoc.Value(document(t, `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: p-d-s
  namespace: ns
  labels: &l {team: shop}
  annotations: &a {note: $ARGOCD_APP_NAME, component: 'yes'}
spec:
  paused: true
  replicas: 3
  selector: {matchLabels: *l}
  template:
    metadata: {labels: *l, annotations: *a}
    spec:
      containers: [{name: a, image: 'host:5000/web:web'}, {name: b, image: 'valkey:7'}]
`).Node))
	equal(t, docs[0].At(nil).String(), "local/base/d.yaml:1")

	docs = manifests(t, r, "{repoURL: local, path: base, kustomize: {commonLabels: {a: b}, labelWithoutSelector: true}}")
	if yamldoc.String(docs[0].Node, "metadata", "labels", "a") != "b" ||
		yamldoc.Get(docs[0].Node, "spec", "selector") != nil {
		t.Errorf("labelWithoutSelector gave %v", yamldoc.Value(docs[0].Node))
	}
	equal(t, names(manifests(t, r, "{repoURL: local, path: k, directory: {recurse: false}}")), "old-d")
	isFault(t, failure(t, r, "{repoURL: local, path: k, kustomize: {commonLabels: {team: b}}}"), "forceCommonLabels")
	isFault(t, failure(t, r, "{repoURL: local, path: k, kustomize: {images: [nginx]}}"), "is not valid")
}

func TestKustomizationAsData(t *testing.T) {
	const skeleton = "resources: [${{ values.url }}] # not for kustomize\n"
	r := local(t, files{
		"kustomization.yaml":          "configMapGenerator: [{name: c, files: [skeleton/kustomization.yaml]}]",
		"skeleton/kustomization.yaml": skeleton,
	})
	equal(t, yamldoc.String(manifests(t, r, "{repoURL: local}")[0].Node, "data", "kustomization.yaml"), skeleton)
	equal(t, len(manifests(t, local(t, files{"kustomization.yaml": "resources: []"}), "{repoURL: local}")), 0)
}

func TestKustomizeFaults(t *testing.T) {
	outside := t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "a.yaml"), []byte(configMap("outside")), 0o600))
	for text, want := range map[string]string{
		"resources:\n- a.yaml\n- b.yml\n": "local/k/kustomization.yaml:3: " +
			`b.yml: no such file or directory (did you mean "b.yaml"?)`,
		"resources: [b.yaml]": "local/k/b.yaml:2: not valid YAML",
		"resources: []\nresorces: []": "local/k/kustomization.yaml:2: " +
			`invalid Kustomization: unknown field "resorces"`,
		"resources: [a.yaml, ./a.yaml]":                                      "local/k/kustomization.yaml: kustomize: ",
		"resources: [../top.yaml]":                                           "is not in or below 'local/k'",
		"resources: [../..]":                                                 "outside the repository",
		"resources: ['" + outside + "/a.yaml']":                              "kustomization.yaml:1",
		"resources: ['file://" + outside + "']":                              "on this machine",
		"helmCharts: [{name: c}]":                                            "is not in charts, and has no repo",
		"helmCharts: [{name: ../../../c}]":                                   "outside the repository",
		"helmGlobals: {chartHome: /}\nhelmCharts: [{name: c}]":               "outside the repository",
		"transformers: ['{apiVersion: a/v1, kind: B, metadata: {name: c}}']": "external plugins disabled",
	} {
		r := local(t, files{
			"k/kustomization.yaml": text, "k/a.yaml": configMap("a"), "k/b.yaml": "a: b\nc: [\n", "top.yaml": configMap("top"),
		})
		isFault(t, failure(t, r, "{repoURL: local, path: k}"), want)
	}
}

func TestKustomizeHelmCharts(t *testing.T) {
	r := local(t, nil)
	host, _ := serveCharts(t, r)
	r.Local = local(t, echo("charts/own/", "own", "0.1.0", files{
		"kustomization.yaml": strings.ReplaceAll(`
generators: [generator.yaml]
helmCharts:
- {name: own, releaseName: r, namespace: ns, valuesInline: {b: 2}, additionalValuesFiles: [more.yaml]}
- {name: db, repo: 'https://HOST/charts', version: 1.0.0, valuesInline: {b: 3}}
- {name: db, repo: 'oci://HOST/charts', version: 2.0.0, releaseName: oci, valuesFile: more.yaml}
`, "HOST", host),
		"generator.yaml": "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, " +
			"name: own, releaseName: g}",
		"charts/own/values.yaml": "a: 1\n", "more.yaml": "c: 3\n",
		"bad/kustomization.yaml": "helmGlobals: {chartHome: ../charts}\n" +
			"helmCharts: [{name: own, releaseName: '-f=x', valuesFile: v.yaml}]",
		"bad/v.yaml": "",
	})).Local
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for _, renderer := range []*Renderer{r, again(t, r, true)} {
		got := map[string]string{}
		for _, doc := range manifests(t, renderer, "{repoURL: local}") {
			got[doc.Name()] = echoed(doc)
		}
		renderer.Close()
		equal(t, got, map[string]string{
			"r-own-0.1.0": `{"a":1,"b":2,"c":3}`, "g-own-0.1.0": `{"a":1}`,
			"release-name-db-1.0.0": `{"a":"chart","b":3}`, "oci-db-2.0.0": `{"a":"chart","c":3}`,
		})
	}
	isFault(t, failure(t, r, "{repoURL: local, path: bad}"),
		`local/bad/kustomization.yaml: kustomize: helm: the release name "-f=x" is not valid`)
	r.Close()
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	r = again(t, r, false)
	r.LocalOnly = true
	isUnsupported(t, failure(t, r, "{repoURL: local}"), "needs the network")
}

func TestKustomizeRemotes(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	git := gitserver.New(t, gitserver.Options{})
	git.Public("org/repo").Commit("main", gitserver.Files{
		"k/kustomization.yaml":    {Data: "resources: [../base]\nnamePrefix: git-"},
		"base/kustomization.yaml": {Data: "resources: [a.yaml]"}, "base/a.yaml": {Data: configMap("a")},
		"cycle/kustomization.yaml": {Data: "resources: ['" + git.HTTP + "/org/repo//cycle']"},
	})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, configMap("web"))
	}))
	defer web.Close()
	r := local(t, files{
		"kustomization.yaml": fmt.Sprintf(
			"resources: ['%s/org/repo//k?ref=main', '%[1]s/org/repo/base', '%s/v1/install.yaml']", git.HTTP, web.URL),
		"cycle/kustomization.yaml":  "resources: ['" + git.HTTP + "/org/repo//cycle']",
		"plugin/kustomization.yaml": "transformers: [t.yaml]",
		"plugin/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, " +
			"path: '" + web.URL + "/p.yaml'}",
	})
	isUnsupported(t, failure(t, again(t, r, true), "{repoURL: local}"), "not in the cache")
	equal(t, names(manifests(t, r, "{repoURL: local}")), "a git-a web")
	isFault(t, failure(t, r, "{repoURL: local, path: cycle}"), "cycle detected")
	isUnsupported(t, failure(t, r, "{repoURL: local, path: plugin}"), "reads a URL")
	web.Close()
	equal(t, names(manifests(t, again(t, r, true), "{repoURL: local}")), "a git-a web")
}

func TestKustomizationOnDisk(t *testing.T) {
	top := t.TempDir()
	for name, text := range (files{
		"root/p/kustomization.yaml": "resources: [../../base]", "base/kustomization.yaml": "resources: [a.yaml]",
		"base/a.yaml": configMap("a"),
	}) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(top, name), []byte(text), 0o600))
	}
	r, dir := local(t, nil), filepath.Join(top, "root", "p")
	check := func() {
		t.Helper()
		for _, root := range []string{"", top} {
			output, err := r.Build(t.Context(), dir, root)
			must(t, err)
			equal(t, string(output.Text), configMap("a"))
		}
		_, err := r.Build(t.Context(), dir, filepath.Join(top, "root"))
		isFault(t, err, "outside the repository")
	}
	check()
	if runtime.GOOS != "windows" {
		top, _ = filepath.EvalSymlinks(top)
		must(t, os.Symlink(filepath.Join(top, "base"), filepath.Join(dir, "link")))
		must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [link]"), 0o600))
		check()
	}
}

func TestIsSubprocess(t *testing.T) {
	t.Setenv("HELM_CONFIG_HOME", "/h")
	t.Setenv("HELM_CACHE_HOME", "/h/.cache")
	t.Setenv("HELM_DATA_HOME", "/h/.data")
	for args, want := range map[string]bool{
		"version --short": true, "template r dir": true, "version": false, "version -o json": false, "": false,
		"create -p template": false,
	} {
		equal(t, isHelmCall(strings.Fields(args)), want)
	}
	t.Setenv("HELM_DATA_HOME", "/elsewhere")
	equal(t, isHelmCall([]string{"version", "--short"}), false)
}
