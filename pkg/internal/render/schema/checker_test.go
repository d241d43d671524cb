package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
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
			[]string{`10 error Application web: spec.source.targetRevision: Invalid value: "number": ` +
				`spec.source.targetRevision in body must be of type string: "number": put it in quotes`}},
		"annotation": {edit("spec:", "  annotations: {argocd.argoproj.io/sync-wave: 1}\nspec:"),
			[]string{`5 error Application web: metadata.annotations[argocd.argoproj.io/sync-wave]: ` +
				`cannot unmarshal number into Go value of type string: put it in quotes`}},
		"YAML 1.1 boolean": {application + "  syncPolicy: {automated: {prune: yes}}\n", nil},
		"required": {edit("  project: default\n", ""),
			[]string{`5 error Application web: spec.project: Required value`}},
		"version": {edit("v1alpha1", "v1"),
			[]string{`1 error Application web: argoproj.io/v1 is not served: use argoproj.io/v1alpha1`}},
		"project": {"apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: p}\nspec: {sourceRepo: []}\n",
			[]string{`4 warning AppProject p: spec: unknown field "sourceRepo" (did you mean "sourceRepos"?)`}},
		"set": {"apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: s}\n" +
			"spec: {generators: [{list: {elements: [{a: b}]}}]}\n",
			[]string{`4 error ApplicationSet s: spec.template: Required value`}},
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
    x-kubernetes-validations:
    - {rule: "!has(self.count) || self.mode == 'fast'", message: only the fast mode counts, fieldPath: .count}
    properties:
      mode: {type: string, default: fast, enum: [fast, careful]}
      id: {type: string, pattern: '^[a-z]+$', minLength: 2, maxLength: 4}
      size: {type: integer, minimum: 1, maximum: 10, exclusiveMaximum: true}
      count: {type: integer, format: int32}
      ratio: {type: number, multipleOf: 5}
      note: {type: string, nullable: true}
      password: {type: string, format: uuid}
      zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: it cannot move}]}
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

func widgetCRD(schema string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - {name: v0, served: false, schema: {openAPIV3Schema: {type: object}}}
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:` + strings.ReplaceAll(schema, "\n", "\n        ")
}

func widgetChecker(t testing.TB, schemas ...string) *Checker {
	t.Helper()
	checker := New("")
	for _, schema := range schemas {
		if problems := checker.AddCRD(decode(t, widgetCRD(schema))); len(problems) > 0 {
			t.Fatal(problems)
		}
	}
	return checker
}

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: "

func TestCustomResource(t *testing.T) {
	checker := widgetChecker(t, widgetSchema)
	for spec, want := range map[string][]string{
		"{}":                            nil,
		"{}\nstatus: {}":                nil,
		"{config: {a: {b: c}}}":         nil,
		"{size: 2.0, note: null}":       nil,
		"{labels: {a: b, c: null}}":     nil,
		"{hook: {token: x}}":            nil,
		"{count: 1}":                    nil,
		"{hook: {uri: x}}":              {`warning .* "uri" \(did you mean "url"\?\); the CRD keeps it without checking it$`},
		"{url: x}":                      {`^4 warning Widget w: spec: unknown field "url"; it belongs under spec.from$`},
		"{mode: carefull}":              {`error Widget w: spec.mode: Unsupported value: .*\(did you mean "careful"\?\)$`},
		"{size: 10}":                    {`error .* should be less than 10$`},
		"{port: true}":                  {`error Widget w: spec.port: .*must be of type integer,string`},
		"{ports: [{id: ab}, {}]}":       {`error Widget w: spec.ports\[1\]: Duplicate value`},
		"\n  from: {id: a, url: b}":     {`^5 error Widget w: spec.from: .*one and only one schema`},
		"{password: hunter2}":           {`Invalid value: spec.password in body must be of type uuid: .hidden.$`},
		"\n  mode: careful\n  count: 1": {`^6 error Widget w: spec.count: .*only the fast mode counts$`},
	} {
		matches(t, checker.Check(decode(t, widget+spec)), want...)
	}
	got := lines(checker.Check(decode(t, strings.Replace(widget, "/v1", "/v0", 1)+"{}")))
	if diff := cmp.Diff([]string{"1 error Widget w: example.com/v0 is not served: use example.com/v1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCRDIsValidatedAndBlamedAlone(t *testing.T) {
	if got := New("").Check(decode(t, widgetCRD(widgetSchema))); len(got) > 0 {
		t.Errorf("a sound CRD got %v", got)
	}
	for schema, want := range map[string]string{
		"\ntype: object\nproperties:\n  spec: {}":                          "18 error .*spec..type: Required value",
		"\ntype: object\nx-kubernetes-validations:\n- rule: self.size > 1": "18 error .*undefined field 'size'",
	} {
		matches(t, New("").Check(decode(t, widgetCRD(schema))), want)
	}
	untyped, object := widgetChecker(t, "\nproperties: {spec: {}}"), decode(t, widget+"{}")
	if got := untyped.Check(object); len(got) > 0 || untyped.Knows(object) {
		t.Errorf("an object was judged by a broken CRD: %v", got)
	}
	for text, want := range map[string]string{
		"v1beta1\nkind: CustomResourceDefinition\n":                "1.22: use apiextensions.k8s.io/v1$",
		"v1\nkind: CustomResourceDefinition\nspec: {group: a.b}\n": "spec.names.kind: Required value",
	} {
		got := New("").AddCRD(decode(t, "apiVersion: apiextensions.k8s.io/"+text))
		if !slices.ContainsFunc(lines(got), regexp.MustCompile(want).MatchString) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestAnyOfSeveralCRDsMayAccept(t *testing.T) {
	const spec = "\ntype: object\nproperties: {spec: {type: %s}}"
	checker := widgetChecker(t, fmt.Sprintf(spec, "string"), fmt.Sprintf(spec, "integer"))
	matches(t, checker.Check(decode(t, widget+"text")))
	matches(t, checker.Check(decode(t, widget+"1")))
	matches(t, checker.Check(decode(t, widget+"true")), "must be of type integer")
}

func TestCheckerIsShared(t *testing.T) {
	checker, crd := New(""), decode(t, widgetCRD(widgetSchema))
	docs := []yamldoc.Document{
		decode(t, application+"  syncPolcy: {}\n"), decode(t, deployment+"  replicas: -1\n"),
		decode(t, widget+"{mode: careful, count: 1}"),
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			matches(t, checker.AddCRD(crd))
			for _, doc := range docs {
				matches(t, checker.Check(doc), ".")
			}
		})
	}
	group.Wait()
}

// matches requires one problem for each pattern, in the order of their lines.
func matches(t testing.TB, problems problem.List, patterns ...string) {
	t.Helper()
	same := func(line, pattern string) bool { return regexp.MustCompile(pattern).MatchString(line) }
	if got := lines(problems); !slices.EqualFunc(got, patterns, same) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(patterns, "\n"))
	}
}

// BenchmarkCheck gives each Application a Deployment, a Service and a custom resource, and starts a new Checker.
func BenchmarkCheck(b *testing.B) {
	docs := []yamldoc.Document{
		decode(b, application+"  syncPolicy: {automated: {selfHeal: true}, syncOptions: [CreateNamespace=true]}\n"),
		decode(b, deployment), decode(b, serviceOf("{ports: [{port: 80}]}")), decode(b, widget+"{count: 1}"),
	}
	for _, applications := range []int{1, 1000, 10000} {
		b.Run(fmt.Sprint(applications), func(b *testing.B) {
			for b.Loop() {
				checker := widgetChecker(b, widgetSchema)
				for range applications {
					for _, doc := range docs {
						if problems := checker.Check(doc); len(problems) > 0 {
							b.Fatal(problems)
						}
					}
				}
			}
		})
	}
}

func BenchmarkLargeCRD(b *testing.B) {
	text, _ := core.CRD("ApplicationSet")
	doc, checker := decode(b, string(text)), New("")
	for b.Loop() {
		matches(b, checker.Check(doc))
	}
}
