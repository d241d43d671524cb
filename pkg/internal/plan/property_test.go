package plan

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

func TestPlanIgnoresTheOrderOfPackages(t *testing.T) {
	check(t, func(t *rapid.T) {
		sources := []*load.Source{owner("extensionPoints: [{name: tags, target: {kind: Widget}, path: spec.tags}]")}
		for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`p[a-z]`), 2, 5, rapid.ID).Draw(t, "names") {
			spec := fmt.Sprintf("requires: [%s, %s], ", rapid.SampledFrom(sources).Draw(t, "required").Name,
				rapid.SampledFrom([]string{"owner", "cloud", "emulator"}).Draw(t, "also"))
			spec += rapid.SampledFrom([]string{
				"", argoPatch("@: x, shared: same") + ", ",
				"patches: [{target: {kind: Widget}, patch: [{op: add, path: /spec/tags/0, value: @}]}], ",
			}).Draw(t, "patch")
			spec += rapid.SampledFrom([]string{"", "extends: [{point: owner/tags, value: x@}], ",
				"extends: [{point: argocd/rbac-policy, value: 'g, @, role:admin'}], "}).Draw(t, "extension")
			spec += rapid.SampledFrom([]string{"", "dns: [{zone: @.test, service: {namespace: n, name: s}}]"}).Draw(t, "zone")
			sources = append(sources, publishing(pack(name, strings.ReplaceAll(spec, "@", name))))
		}
		want := dump(t, mustPlan(t, fresh(sources...)))
		equal(t, dump(t, mustPlan(t, fresh(rapid.Permutation(sources).Draw(t, "order")...))), want)
		// Nor does it matter which of them an earlier run gave.
		cut := rapid.IntRange(1, len(sources)).Draw(t, "cut")
		equal(t, dump(t, mustPlan(t, rerun(t, mustPlan(t, fresh(sources[:cut]...)), sources[cut:]...))), want)
	})
}

func awkward() []string {
	return []string{"yes", "off", "y", "0123", "1e3", "0x1F", "1_000", "12:30", "2026-01-01", "null", "~", " ", "true",
		"a: b", "<<", "=", "- a",
		"[a]", "{a: b}", "*a", "&a", "!!int 1", "# a", "|", "'", `"`, `\`, "---", "a\nb: c", "\n", " a\n", "\t", "\u0085",
		"\u2028", "${values.v}", "$${", "{{ a }}"}
}

// staysAString sends a value down every road to a published file or an Application.
func staysAString(t tester, value string) {
	t.Helper()
	src := publishing(pack("owner", `values: {v: x},
extensionPoints: [{name: list, target: {kind: Widget}, path: spec.list}],
extends: [{point: owner/list, value: "${values.v}"}, {point: argocd/resource-links, value: {title: "${values.v}"}}],
patches: [
  {target: {kind: Widget},
   patch: "spec:\n  bare: ${values.v}\n  block: ${values.v}\n  fresh: ${values.v}\n  keyed:\n    ${values.v}: b"},
  {target: {kind: Widget}, patch: [{op: replace, path: /spec/replaced, value: "${values.v}"}]},
  {target: {kind: Widget}, patch: {spec: {last: "${values.v}"}}}]`),
		"w.yaml", "kind: Widget\nspec:\n  direct: ${values.v}\n  bare: old\n  block: |\n    old\n"+
			"  replaced: old\n  last: 1\n  keyed: {other: a}\n  keys:\n    ${values.v}: a\n")
	src.Files[0].Data = []byte(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: owner}
spec:
  source:
    helm:
      values: |
        a: ${values.v}
`)
	p := mustPlan(t, setting(bare(src), "owner.v="+value))
	equal(t, widgetSpec(t, p), map[string]any{"direct": value, "bare": value, "block": value, "fresh": value,
		"replaced": value, "last": value,
		"list": []any{value}, "keyed": map[string]any{"other": "a", value: "b"}, "keys": map[string]any{value: "a"}})
	for text, want := range map[string]any{
		yamldoc.String(p.Packages[0].Applications[0].Node, "spec", "source", "helm", "values"): map[string]any{"a": value},

		argoSetting(p, "argocd-cm", "resource.links"): []any{map[string]any{"title": value}},
	} {
		var got any
		if err := kubeyaml.Unmarshal([]byte(text), &got); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		equal(t, got, want)
	}
}

func TestAwkwardStringsStayStrings(t *testing.T) {
	for _, value := range awkward() {
		t.Run(value, func(t *testing.T) { staysAString(t, value) })
	}
}

func TestNoValueAddsStructure(t *testing.T) {
	check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(awkward()), rapid.StringN(1, 20, -1)), 1, 4).Draw(t, "value")
		staysAString(t, strings.Join(pieces, ""))
	})
}
