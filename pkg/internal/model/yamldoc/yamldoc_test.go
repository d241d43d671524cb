package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	kubeyaml "sigs.k8s.io/yaml"
)

func decodeOne(t *testing.T, name, text string) Document {
	t.Helper()
	docs, problems := Decode(name, []byte(text))
	if len(problems) > 0 || len(docs) != 1 {
		t.Fatalf("%q: got %d documents and %v", text, len(docs), problems)
	}
	return docs[0]
}

func TestOrdinaryFiles(t *testing.T) {
	const text = "a: ü🚀/\nb: [1]\n"
	utf16 := func(order unicode.Endianness) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
	for name, content := range map[string]string{
		"bom.yaml": "\ufeff" + text, "little.yaml": utf16(unicode.LittleEndian), "big.yaml": utf16(unicode.BigEndian),
		"empties.yaml": "---\n# nothing\n---\n" + text + "...\n---\nnull\n",
		"merged.yaml":  "<<: [{a: ü🚀/, b: 0}, {a: other}]\nb: [1]",
		"escaped.JSON": "{\n\t\"a\": \"\\u00fc\\ud83d\\uDE80\\/\",\n\t\"b\": [1]\n}",
	} {
		want := map[string]any{"a": "ü🚀/", "b": []any{int64(1)}}
		if diff := cmp.Diff(want, Value(decodeOne(t, name, content).Node)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if got := String(decodeOne(t, "a.json", `{"a": "\\ud83d\\ude80"}`).Node, "a"); got != `\ud83d\ude80` {
		t.Errorf("escaped backslashes became %q", got)
	}
}

func TestBadFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":       `f:3: duplicate key "a" (the first is on line 1)`,
		"a:\n\tb: 1":             "f:2: not valid YAML: found character that cannot start any token (indent with spaces",
		"```yaml\na: 1":          "f:1: not valid YAML",
		"a:\u00a0b\nc: d":        "f:1: not valid YAML: a no-break space",
		"a: 1\nb: caf\xe9 noir":  "f:2: not valid YAML: invalid trailing UTF-8 octet (save the file as UTF-8",
		"a: 1\nb: *gone":         "f:2: not valid YAML: unknown anchor",
		"a: 1\nb: {{ .Values }}": "f:2: not valid YAML: a key is a list or a mapping",
		"<<: 1":                  "<< takes a mapping",
		bomb:                     "aliases expand to more than 32 MiB",
		"a: &a [*a]":             "nested more than 200 levels",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested more than 200 levels",
		strings.Repeat(" ", MaxFileSize+1):                  "larger than 16 MiB",
	} {
		if _, problems := Decode("f", []byte(text)); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, problems, want)
		}
	}
}

func TestAnEditReachesNoAlias(t *testing.T) {
	doc := decodeOne(t, "f", "a: &x {k: old}\nb: *x")
	if Set(doc.Node, Scalar("new"), "a", "k"); String(doc.Node, "b", "k") != "old" {
		t.Error("the alias changed too")
	}
}

func TestValuesMeanWhatTheyMeanToKubernetes(t *testing.T) {
	const text = `{a: [yes, "yes", off, N, 0123, "0123", 0x1f, 1_000, 1e3, 1.50, 2026-01-01, 12:30,
  ~, "", <<, !!str 1, 1000000.0, 1e30],
"on": 1, "<<": 2, "true": 3, "null": 4, "1": 5, "": 6, "a: b": 7}`
	read := func(text []byte) string {
		json, err := kubeyaml.YAMLToJSON(text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		return string(json)
	}
	doc := decodeOne(t, "f", text)
	for _, again := range []Document{doc, {Node: NodeOf(Value(doc.Node))}} {
		if encoded, err := Encode(again); err != nil || read(encoded) != read([]byte(text)) {
			t.Errorf("got %s, %v\nwant %s", read(encoded), err, read([]byte(text)))
		}
	}
}

func TestDuplicateKeysAreOnlyThoseOfObjects(t *testing.T) {
	got := DuplicateKeys("f", []byte("a: 1\na: 2\n---\napiVersion: v1\nkind: A\ndata:\n  <<: {}\n"+
		"  <<: {}\n  k: 1\n  k: 2\n---\n{{ broken"))
	if got.Error() != `f:10: duplicate key "k" (the first is on line 9): keep one` {
		t.Errorf("got %v", got)
	}
}
