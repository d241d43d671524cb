package plan

import "testing"

func TestSchemaWordsItsOwnErrors(t *testing.T) {
	src := pack("shop", `values: {size: 1, name: a, a/b c: [1]}, valuesSchema: {
  properties: {size: {maximum: 3}, a/b c: {items: {$ref: "#/$defs/small"}, maxItems: 1, errorMessage: one will do}},
  $defs: {small: {anyOf: [{const: 1}, {const: 2}], errorMessage: 100% too big}},
  allOf: [{if: {properties: {size: {minimum: 2}}}, then: {properties: {name: {minLength: 2}}},
    errorMessage: a big shop needs a name}]}`)
	refuses(t, setting(bare(src), "shop.size=2"), "shop/package.yaml:2: a big shop needs a name")
	refuses(t, setting(bare(src), "shop.size=4"), "a big shop needs a name", "at '/size': maximum")
	refuses(t, setting(bare(src), "shop.a/b c=[3, 4]"), "100% too big", "one will do")
}
