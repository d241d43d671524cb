package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// echo is a chart in dir whose one object holds its values, as JSON.
func echo(dir, name, version string, more files) files {
	all := files{
		dir + "Chart.yaml":          "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n",
		dir + "templates/NOTES.txt": "{{ .Release.Name }} is: not YAML: at all",
		dir + "templates/echo.yaml": configMap("{{ .Release.Name }}-{{ .Chart.Name }}-{{ .Chart.Version }}") +
			"  namespace: {{ .Release.Namespace }}\ndata:\n  values: {{ toJson .Values | quote }}\n",
	}
	maps.Copy(all, more)
	return all
}

func echoed(doc yamldoc.Document) string { return yamldoc.String(doc.Node, "data", "values") }

func TestHelmValues(t *testing.T) {
	r := local(t, echo("c/", "c", "1.0.0", files{
		"c/values.yaml": "a: chart\n", "c/one.yaml": "a: one\nm: {x: 1}\n---\nm: {z: 2}\n", "top.yaml": "a: top\n",
		"c/env/1.yaml": "a: first\n", "c/env/2.yaml": "a: second\n", "c/web.yaml": "a: by name\n", "c/text": "x,y\n",
		"c/bad.yaml": "a: b\nc: [\n",
	}))
	for options, want := range map[string]string{
		`{}`:                                  `{"a":"chart"}`,
		`{valueFiles: [one.yaml, /top.yaml]}`: `{"a":"top","m":{"x":1,"z":2}}`,
		`{valueFiles: [../top.yaml, gone.yaml, 'gone/*'], ignoreMissingValueFiles: true}`: `{"a":"top"}`,
		`{valueFiles: ['env/*.yaml']}`:                                     `{"a":"second"}`,
		`{valueFiles: [env/2.yaml, 'env/*.yaml']}`:                         `{"a":"first"}`,
		`{valueFiles: [$ARGOCD_APP_NAME.yaml]}`:                            `{"a":"by name"}`,
		`{valueFiles: [$other/top.yaml]}`:                                  `{"a":"top"}`,
		`{valueFiles: [/top.yaml], values: "a: text"}`:                     `{"a":"text"}`,
		`{values: "b: text", valuesObject: {a: null, c: [1]}}`:             `{"c":[1]}`,
		`{valuesObject: {a: object}, parameters: [{name: a, value: '1'}]}`: `{"a":1}`,
		`{parameters: [{name: a, value: '1', forceString: true}, {name: b.c, value: 'x,y'}, ` +
			`{name: l, value: '{x,y}'}]}`: `{"a":"1","b":{"c":"x,y"},"l":["x","y"]}`,
		`{parameters: [{name: a, value: '$ARGOCD_APP_NAMESPACE $$ $HOME'}]}`: `{"a":"shop $ "}`,
		`{fileParameters: [{name: a, path: text}]}`:                          `{"a":"x,y\n"}`,
	} {
		docs := manifests(t, r, "[{repoURL: local, path: c, helm: "+options+"}, {repoURL: local, ref: other}]")
		if len(docs) != 1 || echoed(docs[0]) != want {
			t.Errorf("%s: got %s, want %s", options, echoed(docs[0]), want)
		}
	}
	for file, want := range map[string]string{
		"on.yaml":        `c/on.yaml: no such file or directory (did you mean "one.yaml"?)`,
		"../../top.yaml": "outside the repository",
		"$othr/x.yaml":   `no source has the ref "othr" (did you mean "$other"?)`,
		"'gone/*'":       "no value file matches",
		"bad.yaml":       "local/c/bad.yaml:2: not valid YAML",
	} {
		sources := "[{repoURL: local, path: c, helm: {valueFiles: [" + file + "]}}, {repoURL: local, ref: other}]"
		isFault(t, failure(t, r, sources), want)
	}
}

func TestHelmOptions(t *testing.T) {
	r := local(t, echo("", "c", "1.0.0", files{
		"crds/crd.yaml":          configMap("crd"),
		".helmignore":            "ignored.yaml\n",
		"templates/ignored.yaml": "{{ broken",
		"templates/test.yaml":    configMap("test") + "  annotations: {helm.sh/hook: test}\n",
		"templates/hook.yaml":    configMap("hook") + "  annotations: {helm.sh/hook: pre-install}\n",
		"templates/facts.yaml": configMap(
			`{{ .Capabilities.KubeVersion }}-{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}`),
		".argocd-source-web.yaml": "helm: {parameters: [{name: from, value: file}]}",
	}))
	docs := manifests(t, r, "{repoURL: local}")
	equal(t, names(docs), "crd web-c-1.0.0 v1.34.3-true hook")
	equal(t, []string{docs[1].Namespace(), echoed(docs[1]), docs[1].At(nil).String()},
		[]string{"shop", `{"from":"file"}`, "local/templates/echo.yaml:1"})
	docs = manifests(t, r, "{repoURL: local, helm: {releaseName: r, namespace: other, skipCrds: true, "+
		"skipTests: true, kubeVersion: 1.30.1, apiVersions: [a/v1]}}")
	equal(t, names(docs)+" "+docs[0].Namespace(), "r-c-1.0.0 v1.30.1-false hook other")
}

func TestHelm4(t *testing.T) {
	all := echo("", "c", "1.0.0", files{
		"values.yaml": "gone: null\nm: {gone: null, kept: 1}\n---\nsecond: 2\n",
		"templates/must.yaml": configMap(
			`{{ mustToYaml .Values.second }}-{{ "mustToYaml" }}-{{ .Capabilities.HelmVersion.Version | trunc 2 }}`),
	})
	docs := manifests(t, local(t, all), "{repoURL: local}")
	equal(t, echoed(docs[0])+" "+docs[1].Name(), `{"m":{"kept":1},"second":2} 2-mustToYaml-v4`)
}

func TestHelmFaults(t *testing.T) {
	for want, more := range map[string]files{
		"local/templates/x.yaml:2: Application web: helm: parse error": {"templates/x.yaml": "a: b\nc: {{ nope }}"},
		"local/templates/x.yaml:1: Application web: helm: execution error at (c/templates/x.yaml:1:3): give x": {
			"templates/x.yaml": `{{ required "give x" .Values.x }}`,
		},
		"local/templates/x.yaml: Application web: helm: YAML parse error": {"templates/x.yaml": "a: b: c"},
		"do not meet the schema":  {"values.schema.json": `{"required": ["x"]}`},
		"needs Kubernetes >=1.99": {"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\nkubeVersion: '>=1.99'"},
		"not a valid chart":       {"Chart.yaml": "apiVersion: v2\nname: c\n"},
		"x: it is outside":        {"files/x": "-> ../../x"},
		"forms a loop":            {"files/x": "-> .."},
		"local/Chart.yaml: dependency": {
			"Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\ndependencies: [{name: d, repository: 'file://../d'}]",
		},
	} {
		isFault(t, failure(t, local(t, echo("", "c", "1.0.0", more)), "{repoURL: local}"), want)
	}
	// A schema's reference to a file is not followed.
	manifests(t, local(t, echo("", "c", "1.0.0", files{"values.schema.json": `{"$ref": "file:///nowhere.json"}`})),
		"{repoURL: local}")
}

func archive(t testing.TB, contents files) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	packed := tar.NewWriter(zipped)
	for name, text := range contents {
		must(t, packed.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o644}))
		_, err := packed.Write([]byte(text))
		must(t, err)
	}
	must(t, packed.Close())
	must(t, zipped.Close())
	return out.Bytes()
}

// serveCharts serves three versions of the chart db, at HOST/charts by HTTPS and by OCI.
func serveCharts(t testing.TB, r *Renderer) (host string, requests *atomic.Int32) {
	served := map[string]string{
		"/v2/charts/db/tags/list": `{"tags": ["1.0.0", "1.2.0", "2.0.0"]}`, "/values.yaml": "a: url\n",
	}
	blob := func(mediaType, content string) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		served["/v2/charts/db/blobs/"+digest], served["/v2/charts/db/manifests/"+digest] = content, content
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest, len(content))
	}
	index := "entries:\n  db:\n"
	for _, version := range []string{"1.0.0", "1.2.0", "2.0.0"} {
		content := string(archive(t, echo("db/", "db", version,
			files{"db/values.yaml": "a: chart\n", "db/small.yaml": "a: small\n"})))
		served["/charts/db-"+version+".tgz"] = content
		index += fmt.Sprintf("  - {version: %s, urls: [db-%[1]s.tgz]}\n", version)
		manifest := fmt.Sprintf(`{"schemaVersion": 2, "config": %s, "layers": [%s]}`,
			blob("application/vnd.cncf.helm.config.v1+json", `{"name": "db"}`),
			blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", content))
		blob("", manifest)
		served["/v2/charts/db/manifests/"+version] = manifest
	}
	served["/charts/index.yaml"] = index
	requests = new(atomic.Int32)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		content, ok := served[request.URL.Path]
		if !ok {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))))
		_, _ = w.Write([]byte(content))
	}))
	t.Cleanup(server.Close)
	t.Setenv("HELM_CONFIG_HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	r.transport = server.Client().Transport
	return strings.TrimPrefix(server.URL, "https://"), requests
}

func TestChartRepositories(t *testing.T) {
	r := local(t, nil)
	host, requests := serveCharts(t, r)
	for _, where := range []string{"repoURL: 'https://HOST/charts/', chart: db", "repoURL: 'HOST/charts', chart: db",
		"repoURL: 'oci://HOST/charts/db', path: ."} {
		r.Fetcher.CacheDir = t.TempDir()
		src := func(version string) string {
			return "{" + strings.Replace(where, "HOST", host, 1) +
				", targetRevision: '" + version + "', helm: {valueFiles: [small.yaml]}}"
		}
		isUnsupported(t, failure(t, again(t, r, true), src("1.0.0")), "not in the cache")
		docs := manifests(t, again(t, r, false), src("1.0.0"))
		equal(t, names(docs)+echoed(docs[0]), `web-db-1.0.0{"a":"small"}`)
		equal(t, names(manifests(t, again(t, r, false), src("1.*"))), "web-db-1.2.0")
		isFault(t, failure(t, again(t, r, false), src("3.0.0")), "no such")

		before := requests.Load()
		equal(t, names(manifests(t, again(t, r, false), src("1.0.0"))), "web-db-1.0.0")
		equal(t, names(manifests(t, again(t, r, true), src("1.*"))), "web-db-1.2.0")
		equal(t, requests.Load(), before)
	}
	isFault(t, failure(t, r, "{repoURL: 'https://"+host+"/charts', chart: dc}"), `did you mean "db"`)
	isFault(t, failure(t, r, "{repoURL: 'https://me:hunter2@"+host+"/other', chart: db}"),
		"web: https://"+host+"/other is not a chart repository")
	docs := manifests(t, r,
		"{repoURL: 'https://"+host+"/charts', chart: db, helm: {valueFiles: ['https://"+host+"/values.yaml']}}")
	equal(t, names(docs)+echoed(docs[0]), `web-db-2.0.0{"a":"url"}`)
}

func TestDependencies(t *testing.T) {
	r := local(t, nil)
	host, _ := serveCharts(t, r)
	r.Local = local(t, echo("lib/", "lib", "0.1.0", files{
		"c/Chart.yaml": strings.ReplaceAll(`{apiVersion: v2, name: c, version: 1.0.0, dependencies: [
  {name: db, version: 1.x, repository: 'https://HOST/charts'},
  {name: db, alias: newer, version: 2.0.0, repository: 'oci://HOST/charts'},
  {name: lib, version: 0.1.0, repository: 'file://../lib', condition: lib.enabled}]}`, "HOST", host),
		"c/Chart.lock":  "dependencies: [{name: db, version: 1.0.0, repository: 'https://" + host + "/charts'}]",
		"c/values.yaml": "db: {a: parent}\n",
	})).Local
	docs := manifests(t, r, "{repoURL: local, path: c}")
	equal(t, names(docs), "web-db-1.0.0 web-lib-0.1.0 web-newer-2.0.0")
	equal(t, echoed(docs[0]), `{"a":"parent","global":{}}`)
	equal(t, names(manifests(t, r, "{repoURL: local, path: c, helm: {valuesObject: {lib: {enabled: false}}}}")),
		"web-db-1.0.0 web-newer-2.0.0")
	r = again(t, r, false)
	r.LocalOnly = true
	isUnsupported(t, failure(t, r, "{repoURL: local, path: c}"), "needs the network")
}
