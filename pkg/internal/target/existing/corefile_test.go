package existing

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestImportsGoInTheRootBlockAndComeOutAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 500 {
		others := func() string {
			return pick("", "# .:53 {\n", "corp.example.:53 {\n  forward . 192.0.2.1\n}\n", "import custom/*.server\n", "\n")
		}
		opening := pick(".:53 {", ". {", "dns://.:53 {", "\t.:1053  { # all") + "\n"
		before, after := others(), "  errors\n}"+pick("", "\n"+others())
		newline := strings.NewReplacer("\n", pick("\n", "\r\n"))
		corefile := newline.Replace(before + opening + after)

		extended, ok := withImports(corefile)
		want := zonesImport + "\n" + newline.Replace(before+opening) + "    " + rulesImport + "\n" + newline.Replace(after)
		if !ok || extended != want {
			t.Fatalf("%q became %q", corefile, extended)
		}
		if again, _ := withImports(extended); again != extended {
			t.Fatalf("%q became %q the second time", corefile, again)
		}
		if restored := withoutImports(extended); restored != corefile {
			t.Fatalf("%q was restored as %q", corefile, restored)
		}
	}
}

func TestClusterDomains(t *testing.T) {
	got := clusterDomains(".:53 {\n  # kubernetes old.local\n  kubernetes corp.local. in-addr.arpa {\n  }\n}\n")
	if !slices.Equal(got, []string{"corp.local", "in-addr.arpa"}) {
		t.Error(got)
	}
}

func TestServes(t *testing.T) {
	const corefile = ".:53 {\n  forward . 192.0.2.1\n}\na.test:53 {\n}\n" +
		"B.test., dns://c.test { # d.test {\n}\nwww.e.test:53 {\n}\n"
	for zone, want := range map[string]bool{
		"a.test": true, "b.test": true, "c.test": true, "d.test": false, "e.test": false, "test": false,
	} {
		if serves(corefile, zone) != want {
			t.Errorf("%s: want %v", zone, want)
		}
	}
}
