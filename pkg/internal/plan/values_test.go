package plan

import (
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

const shopValues = "values: {v: {text: a, number: 1, flag: false, list: [x], free: {}, any: null}}"

func shop(spec string) *load.Source { return publishing(pack("shop", spec), "v.yaml", "${values.v}") }

func setting(in Input, set ...string) Input {
	in.Changes.Set = set
	return in
}

func TestSetFollowsTheDefaultsType(t *testing.T) {
	for _, c := range []struct {
		key, text string
		want      any
	}{
		{"text", "yes", "yes"}, {"text", "0123", "0123"}, {"text", "a: b,c=d", "a: b,c=d"}, {"text", "", ""},
		{"text", "null", "null"},
		{"number", "3", 3.0}, {"number", "0.5", 0.5}, {"number", "null", 1.0}, {"flag", "true", true},
		{"list", "[a, 1]", []any{"a", 1.0}}, {"free", "{a: b}", map[string]any{"a": "b"}},
		{"any", "12", 12.0}, {"any", "true", true}, {"any", "yes", "yes"}, {"any", "0123", "0123"}, {"any", "1.10", "1.10"},
		{"any", "a: b", "a: b"}, {"any", "a #b", "a #b"},
	} {
		p := mustPlan(t, setting(bare(shop(shopValues)), "shop.v."+c.key+"="+c.text))
		equal(t, published(t, p, "shop", "v.yaml")[c.key], c.want)
		equal(t, published(t, mustPlan(t, rerun(t, p)), "shop", "v.yaml")[c.key], c.want)
	}
}

func TestBadValues(t *testing.T) {
	for set, want := range map[string]string{
		"shop.v.number=many": "--set shop.v.number: shop.v.number must be a number, not a string",
		"shop.v.flag=1":      "must be true or false, not a number",
		"shop.v.txt=a":       `shop.v has no value "txt" (did you mean "text"?)`,
		"shop.v=1":           "shop.v must be a mapping",
		"shap.v.text=a":      `no package "shap" is installed or given (did you mean "shop"?)`,
		"old.a=b":            "package old has no Package document",
		"shop=a":             "write PACKAGE.KEY=VALUE",
		"shop.v.text":        "write PACKAGE.KEY=VALUE",
	} {
		refuses(t, setting(bare(shop(shopValues), plain("old", app("old"))), set), want)
	}
	in := bare(shop(shopValues))
	in.Changes.Values = files("values.yaml", "shop:\n  v:\n    text: 1.10\n")
	refuses(t, in, "values.yaml:3: shop.v.text must be a string, not a number: put it in quotes")
	in.Changes.Values = files("values.yaml", "shop:\n  # nothing yet\n")
	mustPlan(t, in)
}

func TestValuesLayerAndPersist(t *testing.T) {
	in := setting(bare(shop(shopValues)), "shop.v.text=set", "shop.v.free.b=2")
	in.Changes.Values = append(files("1.yaml", "shop: {v: {text: one, number: 5, flag: true, free: {a: 1}}}"),
		files("2.yaml", "shop: {v: {number: 6}}")...)
	want := map[string]any{
		"text": "set", "number": 6.0, "flag": true, "list": []any{"x"}, "free": map[string]any{"a": 1.0, "b": 2.0},
		"any": nil,
	}
	p := mustPlan(t, in)
	equal(t, published(t, p, "shop", "v.yaml"), want)

	in = rerun(t, p, shop(shopValues))
	in.Changes.Values = files("3.yaml", "shop: {v: {text: null}}")
	want["text"] = "a"
	equal(t, published(t, mustPlan(t, in), "shop", "v.yaml"), want)

	in = rerun(t, p)
	in.Remove = []string{"shop"}
	equal(t, len(mustPlan(t, in).Overrides.Values), 0)
}

func TestValueThatThePackageNoLongerHas(t *testing.T) {
	p := mustPlan(t, setting(bare(shop(shopValues)), "shop.v.text=b"))
	p = reports(t, rerun(t, p, shop("values: {v: {other: 1}}")), problem.Warning,
		`a value from an earlier run is dropped: shop.v has no value "text"`)
	mustPlan(t, rerun(t, p))
}

func TestValuesSchema(t *testing.T) {
	src := pack("shop", "values: {replicas: 1},\nvaluesSchema: {properties: {replicas: {type: integer, maximum: 3}}}")
	mustPlan(t, setting(bare(src), "shop.replicas=3"))
	refuses(t, setting(bare(src), "shop.replicas=4"),
		"shop/package.yaml:3: the values do not pass valuesSchema: - at '/replicas': maximum")
	refuses(t, bare(pack("shop", "valuesSchema: {type: 3}")), "valuesSchema is not a JSON Schema")
	refuses(t, bare(pack("shop", "valuesSchema: {$ref: other.json}")), "valuesSchema is not a JSON Schema")
}
