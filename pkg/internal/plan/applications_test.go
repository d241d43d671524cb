package plan

import (
	"regexp"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

func TestApplicationAsApplied(t *testing.T) {
	src := publishing(plain("web", ""))
	src.Files[0].Data = []byte(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, status: {},
spec: {newer: kept, generators: [{matrix: {generators: [{git: {repoURL: "cnoe://manifests", revision: v1}}]}}],
  template: {spec: {source: {helm: {valuesObject: {repo: "cnoe://./manifests/"}}}}}},
metadata: {name: web, uid: x}}`)
	p := reports(t, bare(src), problem.Warning, "web/apps.yaml:2: a cnoe:// directory has only the branch main")
	const url = "http://my-gitea-http.gitea.svc.cluster.local:3000/giteaAdmin/idpbuilder-localdev-web-manifests.git"
	want, _ := yamldoc.Decode("", []byte(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet,
metadata: {name: web, namespace: argocd, labels: {cnoe.io/package-name: web, cnoe.io/package-type: custom}},
spec: {newer: kept, generators: [{matrix: {generators: [{git: {repoURL: "`+url+`", revision: HEAD}}]}}],
  template: {spec: {source: {helm: {valuesObject: {repo: "`+url+`"}}}}}}}`))
	equal(t, yamldoc.Value(p.Packages[0].Applications[0].Node), yamldoc.Value(want[0].Node))
	equal(t, len(p.Packages[0].Applications[0].Repositories), 1)
}

func TestBadApplications(t *testing.T) {
	refuses(t, bare(plain("p", app("Web"))), `name "Web" is not valid`)
	refuses(t, bare(plain("p", app("web, namespace: web"))), `Argo CD does not look in the namespace "web"`)
}

func TestRepositoryNamesSuitGitea(t *testing.T) {
	src := plain("p", "")
	src.Directories = map[string]load.Directory{}
	sources := ""
	for _, dir := range []string{
		"a/base", "b/base", "c/BASE", "my dir", "ünï", "x.git", "x.wiki", "a..b", strings.Repeat("long", 30),
	} {
		src.Directories[dir] = load.Directory{Base: dir[strings.Index(dir, "/")+1:], Files: filetree.Tree{}}
		sources += `{repoURL: "cnoe://` + dir + `"}, `
	}
	src.Files[0].Data = []byte(strings.Replace(app("web"), "spec: {", "spec: {sources: ["+sources+"], ", 1))
	repositories := mustPlan(t, bare(src)).Packages[0].Applications[0].Repositories
	equal(t, repositories[0].Name, "idpbuilder-localdev-web-base")
	seen := map[string]bool{}
	for _, r := range repositories {
		seen[strings.ToLower(r.Name)] = true
		if !regexp.MustCompile(`^[\w.-]{1,100}$`).MatchString(r.Name) ||
			regexp.MustCompile(`\.\.|\.(git|wiki)$`).MatchString(r.Name) {
			t.Errorf("Gitea refuses %q", r.Name)
		}
	}
	equal(t, len(seen), len(src.Directories))
}

func TestPublishedFiles(t *testing.T) {
	const script, untouched = "echo ${values.a}", "a:    [ '${HOME}' ]  # as written\n"
	tree := []string{"run.sh", script, "same.yaml", untouched, "A.YAML", "\xff\xfea\x00:\x00 \x001\x00",
		"v.json", `{"a": "${values.a}"}`, "skip.yaml", "# +argocd:skip-file-rendering\n\n---\na: ${values.a}\n"}
	p := mustPlan(t, bare(publishing(pack("p", "values: {a: 2}"), tree...)))
	equal(t, publishedText(p, "p", "run.sh"), script)
	equal(t, publishedText(p, "p", "same.yaml"), untouched)
	equal(t, publishedText(p, "p", "A.yaml"), "a: 1")
	equal(t, publishedText(p, "p", "v.json"), "{\n  \"a\": 2\n}\n")
	equal(t, strings.Count(publishedText(p, "p", "skip.yaml"), "# +argocd:skip-file-rendering\n"), 1)

	equal(t, publishedText(mustPlan(t, bare(publishing(plain("p", ""), tree...))), "p", "v.json"), `{"a": "${values.a}"}`)
	refuses(t, bare(publishing(pack("p", ""), "t.yaml", "a: {{ .Values.a }}\nb: ${idp.host}")),
		"p/manifests/t.yaml:1: not valid YAML")
}

func TestLocalPaths(t *testing.T) {
	p := mustPlan(t, bare(publishing(pack("web", ""), "a.yaml", "kind: Widget")))
	repository := p.Packages[0].Applications[0].Repositories[0]
	url, withoutSuffix := repository.URL, strings.TrimSuffix(repository.URL, ".git")
	for text, want := range map[string]string{
		"in " + url + "/a.yaml: bad":     "in " + repository.Origin + "/a.yaml: bad",
		"cannot read " + url + ".":       "cannot read " + repository.Origin + ".",
		"'" + withoutSuffix + "' is bad": "'" + repository.Origin + "' is bad",
		withoutSuffix + "-other.git/a":   withoutSuffix + "-other.git/a",
	} {
		equal(t, LocalPaths(p.Packages)(text), want)
	}
}
