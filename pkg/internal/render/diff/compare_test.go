package diff

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// owner returns an Application that deploys to the namespace web. Its more is added to its spec, in flow style.
func owner(t testing.TB, name, more string, objects ...string) *Owner {
	t.Helper()
	docs, problems := yamldoc.Decode("app.yaml", []byte(strings.Join(append([]string{fmt.Sprintf(
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, "+
			"spec: {destination: {namespace: web}, %s}}",
		name, more)}, objects...), "\n---\n")))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return &Owner{Kind: ApplicationKind, Namespace: "argocd", Name: name, Definition: docs[0], Objects: docs[1:]}
}

func of(owners ...*Owner) Side { return Side{Owners: owners} }

func below(parent, child *Owner) *Owner {
	child.Parent = parent
	return child
}

func compare(before, after Side) *Report {
	return Compare(before, after, SchemasOf("", before, after)).Report("main", 3)
}

func manifest(kind, rest string) string {
	version := cmp.Or(map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1",
		"CustomResourceDefinition": "apiextensions.k8s.io/v1",
	}[kind], "v1")
	if !strings.HasPrefix(rest, "metadata") {
		rest = "metadata: {name: x}, " + rest
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, %s}", version, kind, rest)
}

func deployment(label, containers string) string {
	return manifest("Deployment", fmt.Sprintf(
		"spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%s]}}}",
		label, containers))
}

func expect[T any](t *testing.T, got, want T) {
	if t.Helper(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestWhatIsNoChange(t *testing.T) {
	for name, c := range map[string][2]string{
		"order and style": {manifest("ConfigMap", `data: {a: "1", b: text}`),
			"# a comment\nkind: ConfigMap\napiVersion: v1\ndata:\n  b: >-\n    text\n  a: '1'\nmetadata:\n  name: x"},
		"aliases": {manifest("ConfigMap", "data: {a: &v one, b: *v}"),
			manifest("ConfigMap", "data: {a: one, b: one}")},
		"numbers": {manifest("Pod", "spec: {a: 0x10, b: 1.0, c: yes}"),
			manifest("Pod", "spec: {a: 16, b: 1, c: true}")},
		"the namespace":     {manifest("Pod", ""), manifest("Pod", "metadata: {name: x, namespace: web}")},
		"no namespace":      {manifest("Namespace", ""), manifest("Namespace", "metadata: {name: x, namespace: other}")},
		"a Secret's fields": {manifest("Secret", "stringData: {a: b}"), manifest("Secret", "data: {a: Yg==}")},
	} {
		if r := compare(of(owner(t, "a", "", c[0])), of(owner(t, "a", "", c[1]))); r.Changed {
			t.Errorf("%s: %+v", name, r.Applications)
		}
	}
	r := compare(of(owner(t, "a", `source: {helm: {values: "b: 1\na: 2"}}`)),
		of(owner(t, "a", `source: {helm: {values: "{a: 2, b: 1} # c"}}`)))
	expect(t, r.Changed, false)
}

func TestDiffOfAnObject(t *testing.T) {
	r := compare(
		of(owner(t, "a", "", deployment("x", "{name: web, image: 'web:1'}, {name: old, image: 'proxy:1'}"))),
		of(owner(t, "a", "", deployment("x",
			"{name: new, image: 'proxy:2'}, {name: web, image: 'web:1'}, {name: log, image: log}"))))
	expect(t, r.Images, []Image{{"", "log", []string{"a"}}, {"proxy:1", "proxy:2", []string{"a"}}})

	r = compare(of(owner(t, "a", "", manifest("ConfigMap", `data: {a.conf: "1\n2 \n3\n", on: "80"}`))),
		of(owner(t, "a", "", manifest("ConfigMap", `data: {a.conf: "1\n2\r\n3\n", on: 80}`))))
	expect(t, r.Applications[0].Objects[0].Fields, []string{`data["a.conf"]`, "data.on"})
	expect(t, r.Applications[0].Objects[0].Diff, `@@ -6,6 +6,6 @@ data["a.conf"]
 data:
   a.conf: |
     1
-    2`+" "+`
+    2\r
     3
-  "on": "80"
+  "on": 80
`)
}

func TestDangers(t *testing.T) {
	const prunes = "syncPolicy: {automated: {prune: true}}"
	annotated := func(kind, annotations, rest string) string {
		return manifest(kind, "metadata: {name: x, annotations: {"+annotations+"}}, "+rest)
	}
	job := func(image string) string {
		return "spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: " + image + "}]}}}"
	}
	claim, crd, pod := manifest("PersistentVolumeClaim", ""), manifest("CustomResourceDefinition", ""),
		"{name: a, image: a}"
	final := owner(t, "a", "", claim, crd, annotated("Namespace", "helm.sh/resource-policy: keep", ""))
	yamldoc.Set(final.Definition.Node, yamldoc.NodeOf([]any{"resources-finalizer.argocd.argoproj.io"}), "metadata",
		"finalizers")
	elsewhere, forced := owner(t, "b", "", claim), "syncPolicy: {syncOptions: [Replace=true, Force=true]}"
	elsewhere.Cluster = "production"
	one, two := owner(t, "one", ""), owner(t, "two", "")
	for name, c := range map[string]struct {
		before, after Side
		want          []string
	}{
		"a selector": {of(owner(t, "a", "", deployment("x", pod))), of(owner(t, "a", "", deployment("z", pod))),
			[]string{"immutable-field: Deployment web/x: spec.selector.* immutable.*the sync will fail"}},
		"a forced change": {of(owner(t, "a", forced, manifest("Job", job("a")))),
			of(owner(t, "a", forced, manifest("Job", job("b")))),
			[]string{"immutable-field: Job web/x: spec.template.*make it again"}},
		"a hook": {of(owner(t, "a", "", annotated("Job", "argocd.argoproj.io/hook: PreSync", job("a")))),
			of(owner(t, "a", "", annotated("Job", "argocd.argoproj.io/hook: PreSync", job("b")))), nil},
		"pruning": {of(owner(t, "a", prunes, claim, crd, manifest("Namespace", ""), manifest("ConfigMap", ""))),
			of(owner(t, "a", prunes)),
			[]string{"pruned: PersistentVolumeClaim web/x would be pruned by Application a",
				"pruned: CustomResourceDefinition x", "pruned: Namespace x"}},
		"pruning by hand": {of(owner(t, "a", "", claim)), of(owner(t, "a", "")),
			[]string{"pruned: .*when someone has Application a prune"}},
		"Prune=false": {of(owner(t, "a", prunes,
			annotated("Namespace", "argocd.argoproj.io/sync-options: 'A=b, Prune=false'", ""))),
			of(owner(t, "a", prunes)), nil},
		"a removed Application": {of(final), of(),
			[]string{"pruned: PersistentVolumeClaim web/x would be deleted along with"}},
		"another namespace": {of(owner(t, "a", prunes, claim)),
			of(owner(t, "a", prunes, manifest("PersistentVolumeClaim", "metadata: {name: x, namespace: shop}"))),
			[]string{"pruned: .* web/x"}},
		"a move": {of(owner(t, "a", prunes, claim), owner(t, "b", "")), of(owner(t, "a", prunes), owner(t, "b", "", claim)),
			[]string{"moved: PersistentVolumeClaim web/x moves from Application a to Application b"}},
		"a move with a change": {of(owner(t, "b", "", deployment("x", pod))), of(owner(t, "a", "", deployment("z", pod))),
			[]string{"immutable-field: ", "moved: "}},
		"one of two owners": {of(owner(t, "a", "", claim), owner(t, "b", "", claim)),
			of(owner(t, "a", ""), owner(t, "b", "", claim)),
			[]string{"moved: "}},
		"another cluster": {of(owner(t, "a", "", claim)), of(owner(t, "a", ""), elsewhere), []string{"pruned: "}},
		"another parent": {of(one, two, below(one, owner(t, "a", ""))), of(one, two, below(two, owner(t, "a", ""))),
			[]string{"moved: Application argocd/a moves from Application one to Application two"}},
	} {
		t.Run(name, func(t *testing.T) {
			dangers := compare(c.before, c.after).Dangers
			if len(dangers) != len(c.want) {
				t.Fatalf("got %+v, want %q", dangers, c.want)
			}
			for i, danger := range dangers {
				if text := danger.Kind + ": " + danger.Message; !regexp.MustCompile(c.want[i]).MatchString(text) {
					t.Errorf("%q does not match %q", text, c.want[i])
				}
			}
		})
	}
}

func TestWhatWasNotRenderedIsNotTakenForRemoved(t *testing.T) {
	root, broken := owner(t, "root", "", manifest("Namespace", "")), owner(t, "root", "")
	broken.Unknown.Errorf(problem.Place{File: "Chart.yaml", Line: 2}, "not valid")
	r := compare(of(root, below(root, owner(t, "child", "", manifest("PersistentVolumeClaim", "")))), of(broken))
	expect(t, r.NotCompared, []NotCompared{{Application: "root", Side: "after", Reason: "Chart.yaml:2: not valid"}})
	expect(t, []any{r.Changed, len(r.Applications), len(r.Dangers), r.Summary}, []any{true, 0, 0, Summary{}})
}

func TestNewFindings(t *testing.T) {
	at := func(file string, line int, object, message string) problem.Problem {
		return problem.Problem{Place: problem.Place{File: file, Line: line}, Object: object, Message: message}
	}
	before := problem.List{at("a", 1, "Pod/x", "bad"), at("a", 9, "", "the first is on line 3")}
	after := problem.List{at("b", 5, "Pod/x", "bad"), at("a", 10, "", "the first is on line 4"),
		at("a", 1, "Pod/z", "bad")}
	expect(t, NewFindings(before, after), after[2:])

	after[0].More = 2 // The mistake has spread to other objects.
	expect(t, NewFindings(before, after[:1]), after[:1])
	expect(t, len(NewFindings(after[:1], before[:1])), 0)
}

func TestSecretsNeverShow(t *testing.T) {
	// Each has the value, or its base64, in place of the word.
	for name, c := range map[string]struct{ spec, objects string }{
		"data":          {"", manifest("Secret", "data: {key: BASE64}")},
		"stringData":    {"", manifest("Secret", "stringData: {key: VALUE}")},
		"a wrong field": {"", manifest("Secret", "stringdata: {key: VALUE}, data: [VALUE]")},
		"no base64":     {"", manifest("Secret", "data: {key: VALUE}")},
		"last applied": {"", manifest("Secret",
			`metadata: {name: x, annotations: {`+lastApplied+`: '{"kind":"Secret","data":{"a":"BASE64"}}'}}`)},
		"a copy": {"", manifest("Secret", "stringData: {key: VALUE}") + "\n---\n" +
			deployment("x", "{name: a, image: a, args: [--key=VALUE]}")},
		"an option": {"source: {helm: {parameters: [{name: word, value: VALUE}]}}",
			manifest("Secret", "data: {key: BASE64}")},
		"inside a file": {`source: {helm: {values: "word: VALUE"}}`,
			manifest("Secret", `stringData: {app.ini: "[a]\nword VALUE\n"}`)},
		"not rendered":   {"source: {helm: {valuesObject: {auth: {adminPassword: VALUE}}}}", ""},
		"a URL":          {"source: {repoURL: 'https://me:VALUE@example.com/a'}", ""},
		"embedded":       {"", manifest("Pod", "spec: {manifest: "+manifest("Secret", "data: {key: BASE64}")+"}")},
		"embedded, text": {"", manifest("ConfigMap", "data: {a: '"+manifest("Secret", "stringData: {key: VALUE}")+"'}")},
		"a patch": {`source: {kustomize: {patches: [{target: {kind: Secret}, ` +
			`patch: "[{op: add, path: /data/key, value: BASE64}]"}]}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var forbidden []string
			with := func(value string) Side {
				encoded := base64.StdEncoding.EncodeToString([]byte(value))
				forbidden = append(forbidden, value, encoded)
				fill := strings.NewReplacer("VALUE", value, "BASE64", encoded).Replace
				return of(owner(t, "a", fill(c.spec), fill(c.objects)))
			}
			for _, sides := range [][2]Side{{with("hunter2"), with("Tr0ub4dor-3")}, {{}, with("hunter2")},
				{with("hunter2"), {}}} {
				r := compare(sides[0], sides[1])
				text := fmt.Sprintf("%+v %+v", r, r.Applications[0].All())
				for _, value := range forbidden {
					if strings.Contains(text, value) {
						t.Errorf("%s shows in %s", value, text)
					}
				}
				for _, o := range r.Applications[0].All() {
					if o.Diff == "" {
						t.Errorf("the change to %s does not show", o)
					}
				}
			}
		})
	}
}

func TestKeysOfASecret(t *testing.T) {
	r := compare(of(owner(t, "a", "", manifest("Secret", "stringData: {same: a, pin: '1', gone: b}"))),
		of(owner(t, "a", "", manifest("Secret", "stringData: {same: a, pin: '2', new: c}"))))
	expect(t, *r.Applications[0].Objects[0].Keys,
		Keys{Added: []string{"new"}, Removed: []string{"gone"}, Changed: []string{"pin"}})
	_, body, _ := strings.Cut(r.Applications[0].Objects[0].Diff, " data:\n")
	expect(t, body, "-  gone: (hidden)\n-  pin: (hidden, old value)\n"+
		"+  new: (hidden)\n+  pin: (hidden, new value)\n   same: (hidden)\n")
}

func TestAnErrorThatMayQuoteASecretIsWithheld(t *testing.T) {
	broken := owner(t, "a", "")
	broken.Unknown.Errorf(problem.Place{File: "k"},
		"kustomize: loading KV pairs: literal sources [pin=hunter2 x]: invalid")
	expect(t, compare(of(), of(broken)).NotCompared[0].Reason,
		"k: kustomize fails with a message that may quote a Secret: `idpbuilder validate` shows it")
}

// randomValue has the texts that YAML takes for something else, and few keys, so that two are often nearly equal.
func randomValue(random *rand.Rand, depth int) any {
	texts := []string{"a", "name", "", " a", "a: b", "- a", "#", "1", "1.5", "0x1", "1e3", "yes", "null", "~", "a\nb",
		"a\nb\n",
		"a \nb\n\n", "a\n", "é", `"`, `\`, "*a", "a #b", "\x1b[0m", "{}", "a:", "\u202e"}
	switch n := random.IntN(4); random.IntN(3 + 2*min(depth, 1)) {
	case 0:
		return []any{nil, true, int64(1), 1.5}[n]
	case 3:
		list := make([]any, n)
		for i := range list {
			list[i] = randomValue(random, depth-1)
		}
		return list
	case 4:
		fields := map[string]any{}
		for range n {
			fields[texts[random.IntN(len(texts))]] = randomValue(random, depth-1)
		}
		return fields
	}
	return texts[random.IntN(len(texts))]
}

// The lines of each side read back as its data, so two that differ cannot look alike.
func TestLinesGiveBothSidesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		shared := randomValue(random, 3)
		sides := map[Mark]map[string]any{}
		for _, mark := range []Mark{Deleted, Written} {
			sides[mark] = map[string]any{"a": randomValue(random, 3), "b": shared, "c": randomValue(random, 1)}
		}
		merged := compareLines(linesOf(sides[Deleted]), linesOf(sides[Written]))
		for mark, want := range sides {
			var text strings.Builder
			for _, line := range merged {
				if line.Mark == Same || line.Mark == mark {
					text.WriteString(line.Text + "\n")
				}
			}
			docs, problems := yamldoc.Decode("", []byte(text.String()))
			if len(problems) > 0 || !reflect.DeepEqual(yamldoc.Value(docs[0].Node), any(want)) {
				t.Fatalf("%#v is written as (%v):\n%s", want, problems, &text)
			}
		}
	}
}
