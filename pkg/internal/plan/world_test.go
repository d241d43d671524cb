package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// app returns an Application with automated sync, as one line of a YAML stream.
func app(name string) string { return appFrom(name, "https://example.com/repo") }

func appFrom(name, repoURL string) string {
	return fmt.Sprintf("--- {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, "+
		"spec: {source: {repoURL: %q}, syncPolicy: {automated: {}}}}\n", name, repoURL)
}

// document returns a Package document, with the spec starting on its second line.
func document(name, spec string) string {
	return "{apiVersion: idpbuilder.dev/v1alpha1, kind: Package, metadata: {name: " + name + "}, spec: {\n" + spec + "}}\n"
}

// plain returns a package with no Package document.
func plain(name, applications string) *load.Source {
	return &load.Source{
		Identity: load.Identity{ID: "/src/" + name, Location: "/src/" + name, Name: name, Origin: name},
		Content:  load.Content{Files: []load.File{{Name: "apps.yaml", Data: []byte(applications)}}},
	}
}

// pack returns a package with a Package document and one Application of the same name.
func pack(name, spec string) *load.Source {
	src := plain(name, app(name))
	src.ID, src.Files = name, append(src.Files, load.File{Name: "package.yaml", Data: []byte(document(name, spec))})
	return src
}

// publishing makes the package's Application deploy a directory, given as names and contents.
func publishing(src *load.Source, files ...string) *load.Source {
	tree := filetree.Tree{}
	for pair := range slices.Chunk(files, 2) {
		tree[pair[0]] = filetree.File{Data: []byte(pair[1])}
	}
	src.Files[0].Data = []byte(appFrom(src.Name, "cnoe://manifests"))
	src.Directories = map[string]load.Directory{"manifests": {Base: "manifests", Files: tree}}
	return src
}

// catalog has base, portal (which requires base) and metrics by default, and cloud and emulator on request.
func catalog(version string) *load.Catalog {
	build := func(specs map[string]string) fstest.MapFS {
		files := fstest.MapFS{}
		for name, spec := range specs {
			text := document(name, "description: "+version+", "+spec) + app(name)
			files[name+"/all.yaml"] = &fstest.MapFile{Data: []byte(text)}
		}
		return files
	}
	c, err := load.NewCatalog(
		build(map[string]string{"base": "", "portal": "requires: [base]", "metrics": "aliases: [metric]"}),
		build(map[string]string{"cloud": "requires: [base]", "emulator": "requires: [cloud]"}))
	if err != nil {
		panic(err)
	}
	return c
}

// fresh is the input for a new cluster with the reference implementation.
func fresh(given ...*load.Source) Input {
	return Input{
		Platform: settings.Default(), Credentials: credentials.Placeholder(), Catalog: catalog("old"), Given: given,
	}
}

// bare is the input for a new cluster with only the core.
func bare(given ...*load.Source) Input {
	in := fresh(given...)
	in.Selection.CoreOnly = true
	return in
}

// rerun is the input of the next run, with what the cluster remembers taken through JSON.
func rerun(t tester, p *Plan, given ...*load.Source) Input {
	t.Helper()
	in := fresh(given...)
	text, err := json.Marshal(Input{Stored: p.Sources, Selection: p.Selection, Overrides: p.Overrides})
	var stored Input
	if err != nil || kjson.Unmarshal(text, &stored) != nil {
		t.Fatalf("the plan cannot be stored: %v", err)
	}
	in.Stored, in.Selection, in.Overrides = stored.Stored, stored.Selection, stored.Overrides
	return in
}

// tester is a test or a run of a property.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustPlan(t tester, in Input) *Plan {
	t.Helper()
	p, problems := Make(in)
	if len(problems) > 0 {
		t.Fatalf("unexpected: %v", problems)
	}
	return p
}

// reports checks that planning finds one problem for each of want, in order, and no other.
func reports(t *testing.T, in Input, severity problem.Severity, want ...string) *Plan {
	t.Helper()
	p, problems := Make(in)
	if len(problems) != len(want) {
		t.Fatalf("got %v\nwant %q", problems, want)
	}
	for i, got := range problems {
		if got.Severity != severity || !strings.Contains(strings.ReplaceAll(got.String(), `\`, "/"), want[i]) {
			t.Errorf("got %s %s\nwant %s %s", got.Severity, got, severity, want[i])
		}
	}
	return p
}

func refuses(t *testing.T, in Input, want ...string) {
	t.Helper()
	reports(t, in, problem.Error, want...)
}

func equal(t tester, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func has(t *testing.T, p *Plan, want string) {
	t.Helper()
	equal(t, strings.Join(namesOf(p.Packages), " "), want)
}

func publishedText(p *Plan, pkg, file string) string {
	return string(named(p.Packages, pkg)[0].Trees["manifests"][file].Data)
}

// published reads a published file with Kubernetes' own YAML reader, as Argo CD does.
func published(t tester, p *Plan, pkg, file string) (object map[string]any) {
	t.Helper()
	if err := kubeyaml.UnmarshalStrict([]byte(publishedText(p, pkg, file)), &object); err != nil {
		t.Fatalf("%v in\n%s", err, publishedText(p, pkg, file))
	}
	return object
}

func argoSetting(p *Plan, configMap, key string) string {
	objects := p.Core[core.ArgoCD]
	i := slices.IndexFunc(objects, func(doc yamldoc.Document) bool {
		return doc.Kind() == "ConfigMap" && doc.Name() == configMap
	})
	return yamldoc.String(objects[i].Node, "data", key)
}

// dump is all that a plan would put in a cluster.
func dump(t tester, p *Plan) string {
	t.Helper()
	var docs []yamldoc.Document
	var text strings.Builder
	for _, component := range core.Components() {
		docs = append(docs, p.Core[component]...)
	}
	for _, pkg := range p.Packages {
		fmt.Fprintln(&text, pkg.ID, namesOf(pkg.Requires), pkg.Spec.DNS)
		for _, app := range pkg.Applications {
			docs = append(docs, app.Document)
		}
		for _, dir := range slices.Sorted(maps.Keys(pkg.Trees)) {
			for _, name := range pkg.Trees[dir].Paths() {
				fmt.Fprintf(&text, "%s/%s\n%s", dir, name, pkg.Trees[dir][name].Data)
			}
		}
	}
	encoded, err := yamldoc.EncodeJSON(docs...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return text.String() + string(encoded)
}

func files(name, text string) []File { return []File{{Name: name, Data: []byte(text)}} }
