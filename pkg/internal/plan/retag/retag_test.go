package retag

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/distribution/reference"
	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func TestSplitAgreesWithTheEngines(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 500 {
		image := pick("", "docker.io/", "index.docker.io/", "ghcr.io/", "localhost:5000/") +
			pick("", "library/", "acme/", "library/deep/") + pick("web", "a.b_c") +
			pick("", ":1.2", ":latest") + pick("", "@sha256:"+strings.Repeat("0", 64))
		named, err := reference.ParseNormalizedNamed(image)
		if name, _ := Split(image); err != nil || name != reference.FamiliarName(named) {
			t.Fatalf("%s is taken for %s: %v", image, name, err)
		}
	}
}

func TestDocument(t *testing.T) {
	const app = "kind: ApplicationSet\n"
	for before, after := range map[string]string{
		// A chart may add a tag to a bare name.
		"{image: web}":              "",
		"{image: web, tag: '1'}":    "{image: web, tag: new}",
		"{image: 'web:1'}":          "{image: 'web:new'}",
		"{name: web, replicas: 1}":  "",
		"{host: 'web:8080'}":        "",
		"{kind: Pod, image: webs}":  "",
		"{kind: Pod, image: x/web}": "",
		"{image: {repository: web, digest: a, pullPolicy: Always}}": "{image: {repository: web, digest: '', " +
			"pullPolicy: IfNotPresent, tag: new}}",
		app + "kustomize: {images: ['a=web:{{.tag}}', 'web=other:1']}": app +
			"kustomize: {images: ['a=web:new', 'web=other:1']}",
		app + "helm: {parameters: [{name: a.tag, value: '1'}, {name: a.repository, value: web}]}": app +
			"helm: {parameters: [{name: a.repository, value: web}, {name: a.tag, value: new}]}",
		app + `patch: "- op: add\n  path: /a/image\n  value: web\n  env: {{ .env }}\n"`: app +
			`patch: "- op: add\n  path: /a/image\n  value: \"web:new\"\n  env: {{ .env }}\n"`,
	} {
		docs, problems := yamldoc.Decode("a.yaml", []byte(before+"\n---\n"+after))
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		want := yamldoc.Value(docs[len(docs)-1].Node)
		changed := Tags{"web": "new"}.Document(docs[0])
		if diff := cmp.Diff(want, yamldoc.Value(docs[0].Node)); diff != "" || changed != (after != "") {
			t.Errorf("%s: changed is %v\n%s", before, changed, diff)
		}
	}
}
