package plan

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// problemsOfSpecs plans the packages a, b and so on, each with one spec and a published file files/x.yaml.
func problemsOfSpecs(t *testing.T, specs ...string) string {
	t.Helper()
	files := fstest.MapFS{}
	for i, spec := range specs {
		name := string(rune('a' + i))
		files[name+"/files/x.yaml"] = &fstest.MapFile{Data: []byte("kind: X\n")}
		files[name+"/package.yaml"] = &fstest.MapFile{Data: []byte("apiVersion: idpbuilder.dev/v1alpha1\n" +
			"kind: Package\nmetadata: {name: " + name + "}\nspec: " + spec +
			"\n---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name +
			"}\nspec: {source: {repoURL: 'cnoe://files'}}\n")}
	}
	catalog, err := load.NewCatalog(files, fstest.MapFS{})
	if err != nil {
		t.Fatal(err)
	}
	_, problems := Make(Input{Platform: settings.Default(), Credentials: credentials.Placeholder(), Catalog: catalog})
	if len(problems) == 0 {
		return ""
	}
	return problems.Error()
}

func TestAccountProblems(t *testing.T) {
	user := func(name, secret string) string {
		return "{gitea: {users: [{name: " + name + ", secret: {name: " + secret + ", namespaces: [n]}}]}}"
	}
	team := func(fields string) string {
		return "{gitea: {organizations: [{name: acme, teams: [{" + fields + "}]}]}}"
	}
	client := func(uris, secret string) string {
		return "{gitea: {oauthClients: [{name: App, redirectURIs: [" + uris + "], secret: {name: s, " + secret + "}}]}}"
	}
	for _, c := range []struct {
		want  string
		specs []string
	}{
		{"", []string{team("name: one, members: [ann]"), team("name: two"), user("ann", "s")}},
		{"", []string{client(`"${idp.url.app}/back"`, "namespaces: [n]")}},
		{"both claim the Gitea name ann", []string{user("ann", "s"), user("ann", "t")}},
		{"both claim the Gitea name acme", []string{user("acme", "s"), team("name: one")}},
		{"and the core both claim the Gitea name giteaadmin", []string{user("giteaadmin", "s")}},
		{"both claim the Secret n/s", []string{user("ann", "s"), "{secrets: [{name: s, namespaces: [n], generate: [k]}]}"}},
		{"both claim the team acme/one", []string{team("name: one"), team("name: one")}},
		{"and Gitea both claim the team acme/owners", []string{team("name: owners")}},
		{"both claim the OAuth client App",
			[]string{client("'http://a'", "namespaces: [n]"), client("'http://a'", "namespaces: [m]")}},
		{"both claim the Argo CD account admin",
			[]string{"{argocd: {accounts: [{name: admin, secret: {name: s, namespaces: [n]}}]}}"}},
		{`no package declares the user "anne" (did you mean "ann"?)`,
			[]string{team("name: one, members: [anne]"), user("ann", "s")}},
		{`the user name "a/b" is not valid`, []string{user("a/b", "s")}},
		{`the Secret name "S" is not valid`, []string{user("ann", "S")}},
		{`permission "owner" is not one of`, []string{team("name: one, permission: owner")}},
		{`the redirect URI "/back" is not`, []string{client("/back", "namespaces: [n]")}},
		{"at least one redirect URI", []string{client("", "namespaces: [n]")}},
		{"at least one namespace", []string{client("'http://a'", "namespaces: []")}},
		{"not valid in a label", []string{client("'http://a'", "namespaces: [n], labels: {a: 'b c'}")}},
		{`the architecture "x86_64" is not one of`, []string{"{architectures: [x86_64]}"}},
		{"cnoe://files/y.yaml: no such file",
			[]string{"{extends: [{point: z/list, optional: true, value: 'cnoe://files/y.yaml'}]}"}},
	} {
		if got := problemsOfSpecs(t, c.specs...); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s:\ngot  %q\nwant %q", c.specs, got, c.want)
		}
	}
}
