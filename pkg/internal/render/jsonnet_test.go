package render

import (
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func TestJsonnet(t *testing.T) {
	r := local(t, files{
		"vendor/k.libsonnet": `{map(name, data={})::
  {apiVersion: "v1", kind: "ConfigMap", metadata: {name: name}, data: data}}`,
		"m/name.txt": "text",
		"m/a.jsonnet": `local k = import "k.libsonnet"; function(word, count) [k.map(importstr "name.txt"),
  k.map(word, {n: count + std.extVar("more"), app: std.extVar("app"), on: "yes"})]`,
		"m/b.yaml":    configMap("plain"),
		"m/c.jsonnet": `(import "../vendor/k.libsonnet").map("one")`,
	})
	docs := manifests(t, r, `{repoURL: local, path: m, directory: {jsonnet: {libs: [vendor],
  tlas: [{name: word, value: two}, {name: count, value: '1', code: true}],
  extVars: [{name: more, value: '2', code: true}, {name: app, value: $ARGOCD_APP_NAME}]}}}`)
	equal(t, names(docs), "text two plain one")
	equal(t, yamldoc.Value(yamldoc.Get(docs[1].Node, "data")),
		any(map[string]any{"n": int64(3), "app": "web", "on": "yes"}))
	equal(t, docs[1].File, "local/m/a.jsonnet")
}

func TestJsonnetFaults(t *testing.T) {
	for text, want := range map[string]string{
		"{\na: }":                     "local/m/a.jsonnet:2: Application web: jsonnet: ",
		`import "b.libsonnet"`:        "local/m/b.libsonnet:2: Application web: jsonnet: give a name",
		`import "gone.libsonnet"`:     "no such file",
		`importstr "../../outside"`:   "outside the repository",
		`importstr "/m/b.libsonnet"`:  "outside the repository",
		`{a: 1}`:                      "local/m/a.jsonnet: not a Kubernetes object",
		`[1]`:                         "local/m/a.jsonnet: not a Kubernetes object",
		`local f(x) = f(x) + 1; f(0)`: "max stack frames exceeded",
	} {
		r := local(t, files{"m/a.jsonnet": text, "m/b.libsonnet": "\nerror 'give a name'"})
		isFault(t, failure(t, r, "{repoURL: local, path: m}"), want)
	}
}
