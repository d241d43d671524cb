package plan

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

func TestSelection(t *testing.T) {
	has(t, mustPlan(t, fresh()), "base metrics portal")
	has(t, mustPlan(t, bare()), "")
	in := fresh()
	in.Selection.Without = []string{"base"}
	has(t, mustPlan(t, in), "metrics")
	in.Selection.Without = []string{"metrcs"}
	refuses(t, in, `--without: the reference implementation has no member "metrcs" (did you mean "metrics"?)`)
}

func TestDisplacement(t *testing.T) {
	p := mustPlan(t, fresh(plain("mine", app("base"))))
	has(t, p, "metrics mine")
	equal(t, p.Notes, []string{"mine displaces the built-in package base, which is left out",
		"mine displaces the built-in package portal, which is left out"})
	has(t, mustPlan(t, rerun(t, p)), "metrics mine")
	has(t, mustPlan(t, fresh(plain("mine", app("metric")))), "base mine portal")

	in := rerun(t, p)
	in.Remove = []string{"mine"}
	has(t, mustPlan(t, in), "base metrics portal")
}

func TestDisplacingWhatIsInstalledOrNamed(t *testing.T) {
	mine, installed := plain("mine", app("base")), mustPlan(t, fresh())
	refuses(t, rerun(t, installed, mine), "package base, which is installed: run `idpbuilder package remove base`",
		"package portal, which is installed")
	in := rerun(t, installed, mine)
	in.Prune = true
	refuses(t, in, "package base, which is installed", "package portal, which is installed")

	in = rerun(t, installed)
	in.Remove = []string{"base", "portal"}
	has(t, mustPlan(t, rerun(t, mustPlan(t, in), mine)), "metrics mine")

	refuses(t, fresh(mine, catalog("old").Get("emulator")), "package emulator, which this run also names")
	refuses(t, fresh(mine, pack("shop", "requires: [cloud]")),
		`shop/package.yaml:2: requires "cloud", which mine displaces`)
}

func TestEditedCopyOfABuiltIn(t *testing.T) {
	p := mustPlan(t, fresh(pack("base", "description: edited")))
	has(t, p, "base metrics portal")
	equal(t, p.Packages[2].Requires[0].Spec.Description, "edited")
	equal(t, p.Notes, []string{"base takes the place of the built-in package base, whose name it has"})
}

func TestRequirements(t *testing.T) {
	p := mustPlan(t, bare(pack("a-shop", "requires: [emulator, db]"), plain("db", app("db"))))
	has(t, p, "base db cloud emulator a-shop")
	equal(t, p.Notes[0], "adding the built-in package emulator, which a-shop requires")

	refuses(t, bare(pack("shop", "requires: [emulatr]")),
		`shop/package.yaml:2: requires "emulatr": no such package (did you mean "emulator"?)`)
	in := fresh(pack("shop", "requires: [base]"))
	in.Selection.Without = []string{"base"}
	refuses(t, in, "which --without leaves out")

	twin := plain("db", app("other"))
	twin.ID, twin.Location = "/other/db", "/other/db"
	refuses(t, bare(pack("shop", "requires: [db]"), plain("db", app("db")), twin), "give one a Package name")
	manual := plain("db", strings.Replace(app("db"), "automated: {}", "", 1))
	refuses(t, bare(pack("shop", "requires: [db]"), manual), "has no automated sync")
}

func TestCycles(t *testing.T) {
	refuses(t, bare(pack("a", "requires: [base,\nb]"), pack("b", "requires: [c]"), pack("c", "requires: [a]")),
		"a/package.yaml:3: packages require each other in a cycle: a → b → c → a")
	refuses(t, bare(pack("a", "requires: [a]")), "cycle: a → a")
}

func TestApplicationOrder(t *testing.T) {
	after := func(name, required string) string {
		return strings.Replace(app(name), "metadata: {",
			`metadata: {annotations: {idpbuilder.dev/requires: "`+required+`"}, `, 1)
	}
	var order []string
	chain := plain("p", after("web", "api, db")+after("api", "db")+app("db"))
	for _, app := range mustPlan(t, bare(chain)).Packages[0].Applications {
		order = append(order, app.Name())
	}
	equal(t, order, []string{"db", "api", "web"})
	refuses(t, bare(plain("p", after("a", "b")+after("b", "a"))),
		"p/apps.yaml:1: Applications require each other in a cycle: a → b → a")
	refuses(t, bare(plain("p", app("cache")+after("a", "cach"))),
		`p/apps.yaml:2: requires "cach": this package has no such Application (did you mean "cache"?)`)
}

func TestLaterPackageWins(t *testing.T) {
	a, b := plain("a", app("web")+app("db")), plain("b", app("web"))
	counts := func(p *Plan) []int { return []int{len(p.Packages[0].Applications), len(p.Packages[1].Applications)} }
	equal(t, counts(reports(t, bare(b, a), problem.Warning,
		"a/apps.yaml:1: Application web replaces the one at b/apps.yaml:1")), []int{2, 0})
	p := reports(t, bare(a, b), problem.Warning, "b/apps.yaml:1: Application web replaces")
	equal(t, counts(p), []int{1, 1})
	equal(t, counts(reports(t, rerun(t, p), problem.Warning, "b/apps.yaml:1")), []int{1, 1})

	in := rerun(t, p)
	in.Remove = []string{"b"}
	equal(t, len(mustPlan(t, in).Packages[0].Applications), 2)
	refuses(t, bare(plain("a", app("web")+app("web"))),
		"a/apps.yaml:2: Application web is already defined at a/apps.yaml:1")
}

func TestPackagesAddUp(t *testing.T) {
	first := mustPlan(t, bare(plain("a", app("a")+app("dropped"))))
	second := mustPlan(t, rerun(t, first, pack("b", "")))
	has(t, second, "a b")
	equal(t, dump(t, mustPlan(t, rerun(t, second))), dump(t, second))

	// The same directory, which has gained a Package document and lost an Application.
	third := mustPlan(t, rerun(t, second, pack("a", "")))
	has(t, third, "a b")
	equal(t, len(third.Packages[0].Applications), 1)
}

func TestPrune(t *testing.T) {
	shop := pack("shop", "requires: [cloud]")
	installed := mustPlan(t, fresh(shop, catalog("old").Get("emulator"), pack("blog", "")))
	in := rerun(t, installed, shop)
	in.Prune = true
	has(t, mustPlan(t, in), "base metrics cloud portal shop")
	in.Given, in.Selection.CoreOnly = nil, true
	has(t, mustPlan(t, in), "")
}

func TestRemove(t *testing.T) {
	installed := mustPlan(t, fresh(pack("shop", "requires: [db]"), pack("db", "")))
	removing := func(names ...string) Input {
		in := rerun(t, installed)
		in.Remove = names
		return in
	}
	refuses(t, removing("db"), "cannot remove db while shop requires it")
	refuses(t, removing("base"), "cannot remove base while portal requires it")
	refuses(t, removing("shap"), `no package "shap" is installed (did you mean "shop"?)`)

	p := mustPlan(t, removing("db", "shop", "metrics"))
	has(t, p, "base portal")
	has(t, mustPlan(t, rerun(t, p)), "base portal")
	back := mustPlan(t, rerun(t, p, catalog("old").Get("metrics")))
	has(t, back, "base metrics portal")
	equal(t, len(back.Selection.Removed), 0)
}

func TestBuiltInsChangeOnlyOnUpgrade(t *testing.T) {
	in := rerun(t, mustPlan(t, fresh()))
	in.Catalog = catalog("new")
	equal(t, mustPlan(t, in).Packages[0].Spec.Description, "old")
	in.Given = append(in.Given, in.Catalog.Get("base"))
	equal(t, mustPlan(t, in).Packages[0].Spec.Description, "old")
	in.Upgrade = true
	equal(t, mustPlan(t, in).Packages[0].Spec.Description, "new")
}
