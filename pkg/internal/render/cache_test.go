package render

import (
	"maps"
	"math/rand"
	"slices"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const ownURL = "https://git.example.com/acme/gitops.git"

// own returns a Renderer to which the files are the user's repository, and which may use no network.
func own(t testing.TB, contents files, cache *Cache) *Renderer {
	r := local(t, contents)
	repository := &Files{Label: ".", Tree: r.Local["local"]}
	r.Local, r.Cache, r.LocalOnly = nil, cache, true
	r.Own = func(repoURL, _ string) (*Files, error) {
		if repoURL != ownURL {
			return nil, nil
		}
		return repository, nil
	}
	return r
}

func newCache(t testing.TB) *Cache {
	cache := NewCache()
	t.Cleanup(cache.Close)
	return cache
}

func TestOnlyWhatWasReadCounts(t *testing.T) {
	contents, cache := echo("c/", "c", "1.0.0", files{"env.yaml": "a: 1", "other.yaml": ""}), newCache(t)
	doc := app(t, "{repoURL: '"+ownURL+"', path: c, helm: {valueFiles: [/env.yaml]}}")
	render := func() Output {
		output, err := own(t, contents, cache).Manifests(t.Context(), doc)
		must(t, err)
		return output
	}
	first := render()
	equal(t, first.Read, []string{"c/Chart.yaml", "c/templates/NOTES.txt", "c/templates/echo.yaml", "env.yaml"})
	contents["other.yaml"], contents["new.yaml"] = "a: 2", ""
	if second := render(); second.Documents[0].Node != first.Documents[0].Node || second.Digest != first.Digest {
		t.Error("files that it does not read have made it render again")
	}
	contents["env.yaml"] = "a: 2"
	if third := render(); echoed(third.Documents[0]) != `{"a":2}` || third.Digest == first.Digest {
		t.Errorf("after a change of values it has %s, and the digest %s", echoed(third.Documents[0]), third.Digest)
	}
}

// Whatever is added, changed or removed, a Cache gives what a new Renderer would, and a digest stands for one result.
func TestCacheIsNeverStale(t *testing.T) {
	choices := map[string][]string{
		"m/a.yaml":              {configMap("a"), "\n" + configMap("a"), configMap("b"), "-> ../base/b.yaml"},
		"m/sub/c.yaml":          {configMap("c")},
		"m/d.jsonnet":           {`{apiVersion: "v1", kind: "Pod", metadata: {name: importstr "../word"}}`},
		"m/kustomization.yaml":  {"resources: [../base]", "resources: [a.yaml]"},
		"m/.argocd-source.yaml": {"directory: {exclude: a.yaml}"},
		"base/b.yaml":           {configMap("base"), configMap("other")},
		"base/Kustomization":    {"resources: [b.yaml]"},
		"c/values.yaml":         {"a: 1", "a: 2"},
		"c/.helmignore":         {"more.yaml"},
		"c/templates/more.yaml": {configMap("more")},
		"env/1.yaml":            {"b: 1", "b: 2"},
		"env/2.yaml":            {"b: 3"},
		"word":                  {"x", "z"},
	}
	docs := []yamldoc.Document{
		app(t, "{repoURL: '"+ownURL+"', path: m}"),
		app(t, "{repoURL: '"+ownURL+"', path: m, directory: {recurse: true}}"),
		app(t, "{repoURL: '"+ownURL+"', path: c, "+
			"helm: {valueFiles: ['/env/*', /env/2.yaml], ignoreMissingValueFiles: true}}"),
		document(t, "kind: ApplicationSet\nspec: {template: {metadata: {name: '{{path}}{{b}}'}}, generators: ["+
			"{git: {repoURL: '"+ownURL+"', files: [{path: 'env/*'}]}}, "+
			"{git: {repoURL: '"+ownURL+"', directories: [{path: '*'}, {path: 'm/*'}]}}]}"),
	}
	describe := func(r *Renderer, doc yamldoc.Document) (digest, content string, all []any) {
		render := r.Manifests
		if doc.Kind() == "ApplicationSet" {
			render = r.Expand
		}
		output, err := render(t.Context(), doc)
		if err != nil {
			return "", "", []any{err.Error()}
		}
		text, err := yamldoc.EncodeJSON(output.Documents...)
		must(t, err)
		return output.Digest, string(text), []any{string(text), filesOf(output.Documents), output.Read, output.Digest}
	}
	random, cache, workers := rand.New(rand.NewSource(1)), newCache(t), newCache(t)
	contents, byDigest := echo("c/", "c", "1.0.0", nil), map[string]string{}
	for range 150 {
		name := slices.Sorted(maps.Keys(choices))[random.Intn(len(choices))]
		if n := random.Intn(len(choices[name]) + 1); n < len(choices[name]) {
			contents[name] = choices[name][n]
		} else {
			delete(contents, name)
		}
		workers.outputs.Clear()
		cached, fresh := own(t, contents, cache), own(t, contents, workers)
		for _, doc := range docs {
			_, _, got := describe(cached, doc)
			digest, content, want := describe(fresh, doc)
			equal(t, got, want)
			if known, ok := byDigest[digest]; ok && digest != "" {
				equal(t, content, known)
			}
			if byDigest[digest] = content; t.Failed() {
				t.Fatalf("after a change to %s in %q", name, contents)
			}
		}
	}
}

func TestCachedSetFollowsItsLines(t *testing.T) {
	const set = "spec:\n  generators: [{list: {elements: [{a: b}]}}]\n  template: {metadata: {name: x}}\n" +
		"kind: ApplicationSet"
	cache := newCache(t)
	for before, want := range map[string]int{"": 3, "# a comment\n": 4} {
		output, err := own(t, nil, cache).Expand(t.Context(), document(t, before+set))
		must(t, err)
		equal(t, output.Documents[0].At(nil).Line, want)
	}
}

func TestRemoteBaseInTheOwnRepository(t *testing.T) {
	r := own(t, files{
		"k/kustomization.yaml":    "resources: ['" + ownURL + "//base?ref=main']",
		"base/kustomization.yaml": "resources: [a.yaml]",
		"base/a.yaml":             configMap("a"),
	}, nil)
	output, err := r.Manifests(t.Context(), app(t, "{repoURL: '"+ownURL+"', path: k}"))
	must(t, err)
	equal(t, filesOf(output.Documents), map[string]string{"a": "base/a.yaml:1"})
	equal(t, output.Read, []string{"base/a.yaml", "base/kustomization.yaml", "k/kustomization.yaml"})
}

func TestCacheOpensOnlyWhatARenderWould(t *testing.T) {
	cache, doc := newCache(t), app(t, "{repoURL: '"+ownURL+"', path: k}")
	for _, ref := range []string{"old", "new"} {
		r := own(t, files{
			"k/kustomization.yaml":    "resources: ['" + ownURL + "//base?ref=" + ref + "']",
			"base/kustomization.yaml": "resources: []",
		}, cache)
		asked, answer := "", r.Own
		r.Own = func(repoURL, revision string) (*Files, error) {
			asked += revision
			return answer(repoURL, revision)
		}
		_, err := r.Manifests(t.Context(), doc)
		must(t, err)
		equal(t, asked, ref)
	}
}
