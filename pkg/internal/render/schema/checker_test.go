package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func decode(t testing.TB, text string) yamldoc.Document {
	t.Helper()
	docs, problems := yamldoc.Decode("f.yaml", []byte(text))
	if len(problems) > 0 || len(docs) != 1 {
		t.Fatalf("%d documents, %v", len(docs), problems)
	}
	return docs[0]
}

func lines(problems problem.List) []string {
	var out []string
	for _, p := range problems.Sorted() {
		out = append(out, fmt.Sprintf("%d %s %s", p.Line, p.Severity, p.Message))
	}
	return out
}

const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
spec:
  project: default
  destination: {namespace: web, server: https://kubernetes.default.svc}
  source:
    repoURL: cnoe://manifests
`

func TestApplication(t *testing.T) {
	checker := New("")
	edit := func(from, to string) string { return strings.Replace(application, from, to, 1) }
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"sound":      {application, nil},
		"null field": {application + "  syncPolicy:\n", nil},
		"free-form":  {application + "    helm: {valuesObject: {anything: {at: [all]}}}\n", nil},
		"other kind": {"apiVersion: app.k8s.io/v1beta1\nkind: Application\nspec: 1\n", nil},
		"misspelt": {application + "  syncPolcy: {}\n",
			[]string{`10 warning Application web: spec: unknown field "syncPolcy" (did you mean "syncPolicy"?)`}},
		"misplaced": {application + "  syncPolicy:\n    selfHeal: true\n",
			[]string{`11 warning Application web: spec.syncPolicy: unknown field "selfHeal"; ` +
				`it belongs under spec.syncPolicy.automated`}},
		"indented too far": {application + "    syncPolicy: {}\n",
			[]string{`10 warning Application web: spec.source: unknown field "syncPolicy"; it belongs under spec`}},
		"metadata": {edit("spec:", "  lables: {a: b}\nspec:"),
			[]string{`5 warning Application web: metadata: unknown field "lables" (did you mean "labels"?)`}},
		"metadata outside": {application + "finalizers: [a]\n",
			[]string{`10 warning Application web: unknown field "finalizers"; it belongs under metadata`}},
		"number": {application + "    targetRevision: 1.10\n",
			[]string{`10 error Application web: spec.source.targetRevision: must be a string, not a number: put it in quotes`}},
		"annotation": {edit("spec:", "  annotations: {argocd.argoproj.io/sync-wave: 1}\nspec:"),
			[]string{`5 error Application web: metadata.annotations.argocd.argoproj.io/sync-wave: ` +
				`must be a string, not an integer: put it in quotes`}},
		"YAML 1.1 boolean": {application + "  syncPolicy: {automated: {prune: yes}}\n", nil},
		"null item": {application + "  syncPolicy:\n    syncOptions:\n    -\n",
			[]string{`12 error Application web: spec.syncPolicy.syncOptions[0]: must be a string, not empty`}},
		"required": {edit("project: default", "project:"),
			[]string{`5 error Application web: spec: the field "project" is required`}},
		"int or string": {application + "    kustomize:\n" +
			"      replicas: [{name: a, count: 1}, {name: b, count: '2'}, {name: c, count: true}]\n",
			[]string{`11 error Application web: spec.source.kustomize.replicas[2].count: ` +
				`must be an integer or a string, not a boolean: put it in quotes`}},
		"version": {edit("v1alpha1", "v1"),
			[]string{`1 error Application web: argoproj.io/v1 is not served: use argoproj.io/v1alpha1`}},
		"name": {edit("name: web", "name: Web_1"),
			[]string{`4 error Application Web_1: metadata.name: "Web_1" is not valid: ` +
				`use at most 253 lower-case letters, digits, '-' and '.', with a letter or a digit at each end`}},
		"project": {"apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: p}\nspec: {sourceRepo: []}\n",
			[]string{`4 warning AppProject p: spec: unknown field "sourceRepo" (did you mean "sourceRepos"?)`}},
		"set": {"apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: s}\n" +
			"spec: {generators: [{list: {elements: [{a: b}]}}]}\n",
			[]string{`4 error ApplicationSet s: spec: the field "template" is required`}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, lines(checker.Check(decode(t, c.text)))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

const widgetSchema = `
type: object
required: [spec]
properties:
  status: {type: object, required: [ready], properties: {ready: {type: boolean}}}
  spec:
    type: object
    required: [mode]
    properties:
      mode: {type: string, default: fast, enum: [fast, careful]}
      id: {type: string, pattern: '^[a-z]+$', minLength: 2, maxLength: 4}
      size: {type: integer, minimum: 1, maximum: 10, exclusiveMaximum: true}
      count: {type: integer, format: int32}
      ratio: {type: number, multipleOf: 5}
      note: {type: string, nullable: true}
      when: {type: string, format: date}
      port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
      tags: {type: array, maxItems: 2, items: {type: string}, x-kubernetes-list-type: set}
      labels: {type: object, maxProperties: 1, additionalProperties: {type: string}}
      config: {type: object, x-kubernetes-preserve-unknown-fields: true}
      hook: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {url: {type: string}}}
      ports:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [id]
        items: {type: object, required: [id], properties: {id: {type: string, default: ab}, size: {type: integer}}}
      from:
        type: object
        properties: {id: {type: string}, url: {type: string}}
        oneOf: [{required: [id]}, {required: [url]}]
        not: {required: [id], properties: {id: {enum: [fast]}}}
`

func widgetChecker(t testing.TB, schema string) *Checker {
	t.Helper()
	checker := New("")
	problems := checker.AddCRD(decode(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget}
  versions:
  - {name: v0, served: false}
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:`+strings.ReplaceAll(schema, "\n", "\n        ")))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return checker
}

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: "

func TestCustomResource(t *testing.T) {
	checker := widgetChecker(t, widgetSchema)
	for spec, want := range map[string]string{
		"{}":                      "",
		"{}\nstatus: {}":          "",
		"{config: {a: {b: c}}}":   "",
		"{size: 2.0, note: null}": "",
		"{hook: {uri: x}}": `warning Widget w: spec.hook: unknown field "uri" (did you mean "url"?); ` +
			"the CRD keeps it without checking it",
		"{url: x}":                  `warning Widget w: spec: unknown field "url"; it belongs under spec.from`,
		"{mode: carefull}":          `error Widget w: spec.mode: must be one of fast, careful (did you mean "careful"?)`,
		"{id: A1}":                  `error Widget w: spec.id: must match ^[a-z]+$`,
		"{size: 10}":                `error Widget w: spec.size: must be less than 10`,
		"{tags: [a, a]}":            `error Widget w: spec.tags[1]: repeats item 0`,
		"{ports: [{id: ab}, {}]}":   `error Widget w: spec.ports[1]: has the same id as item 0`,
		"{from: {}}":                `error Widget w: spec.from: must have "id", or must have "url"`,
		"{when: tomorrow}":          `error Widget w: spec.when: must be a valid date`,
		"{labels: {a: b, c: d}}":    `error Widget w: spec.labels: must have at most 1 field`,
		"{labels: {a: b, c: null}}": "",
	} {
		if got := strings.TrimPrefix(strings.Join(lines(checker.Check(decode(t, widget+spec))), "\n"), "4 "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
	}
	got := lines(checker.Check(decode(t, strings.Replace(widget, "/v1", "/v0", 1)+"{}")))
	if diff := cmp.Diff([]string{"1 error Widget w: example.com/v0 is not served: use example.com/v1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenCRD(t *testing.T) {
	for _, text := range []string{
		"apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\n",
		"apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {group: a.b}\n",
	} {
		if New("").AddCRD(decode(t, text)).Err() == nil {
			t.Errorf("accepted %s", text)
		}
	}
	got := widgetChecker(t, "\npattern: '('").Check(decode(t, widget+"{}"))
	if len(got) != 1 || !strings.Contains(got[0].Message, "CustomResourceDefinition of Widget is not valid") {
		t.Errorf("got %v", got)
	}
}

func BenchmarkCheck100Applications(b *testing.B) {
	doc := decode(b, application+"  syncPolicy: {automated: {selfHeal: true}, syncOptions: [CreateNamespace=true]}\n")
	for b.Loop() {
		checker := New("")
		for range 100 {
			if problems := checker.Check(doc); len(problems) > 0 {
				b.Fatal(problems)
			}
		}
	}
}
