package plan

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec:\n  size: small\n  tags: [a]\n"

func owner(spec string) *load.Source { return publishing(pack("owner", spec), "w.yaml", widget) }

func widgetSpec(t tester, p *Plan) any { return published(t, p, "owner", "w.yaml")["spec"] }

func patching(name, patch string) *load.Source {
	return pack(name, "patches: [{target: {kind: Widget}, patch: "+patch+"}]")
}

func argoPatch(data string) string {
	return "patches: [{target: {package: argocd, kind: ConfigMap, name: argocd-cm}, patch: {data: {" + data + "}}}]"
}

func TestPatchesThatAgree(t *testing.T) {
	add := func(tag string) string { return "[{op: add, path: /spec/tags/-, value: " + tag + "}]" }
	p := mustPlan(t, bare(owner(""), patching("d", add("d")), patching("c", add("c")),
		patching("a", "{spec: {size: big}}"), patching("b", `"spec: {size: big, colour: red}"`)))
	equal(t, widgetSpec(t, p), map[string]any{"size": "big", "colour": "red", "tags": []any{"a", "c", "d"}})
}

func TestPatchesThatConflict(t *testing.T) {
	for _, pair := range [][2]string{
		{"{spec: {size: big}}", "{spec: {size: huge}}"},
		{"{spec: {size: small}}", "{spec: {size: big}}"},
		{"{spec: {size: null}}", "{spec: {size: big}}"},
		{"{spec: {size: null}}", "{spec: {size: small}}"},
		{"[{op: replace, path: /spec/size, value: small}]", "{spec: {size: big}}"},
		{"[{op: add, path: /spec/new, value: 1}]", "[{op: add, path: /spec/new, value: 2}]"},
		{"{spec: {tags: [b]}}", "{spec: {tags: [c]}}"},
		{"{spec: {tags: [a]}}", "{spec: {tags: [a, c]}}"},
	} {
		// Packages are applied by name, so swapping the patches swaps their order.
		for _, order := range [][2]string{pair, {pair[1], pair[0]}} {
			t.Run(order[0]+order[1], func(t *testing.T) {
				refuses(t, bare(owner(""), patching("a", order[0]), patching("b", order[1])),
					"b/package.yaml:2: packages a (a/package.yaml:2) and b set spec.")
			})
		}
	}
}

func TestOrderOfOverrides(t *testing.T) {
	in := bare(pack("a", argoPatch("two: package, three: package")))
	in.Changes.Custom = map[string][]File{
		core.ArgoCD: files("cm.yaml",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {one: c, two: c, three: c}}"),
	}
	in.Changes.Patches = files("patch.yaml", "{kind: ConfigMap, metadata: {name: argocd-cm}, data: {three: user}}")
	settings := func(p *Plan) string {
		return argoSetting(p, "argocd-cm", "one") + "," + argoSetting(p, "argocd-cm", "two") + "," +
			argoSetting(p, "argocd-cm", "three")
	}
	p := mustPlan(t, in)
	equal(t, settings(p), "c,package,user")
	in = rerun(t, p)
	equal(t, settings(mustPlan(t, in)), "c,package,user")
	in.Changes = Changes{Patches: []File{}, Custom: map[string][]File{core.ArgoCD: {}}}
	equal(t, settings(mustPlan(t, in)), ",package,package")
}

func TestRemovalRestoresEverything(t *testing.T) {
	before := mustPlan(t, bare(owner("extensionPoints: [{name: tags, target: {kind: Widget}, path: spec.tags}]")))
	with := mustPlan(t, rerun(t, before, pack("guest", argoPatch("url: elsewhere")+
		", extends: [{point: owner/tags, value: b}, {point: argocd/rbac-policy, value: 'g, x, role:admin'}]")))
	equal(t, argoSetting(with, "argocd-cm", "url"), "elsewhere")
	in := rerun(t, with)
	in.Remove = []string{"guest"}
	equal(t, dump(t, mustPlan(t, in)), dump(t, before))
}

func TestPatchThatMatchesNothing(t *testing.T) {
	for target, want := range map[string]string{
		"{kind: ConfigMap, name: argocd-cn}": "a/package.yaml:2: " +
			`the patch matches no ConfigMap argocd-cn (did you mean "argocd-cm"?)`,
		"{kind: Wigdet}":                `(did you mean "Widget"?)`,
		"{package: ownr, kind: Widget}": `(did you mean "owner"?)`,
	} {
		refuses(t, bare(owner(""), pack("a", "patches: [{target: "+target+", patch: {a: b}}]")), want)
		p := mustPlan(t, bare(owner(""), pack("a", "patches: [{optional: true, target: "+target+", patch: {a: b}}]")))
		equal(t, publishedText(p, "owner", "w.yaml"), widget)
	}

	in := bare(owner(""))
	in.Changes.Patches = files("patch.yaml", "{kind: Widget, spec: {size: big}}")
	in = rerun(t, mustPlan(t, in))
	in.Remove = []string{"owner"}
	reports(t, in, problem.Warning, "patch.yaml:1: the patch matches no Widget")
}

func TestPatchesReachApplicationsAndDelete(t *testing.T) {
	list := "{apiVersion: v1, kind: List, items: [{kind: Widget, metadata: {name: w}}, {kind: Gadget}]}"
	p := mustPlan(t, bare(publishing(pack("owner", ""), "list.yaml", list, "w.json", `{"kind": "Widget"}`),
		patching("a", "{$patch: delete}"),
		pack("b", "patches: [{target: {kind: Application, name: owner}, patch: {spec: {project: mine}}}]")))
	equal(t, published(t, p, "owner", "list.yaml")["items"], []any{map[string]any{"kind": "Gadget"}})
	equal(t, published(t, p, "owner", "w.json"), map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{}})
	equal(t, yamldoc.String(p.Packages[2].Applications[0].Node, "spec", "project"), "mine")
}

func TestExtensionPoints(t *testing.T) {
	offer := owner("extensionPoints: [{name: tags, target: {kind: Widget}, path: spec.tags}, " +
		"{name: new, target: {kind: Widget}, path: spec.new}]")
	p := mustPlan(t, bare(offer, pack("c", "extends: [{point: owner/tags, value: c}, {point: owner/new, value: {k: 1}}]"),
		pack("b", "extends: [{point: owner/tags, value: b}, {point: owner/tags, value: c}, "+
			"{point: gone/tags, value: x, optional: true}]"),
		patching("z", "{spec: {tags: [z]}}")))
	equal(t, widgetSpec(t, p), map[string]any{
		"size": "small", "tags": []any{"z", "b", "c"}, "new": []any{map[string]any{"k": 1.0}},
	})

	refuses(t, bare(offer, pack("a", "extends: [{point: owner/tag, value: x}]")),
		`no such point (did you mean "owner/tags"?)`)
	refuses(t, bare(pack("a", "extends: [{point: owner/tags, value: x}]")), "the package owner is not there")
	refuses(t, bare(owner("extensionPoints: [{name: p, target: {kind: Widget}, path: spec.size}]")),
		"spec.size is not a list")
	refuses(t, bare(owner("extensionPoints: [{name: p, target: {kind: Gadget}, path: a}]")), "matches no Gadget in owner")
}

func TestCorePoints(t *testing.T) {
	before := mustPlan(t, bare())
	p := mustPlan(t, bare(pack("a",
		"extends: [{point: argocd/rbac-policy, value: 'g, ops, role:admin'}, "+
			"{point: argocd/resource-exclusions, value: {kinds: [Lease]}}]")))
	equal(t, argoSetting(p, "argocd-rbac-cm", "policy.csv"),
		strings.TrimSpace(argoSetting(before, "argocd-rbac-cm", "policy.csv"))+"\ng, ops, role:admin\n")
	exclusions := func(p *Plan) []any {
		docs, _ := yamldoc.Decode("", []byte(argoSetting(p, "argocd-cm", "resource.exclusions")))
		return yamldoc.Value(docs[0].Node).([]any)
	}
	equal(t, exclusions(p), append(exclusions(before), map[string]any{"kinds": []any{"Lease"}}))
	refuses(t, bare(pack("a", `extends: [{point: argocd/rbac-policy, value: "g, a, b\ng, c, d"}]`)), "one line of policy")
}

func TestClaims(t *testing.T) {
	zone := func(pkg, name string) *load.Source {
		return pack(pkg, "dns: [{zone: "+name+", service: {namespace: n, name: s}}]")
	}
	mustPlan(t, bare(zone("a", "example.test"), zone("b", "sub.example.test")))
	refuses(t, bare(zone("a", "example.test"), zone("b", "Example.Test.")),
		"b and a (a/package.yaml:2) both claim the zone example.test")
	for _, name := range []string{"cnoe.localtest.me", "me", "cluster.local", "gitea.svc.cluster.local"} {
		refuses(t, bare(zone("a", name)), "the zone "+name+" would take")
	}
	secret := "secrets: [{name: argocd-secret, namespaces: [argocd], generate: [k]}]"
	refuses(t, bare(pack("a", secret)), "both claim the Secret argocd/argocd-secret")
	refuses(t, bare(pack("gitea", "")), "is the name of a core component")
}
