package render

import (
	"maps"
	"math/rand"
	"strconv"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// placesOf returns the places of fields, whose paths may have the indexes of lists.
func placesOf(doc yamldoc.Document, fields ...string) string {
	var places []string
	for _, field := range fields {
		node := doc.Node
		for key := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '.' }) {
			if i, err := strconv.Atoi(key); err == nil {
				node = node.Content[i]
			} else {
				node = yamldoc.Get(node, key)
			}
		}
		if node == nil {
			return "no " + field
		}
		places = append(places, doc.At(node).String())
	}
	return strings.Join(places, " ")
}

func filesOf(docs []yamldoc.Document) map[string]string {
	places := map[string]string{}
	for _, doc := range docs {
		places[doc.Name()] = doc.At(nil).String()
	}
	return places
}

const podTemplate = `{{- /* A comment
   of two lines, with }} in it. */ -}}
{{- $name := .Release.Name }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-pod
  labels: {{- toYaml .Values.labels | nindent 4 }}
    own: label
spec:
  {{- if .Values.old }}
  restartPolicy: Never
  {{- else }}
  restartPolicy: Always
  {{- end }}
  containers:
    {{- if .Values.old }}
    - name: sidecar
      image: old
    {{- end }}
    - name: {{ .Chart.Name }}
      image: "web:{{ .Chart.Version }}"
      resources:
{{ toYaml .Values.resources | indent 8 }}
      env:
        {{- range list "a" "b" }}
        - name: {{ . }}
          value: x
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
`

func TestChartFieldsAreAtTheirTemplateLines(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n"} {
		docs := manifests(t, local(t, files{
			"Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
			"values.yaml":      "{labels: {a: b}, resources: {limits: {cpu: 1}}}",
			"templates/p.yaml": strings.ReplaceAll(podTemplate, "\n", ending),
		}), "{repoURL: local}")
		places := placesOf(docs[0], "") + " " + placesOf(docs[1], "", "metadata.name", "metadata.labels.a",
			"metadata.labels.own", "spec.restartPolicy", "spec.containers.0.image",
			"spec.containers.0.resources.limits.cpu", "spec.containers.0.env.1.value")
		equal(t, strings.ReplaceAll(places, "local/templates/p.yaml:", ""), "31 4 7 8 9 14 22 23 28")
	}
}

func TestBranchesThatAreNotYAMLTogether(t *testing.T) {
	docs := manifests(t, local(t, files{
		"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
		"templates/p.yaml": configMap("a") + "list:\n  - a\n{{ if true }}\nmore: b\n{{ else }}\n  - b: c\n{{ end }}\n" +
			"last: {{ 1 }}\n",
	}), "{repoURL: local}")
	equal(t, placesOf(docs[0], "more", "last"), "local/templates/p.yaml:8 local/templates/p.yaml:12")
}

// A template is any text, and its outline keeps every line where it is.
func TestOutlineKeepsLines(t *testing.T) {
	parts := []string{
		"a: b", "\n", "\r\n", "  ", "- ", "{{", "}}", "{{ if x }}", "{{- else }}", "{{ end -}}", "{{ x\n}}", "{{/*", "*/}}",
	}
	random, o := rand.New(rand.NewSource(1)), newOutliner()
	for range 2000 {
		var text string
		for range random.Intn(20) {
			text += parts[random.Intn(len(parts))]
		}
		o.outline([]byte(text))
		for _, keepElse := range []bool{true, false} {
			if out := o.withoutActions([]byte(text), keepElse); strings.Count(string(out), "\n") != strings.Count(text, "\n") {
				t.Fatalf("%q became %q", text, out)
			}
		}
	}
}

func TestSubchartsAreAtTheirOwnFiles(t *testing.T) {
	all := files{
		"c/Chart.yaml": `{apiVersion: v2, name: c, version: 1.0.0, dependencies: [
  {name: lib, alias: other, version: 1.0.0, repository: 'file://../lib'}, {name: in, version: 1.0.0},
  {name: packed, version: 1.0.0}]}`,
		"c/crds/crd.yaml":           "# a comment\n" + configMap("crd"),
		"c/charts/packed-1.0.0.tgz": string(archive(t, echo("packed/", "packed", "1.0.0", nil))),
	}
	maps.Copy(all, echo("lib/", "lib", "1.0.0", echo("c/charts/folder/", "in", "1.0.0", nil)))
	equal(t, filesOf(manifests(t, local(t, all), "{repoURL: local, path: c}")), map[string]string{
		"crd":              "local/c/crds/crd.yaml:2",
		"web-other-1.0.0":  "local/lib/templates/echo.yaml:1",
		"web-in-1.0.0":     "local/c/charts/folder/templates/echo.yaml:1",
		"web-packed-1.0.0": "local/c/charts/packed-1.0.0.tgz",
	})
	all["lib/templates/bad.yaml"] = "\n{{ fail \"no\" }}"
	isFault(t, failure(t, local(t, all), "{repoURL: local, path: c}"), "local/lib/templates/bad.yaml:2: ")
}

func TestKustomizedObjectsAreAtTheirResources(t *testing.T) {
	docs := manifests(t, local(t, echo("k/charts/c/", "c", "1.0.0", files{
		"k/charts/c/values.yaml": "",
		"a/kustomization.yaml":   "resources: [m.yaml]\nnamePrefix: a-\n",
		"a/m.yaml":               configMap("same") + "data: {from: a}\n---\n" + deployment,
		"b/kustomization.yaml":   "resources: [m.yaml]\nnameSuffix: -b\n",
		"b/m.yaml":               configMap("same") + "data: {from: b}\n",
		"k/kustomization.yaml": "resources: [../a, ../b]\nreplicas: [{name: d, count: 2}]\n" +
			"secretGenerator:\n- name: made\nhelmCharts:\n- {name: c, releaseName: r}\n",
	})), "{repoURL: local, path: k, kustomize: {namePrefix: p-}}")
	places := filesOf(docs)
	for _, doc := range docs {
		if doc.Kind() == "Secret" {
			places["secret"] = places[doc.Name()]
			delete(places, doc.Name())
		} else if doc.Kind() == "Deployment" {
			equal(t, placesOf(doc, "spec.replicas", "spec.template.spec.containers.1.image"),
				"local/a/m.yaml:10 local/a/m.yaml:13")
		}
	}
	equal(t, places, map[string]string{
		"p-a-same": "local/a/m.yaml:1", "p-a-d": "local/a/m.yaml:7", "p-same-b": "local/b/m.yaml:1",
		"secret": "local/k/kustomization.yaml:4", "p-r-c-1.0.0": "local/k/kustomization.yaml:6",
	})
}
