package check_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

func ruleNames() (names []string) {
	for _, rule := range check.Rules() {
		names = append(names, rule.Name)
	}
	return names
}

func TestTheManualListsEveryRule(t *testing.T) {
	text, err := os.ReadFile("../../../../docs/validate.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	rows := regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (?:Error|Warning|Either) ")
	for _, row := range rows.FindAllSubmatch(text, -1) {
		listed = append(listed, string(row[1]))
	}
	if diff := cmp.Diff(ruleNames(), listed); diff != "" {
		t.Errorf("-rules +docs/validate.md:\n%s", diff)
	}
}

// A finding whose rule is not listed could not be silenced.
func TestEveryRuleThatIsUsedIsListed(t *testing.T) {
	used, source := schema.Rules(), os.DirFS("../..")
	pattern := regexp.MustCompile(`(?:\.Rule\(|found\.(?:warn|error)f\(|Gap\{Rule: )"([a-z-]*[a-z])"`)
	err := fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(source, name)
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			used = append(used, string(match[1]))
		}
		return err
	})
	if err != nil || !slices.Contains(used, "two-owners") {
		t.Fatalf("found %v: %v", used, err)
	}
	for _, name := range used {
		if !slices.Contains(ruleNames(), name) {
			t.Errorf("Rules lacks %s", name)
		}
	}
}

func TestIgnore(t *testing.T) {
	warning := problem.Problem{
		Place: problem.Place{File: "apps/my shop/web.yaml"}, Severity: problem.Warning,
		Rule: "two-owners", Object: "Secret/shop/db",
	}
	for value, silenced := range map[string]bool{
		"two-owners": true, "*": true, "two-owners: Secret/shop/db": true, "two-owners:*/shop/*": true,
		"*:web.yaml": true, "*:./apps/": true, "*:apps/**/*.yaml": true, "*:my shop": true,
		"missing-secret": false, "two-owners:Secret/shop": false, "*:eb.yaml": false, "*:apps/*.yaml": false,
		"*:render": false, // This test's directory is below one of that name.
	} {
		ignore, problems := check.ParseIgnore([]string{value})
		if got := len(ignore.Filter(problem.List{warning})) == 0; got != silenced || len(problems) > 0 {
			t.Errorf("%q: silenced = %v, with %v", value, got, problems)
		}
	}
	for _, value := range []string{"", "Two-Owners", "two-owners:", "two-owners:[a"} {
		if _, problems := check.ParseIgnore([]string{value}); len(problems) != 1 {
			t.Errorf("%q gives %v", value, problems)
		}
	}
}
