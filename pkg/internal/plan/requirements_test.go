package plan

import "testing"

func TestRequirementFollowsAValue(t *testing.T) {
	src := pack("shop", `values: {local: false}, requires: [{name: absent, when: "${values.local}"}]`)
	mustPlan(t, bare(src))
	refuses(t, setting(bare(src), "shop.local=true"), `requires "absent": no such package`)
	refuses(t, bare(pack("shop", "requires: [{name: a, when: maybe}]")), "when must be true or false")
	refuses(t, bare(pack("shop", "requires: [{name: a}]")), `needs the field "when"`)
}
