package tree

import (
	"os"
	"slices"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
)

func TestMain(m *testing.M) {
	if render.IsSubprocess(os.Args[1:]) {
		os.Exit(render.RunSubprocess(os.Args[1:]))
	}
	m.Run()
}

func TestEmptyIsOnlyWhatIsCertain(t *testing.T) {
	docs, problems := yamldoc.Decode("apps.yaml", []byte(`
{kind: Application, metadata: {name: moved}, spec: {source: {repoURL: local, path: moved}}}
---
{kind: Application, metadata: {name: outside}, spec: {source: {repoURL: "https://example.test/repo"}}}
---
kind: ApplicationSet
metadata: {name: set}
spec:
  generators: [{list: {elements: [{dir: full}, {dir: broken}, {dir: missing}, {dir: built}]}}]
  template: {metadata: {name: "{{dir}}"}, spec: {source: {repoURL: local, path: "{{dir}}"}}}
`))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	object := filetree.File{Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")}
	repositories := []plan.Repository{{URL: "local", Files: filetree.Tree{
		"full/a.yaml":              object,
		"moved/below/a.yaml":       object,
		"broken/a.json":            {Data: []byte("{")},
		"built/kustomization.yaml": {Data: []byte("resources: []")},
	}}}
	pkg := &plan.Package{}
	for _, doc := range docs {
		pkg.Applications = append(pkg.Applications, &plan.Application{Document: doc, Repositories: repositories})
	}
	var got []string
	for _, app := range Render(t.Context(), []*plan.Package{pkg}, Options{LocalOnly: true}).Empty() {
		got = append(got, app.Name()+" of "+app.Parent.Name())
	}
	if want := []string{"moved of moved", "built of set"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
