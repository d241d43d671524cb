package patch

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func parse(t *testing.T, text string) *yaml.Node {
	t.Helper()
	docs, problems := yamldoc.Decode("f", []byte(text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return docs[0].Node
}

func encode(t *testing.T, node *yaml.Node) string {
	t.Helper()
	text, err := yamldoc.Encode(yamldoc.Document{Node: node})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestApply(t *testing.T) {
	pod := func(containers string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: " + containers + "}}"
	}
	for _, c := range [][3]string{
		{pod("[{name: a, image: x}, {name: b}]"), "{metadata: {name: other}, spec: {containers: [{name: a, args: [v]}]}}",
			pod("[{name: a, image: x, args: [v]}, {name: b}]")},
		{pod("[{name: a}, {name: b}]"), "{spec: {containers: [{name: a, $patch: delete}]}}", pod("[{name: b}]")},
		{"a: old\nb: 'old'\nc: old\nd: \"1\"", `{a: "yes", b: yes, c: "0123", d: 2}`, `{a: "yes", b: true, c: "0123", d: 2}`},
		{"flag: on\nempty:\ngone: 1\n'no': 1", `{gone: null, "off": 1, "<<": 2}`,
			`{flag: true, empty: null, "no": 1, "off": 1, "<<": 2}`},
		{"{a: [1, 2], b: x, c: {d: 1}}",
			`[{op: remove, path: /a/0}, {op: replace, path: /b, value: "no"}, {op: replace, path: /c, value: [1]}]`,
			`{a: [2], b: "no", c: [1]}`},
	} {
		node := parse(t, c[0])
		patched, err := Apply(node, parse(t, c[1]))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := kubeyaml.YAMLToJSON([]byte(encode(t, patched)))
		if want, _ := kubeyaml.YAMLToJSON([]byte(c[2])); string(got) != string(want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c[1], got, want)
		}
		if encode(t, node) != encode(t, parse(t, c[0])) {
			t.Errorf("%s changed its argument", c[1])
		}
	}
}

func TestJSONPatchKeepsTheRestAsWritten(t *testing.T) {
	patched, err := Apply(parse(t, "z: 1.50 # why\nb: old\na: [x]\n"), parse(t, "[{op: replace, path: /b, value: 2}]"))
	if err != nil {
		t.Fatal(err)
	}
	if got := encode(t, patched); got != "z: 1.50 # why\nb: 2\na: [x]\n" || yamldoc.Get(patched, "a").Line != 3 {
		t.Errorf("got %q", got)
	}
}

func TestBadJSONPatches(t *testing.T) {
	big := "a: [" + strings.Repeat("x", 1<<19) + "]"
	for patch, want := range map[string]string{
		"[{op: remove, path: /b}]": "nonexistent key",
		"[{op: frob, path: /a}]":   "frob",
		"[a]":                      "not a list of JSON patch operations",
		"[" + strings.Repeat("{op: copy, from: /a, path: /a/-}, ", 30) + "]": "grows past 16 MiB",
	} {
		if _, err := Apply(parse(t, big), parse(t, patch)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", patch, err, want)
		}
	}
}
