package plan

import (
	"slices"
	"strings"
	"testing"

	custom "github.com/idpbuilder/idpbuilder/custom-packages"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	reference "github.com/idpbuilder/idpbuilder/ref-implementation"
)

// planReference plans the reference implementation without some members, and with further built-in packages.
func planReference(t *testing.T, without []string, given ...string) *Plan {
	t.Helper()
	catalog, err := load.NewCatalog(reference.FS(), custom.FS())
	if err != nil {
		t.Fatal(err)
	}
	in := Input{
		Platform: settings.Default(), Credentials: credentials.Placeholder(), Catalog: catalog,
		Selection: Selection{Without: without},
	}
	for _, name := range given {
		in.Given = append(in.Given, catalog.Get(name))
	}
	p, problems := Make(in)
	if len(problems) > 0 {
		t.Fatalf("without %s: %s", without, problems.Error())
	}
	return p
}

func TestAnyMemberCanBeLeftOut(t *testing.T) {
	members := namesOf(planReference(t, nil).Packages)
	want := []string{"argo-workflows", "backstage", "crossplane", "external-secrets", "metrics-server", "sso"}
	if !slices.Equal(members, want) {
		t.Fatalf("the members are %s, want %s", members, want)
	}
	for i, member := range members {
		rest := slices.Delete(slices.Clone(members), i, i+1)
		if got := namesOf(planReference(t, []string{member}).Packages); !slices.Equal(got, rest) {
			t.Errorf("without %s there are %s", member, got)
		}
		if got := namesOf(planReference(t, rest).Packages); !slices.Equal(got, []string{member}) {
			t.Errorf("with only %s there are %s", member, got)
		}
	}
	planReference(t, []string{"backstage"}, "localstack")
}

// TestCatalogLeadsToTheDropdown follows the addresses from Backstage's settings to the template, as Backstage does.
func TestCatalogLeadsToTheDropdown(t *testing.T) {
	for given, want := range map[string][]any{"provider-aws": {"default"}, "localstack": {"default", "localstack"}} {
		p := planReference(t, nil, given)
		published := map[string][]byte{}
		for _, pkg := range p.Packages {
			for _, app := range pkg.Applications {
				for _, repository := range app.Repositories {
					for name, file := range repository.Files {
						published[strings.TrimSuffix(repository.URL, ".git")+"/src/branch/main/"+name] = file.Data
					}
				}
			}
		}
		// last reads the file that a list's last item names.
		last := func(from yamldoc.Document, path ...string) yamldoc.Document {
			items := yamldoc.Items(yamldoc.Get(from.Node, path...))
			docs, _ := yamldoc.Decode("", published[items[len(items)-1].Value])
			if len(docs) != 1 {
				t.Fatalf("%s is not published", items[len(items)-1].Value)
			}
			return docs[0]
		}
		location := last(named(p.Packages, "backstage")[0].Applications[0].Document, "spec", "source", "helm",
			"valuesObject", "locations")
		step := yamldoc.Items(yamldoc.Get(last(location, "spec", "targets").Node, "spec", "parameters"))[1]
		got, _ := yamldoc.Value(yamldoc.Get(step, "properties", "providerConfig", "enum")).([]any)
		if !slices.Equal(got, want) {
			t.Errorf("with %s the choices are %v, want %v", given, got, want)
		}
	}
}
