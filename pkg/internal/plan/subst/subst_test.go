package subst

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// substitute returns the result as Kubernetes reads it.
func substitute(t *testing.T, doc yamldoc.Document, values map[string]any) (result any, problems problem.List) {
	t.Helper()
	if problems = (&Scope{Platform: settings.Default(), Values: values}).Apply(doc, doc.Node); len(problems) > 0 {
		return nil, problems
	}
	text, err := yamldoc.Encode(doc)
	if err != nil || kubeyaml.Unmarshal(text, &result) != nil {
		t.Fatalf("cannot write and read %q: %v", text, err)
	}
	return result, nil
}

func inText(t *testing.T, text string) (any, problem.List) {
	t.Helper()
	docs, problems := yamldoc.Decode("f", []byte(text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return substitute(t, docs[0], map[string]any{"word": "k", "list": []any{"a"}, "lines": "a\nb", "big": 2e6,
		"nested": map[string]any{"on": true}, "huge": strings.Repeat("x", 1<<20)})
}

func TestReferences(t *testing.T) {
	const foreign = "${HOME} $USER {{ .Values.a }} ${{ values.a }} ${idpx} $$ ${"
	for text, want := range map[string]any{
		"${idp.protocol}://${idp.host}:${idp.port}":      "https://cnoe.localtest.me:8443",
		"${idp.url.web} ${idp.host.web} ${idp.path.web}": "https://web.cnoe.localtest.me:8443 web.cnoe.localtest.me /",
		"idpbuilder-${idp.name}":                         "idpbuilder-localdev",
		"${idp.port}":                                    8443.0,
		`["${idp.port}"]`:                                []any{8443.0},
		"!!str ${idp.port}":                              "8443",
		"${values.list}":                                 []any{"a"},
		"${values.nested.on}":                            true,
		"${values.lines}":                                "a\nb",
		"n=${values.big}":                                "n=2000000",
		"${values.word}: 1":                              map[string]any{"k": 1.0},
		"$${values.word} ${values.word}":                 "${values.word} k",
		foreign + " ${values.word}":                      foreign + " k",
	} {
		got, problems := inText(t, text)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", text, problems, diff)
		}
	}
}

func TestBadReferences(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: ${values.wort}":            `f:2: ${values.wort}: the package has no value "wort" (did you mean "word"?)`,
		"${values.word.deeper}":              `has no value "deeper"`,
		"${idp.hots}":                        "unknown name",
		"${idp.url}":                         "unknown name",
		"${idp.url.My_App}":                  "cannot be part of a host name",
		"${values.word":                      "no closing }",
		"x ${values.list}":                   "cannot be part of a string",
		"x ${values.lines}":                  "line break",
		"k: 1\n${values.word}: 2":            `gives the key "k" twice`,
		strings.Repeat("${values.huge}", 65): "more than 64 MiB",
	} {
		if _, problems := inText(t, text); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, problems, want)
		}
	}
}

func FuzzSubstitution(f *testing.F) {
	for _, text := range []string{
		"", "$", "${", "$${values.v}", "${values.v}", "a ${idp.url.x} ${values.v}", "${values.", "${{ a }}",
	} {
		for _, value := range []string{"yes", "a: b\n- c", "<<", "${values.v}"} {
			f.Add(text, value)
		}
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		if !utf8.ValidString(text) || !utf8.ValidString(value) {
			t.Skip("YAML is Unicode")
		}
		run := func(text string) (any, problem.List) {
			return substitute(t, yamldoc.Document{Node: yamldoc.NodeOf([]any{text})}, map[string]any{"v": value})
		}
		for input, want := range map[string]string{strings.ReplaceAll(text, "${", "$${"): text, "${values.v}": value} {
			if got, problems := run(input); !cmp.Equal(got, []any{want}) {
				t.Fatalf("%q gave %q and %v, want %q", input, got, problems, want)
			}
		}
		if got, problems := run(text); len(problems) == 0 && text != "${idp.port}" {
			if _, isString := got.([]any)[0].(string); !isString || len(got.([]any)) != 1 {
				t.Fatalf("%q became structure: %#v", text, got)
			}
		}
	})
}
