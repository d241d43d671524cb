package spec

import (
	"flag"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func decodeSpec(spec string) (Package, problem.List) {
	const header = "apiVersion: idpbuilder.dev/v1alpha1\nkind: Package\nmetadata: {name: p}\nspec:\n  "
	docs, problems := yamldoc.Decode("f", []byte(header+spec))
	if len(problems) > 0 {
		return Package{}, problems
	}
	return Decode(docs[0])
}

func TestBadFields(t *testing.T) {
	zone := func(name, port string) string {
		return "dns: [{zone: " + name + ", service: {namespace: n, name: s, port: " + port + "}}]"
	}
	for spec, want := range map[string]string{
		"require: [a]":                         `f:5: unknown field "require" in spec (did you mean "requires"?)`,
		"requires: a":                          "requires must be a list",
		"values: [a]":                          "values must be a mapping",
		"dns: [{zone: a}]":                     `needs the field "service"`,
		zone("a", "domain"):                    "port must be a whole number",
		zone("a", "70000"):                     "port 70000",
		zone("'a {'", "53"):                    `the zone "a {" is not valid`,
		zone(".", "53"):                        `the zone "" is not valid`,
		zone(strings.Repeat("a", 64), "53"):    "longer than 63",
		"links: [{name: a, url: example.com}]": "needs a whole URL",
		"extends: [{point: a, value: 1}]":      "PACKAGE/NAME",
		"patches: [{patch: {data: {a: b}}}]":   "does not say what it changes",
		"secrets: [{name: s, namespaces: [n], generate: []}]":    "at least one",
		"secrets: [{name: s, namespaces: [n], generate: [a b]}]": `the key "a b" is not valid`,
		"extensionPoints: [{name: p, target: {}, path: 'a[..'}]": "not a field path",

		"gitea: {users: [{name: api, secret: {name: s, namespaces: [n]}}]}": `the user name "api" is reserved`,
		"gitea: {organizations: [{name: org}]}":                             `the organization name "org" is reserved`,
		"gitea: {organizations: [{name: a, teams: [{name: new}]}]}":         `the team name "new" is reserved`,
	} {
		if _, problems := decodeSpec(spec); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, problems, want)
		}
	}
}

func TestPatchFiles(t *testing.T) {
	patches, problems := DecodePatches("f", []byte(`{kind: ConfigMap, metadata: {name: a, namespace: n}, data: {k: v}}
---
{target: {kind: Secret}, patch: "[{op: remove, path: /a}]"}
---
- {target: {package: gitea, name: b}, patch: {a: b}}
`))
	var targets []string
	for _, patch := range patches {
		targets = append(targets, patch.At.String()+" "+patch.Target.String())
	}
	got := strings.Join(targets, ", ")
	if len(problems) > 0 || got != "f:1 ConfigMap n/a, f:3 Secret, f:5 object b in gitea" {
		t.Errorf("got %s and %v", got, problems)
	}
	for text, want := range map[string]string{
		"":                         "holds no patch",
		"- {op: remove, path: /a}": "does not say what it changes",
		"target: {kind: A}\npatch: |\n  a: 1\n  a: 2\n": "f:4: duplicate key",
	} {
		if _, problems := DecodePatches("f", []byte(text)); !strings.Contains(problems.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, problems, want)
		}
	}
}

// The zone is the only text of a package that reaches the Corefile, where it must be one token with
// no syntax: no space, brace, quote, comment, scheme, port, snippet or variable.
func TestAcceptedZoneIsOneCorefileToken(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	token, accepted := regexp.MustCompile(`\A[a-z0-9][a-z0-9.-]*\z`), 0
	syntax := rapid.SampledFrom([]string{
		".", "-", " ", "\n", "\r", "\t", "\u2028", "{", "}", "#", `"`, ",",
		":53", "tls://", "(a)", "{$HOME}", "import ", "\x00",
	})
	part := rapid.OneOf(rapid.StringMatching(`[a-zA-Z0-9]{1,5}\.?`), syntax, rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		zone := strings.Join(rapid.SliceOfN(part, 1, 4).Draw(t, "zone"), "")
		pkg, problems := decodeSpec("dns: [{service: {namespace: n, name: s}, zone: " + strconv.QuoteToASCII(zone) + "}]")
		if len(problems) == 0 {
			if accepted++; !token.MatchString(pkg.Spec.DNS[0].Zone) {
				t.Fatalf("accepted %q", pkg.Spec.DNS[0].Zone)
			}
		}
	})
	if accepted < 100 {
		t.Errorf("only %d zones were accepted, which shows little", accepted)
	}
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	want, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../../../../docs/package.schema.json"); err != nil || string(got) != string(want) {
		t.Errorf("docs/package.schema.json is stale (%v): run `make embedded-resources`", err)
	}
}
