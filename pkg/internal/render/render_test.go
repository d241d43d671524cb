package render

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// TestMain makes the test binary serve as the worker and as helm, as the product does.
func TestMain(m *testing.M) {
	if IsSubprocess(os.Args[1:]) {
		os.Exit(RunSubprocess(os.Args[1:]))
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// files maps paths to contents. "-> x" is a link.
type files map[string]string

// local returns a Renderer in which the repoURL "local" holds the files.
func local(t testing.TB, contents files) *Renderer {
	tree := filetree.Tree{}
	for name, text := range contents {
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			tree[name] = filetree.File{Link: target}
		} else {
			tree[name] = filetree.File{Data: []byte(text)}
		}
	}
	r := &Renderer{Local: map[string]filetree.Tree{"local": tree}, Fetcher: fetch.Fetcher{CacheDir: t.TempDir()}}
	r.KubeVersion = "v1.34.3"
	t.Cleanup(r.Close)
	return r
}

// again returns a Renderer with r's files and cache, and nothing in memory.
func again(t testing.TB, r *Renderer, offline bool) *Renderer {
	fresh := &Renderer{Local: r.Local, Fetcher: r.Fetcher, transport: r.transport}
	fresh.Fetcher.Offline = offline
	t.Cleanup(fresh.Close)
	return fresh
}

func document(t testing.TB, text string) yamldoc.Document {
	t.Helper()
	docs, problems := yamldoc.Decode("app.yaml", []byte(text))
	must(t, problems.Err())
	return docs[0]
}

// app has its source, or its list of sources, on line 5.
func app(t testing.TB, src string) yamldoc.Document {
	key := "source"
	if strings.HasPrefix(src, "[") {
		key = "sources"
	}
	return document(t, "kind: Application\nmetadata: {name: web}\nspec:\n  destination: {namespace: shop}\n"+
		"  "+key+": "+src)
}

func manifests(t testing.TB, r *Renderer, src string) []yamldoc.Document {
	t.Helper()
	output, err := r.Manifests(t.Context(), app(t, src))
	must(t, err)
	return output.Documents
}

func names(docs []yamldoc.Document) string {
	var list []string
	for _, doc := range docs {
		list = append(list, doc.Name())
	}
	return strings.Join(list, " ")
}

func isFault(t testing.TB, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[problem.List](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %T %v\nwant a problem with %s", err, err, want)
	}
}

func isUnsupported(t testing.TB, err error, want string) {
	t.Helper()
	if !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %T %v\nwant ErrUnsupported with %s", err, err, want)
	}
}

func failure(t testing.TB, r *Renderer, src string) error {
	_, err := r.Manifests(t.Context(), app(t, src))
	return err
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func TestDirectory(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(configMap("wide"))
	must(t, err)
	r := local(t, files{
		"m/a.yaml": "---\n# nothing\n---\n" + configMap("a") + "---\n" + configMap("a2"),
		"m/b.json": "{\n\t" + `"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "b"}, "x": "\ud83d\ude00"}`,
		"m/c.yml": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: c}}\n" +
			"---\napiVersion: v1\nkind: List\nitems:\n",
		"m/d.yaml":         wide,
		"m/e.yaml":         "-> ../shared/e.txt",
		"m/dangling.yaml":  "-> nowhere",
		"m/upper.YAML":     configMap("upper"),
		"m/skipped.yaml":   "# " + skipMarker + "\n" + configMap("{{ broken"),
		"m/values.yaml":    "replicas: 1\n",
		"m/sub/deep/f.yml": configMap("f"),
		"m/linked":         "-> ../shared",
		"shared/e.txt":     configMap("e"),
		"shared/g.yaml":    configMap("g"),
	})
	for options, want := range map[string]string{
		"{}":                                "a a2 b c wide e",
		"{recurse: true}":                   "a a2 b c wide e f",
		"{recurse: true, include: '*.yml'}": "c f",
		"{recurse: true, include: '*.yml', exclude: 'sub/*'}": "c",
		"{include: '{a.yaml,b.json}'}":                        "a a2 b",
	} {
		equal(t, names(manifests(t, r, "{repoURL: local, path: ./m/, directory: "+options+"}")), want)
	}
	equal(t, manifests(t, r, "{repoURL: local, path: m}")[1].At(nil).String(), "local/m/a.yaml:9")
}

func TestLastDuplicateKeyCounts(t *testing.T) {
	docs := manifests(t, local(t, files{"a.yaml": configMap("a") + "data:\n  k: first\n  k: &v last\n  j: *v\n"}),
		"{repoURL: local, path: .}")
	equal(t, yamldoc.Value(yamldoc.Get(docs[0].Node, "data")), any(map[string]any{"k": "last", "j": "last"}))
	equal(t, yamldoc.Get(docs[0].Node, "data", "k").Line, 7)
}

func TestDirectoryFaults(t *testing.T) {
	r := local(t, files{
		"broken/a.yaml": configMap("a") + "data: [\n", "kindless/a.yaml": configMap("a") + "---\nx: y\n",
		"json/a.json": "{\n\n,}", "package/package.json": "{}", "out/a.yaml": "-> ../../x", "loop/a.yaml": "-> a.yaml",
		"big/a.yaml": strings.Repeat("#", maxDirectorySize+1),
	})
	for path, want := range map[string]string{
		"broken":        "local/broken/a.yaml:5: not valid YAML",
		"kindless":      "local/kindless/a.yaml:6: not a Kubernetes object",
		"json":          "local/json/a.json:3: not valid JSON",
		"package":       "local/package/package.json:1: not a Kubernetes object",
		"out":           "local/out/a.yaml: it is outside the repository",
		"loop":          "form a loop",
		"big":           "Argo CD's limit",
		"brokn":         `app.yaml:5: Application web: path "brokn": no such file or directory (did you mean "broken"?)`,
		"../x":          "outside the repository",
		"/broken":       "is absolute",
		"broken/a.yaml": "not a directory",
	} {
		isFault(t, failure(t, r, "{repoURL: local, path: "+path+"}"), want)
	}
	isFault(t, failure(t, r, "{repoURL: local, helm: {releaseName: a}, directory: {recurse: true}}"), "keep one")
	isFault(t, failure(t, r, "{repoURL: 'file:///srv/repo'}"), "on this machine")
	isUnsupported(t, failure(t, r, "{repoURL: local, plugin: {name: cue}}"), "plugin cue")
	for _, src := range []string{"{repoURL: '{{url}}'}", "{repoURL: '<no value>', chart: db}"} {
		isUnsupported(t, failure(t, r, src), "is not filled in")
	}
	isFault(t, failure(t, r, "[{repoURL: local, plugin: {}}, {repoURL: local, path: broken}]"), "not valid YAML")
}

func TestSeveralSourcesAndOutsideGit(t *testing.T) {
	server := gitserver.New(t, gitserver.Options{})
	server.Public("group/sub/repo").Commit("main",
		gitserver.Files{"m/a.yaml": {Data: configMap("a") + "---\n" + configMap("b")}})
	r := local(t, files{"a.yaml": configMap("a") + "  namespace: shop\n"})
	src := fmt.Sprintf("[{repoURL: '%s/group/sub/repo', path: m, targetRevision: HEAD}, {repoURL: local, path: .}]",
		server.HTTP)
	isUnsupported(t, failure(t, again(t, r, true), src), "not in the cache")

	var group errgroup.Group
	for range 4 {
		group.Go(func() error { return failure(t, r, src) })
	}
	must(t, group.Wait())
	docs := manifests(t, again(t, r, true), src)
	equal(t, names(docs), "b a")
	equal(t, docs[1].File, "local/a.yaml")

	isolated := again(t, r, false)
	isolated.LocalOnly = true
	isUnsupported(t, failure(t, isolated, src), "needs the network")
	equal(t, server.Counts(), gitserver.Counts{Listings: 1, ShallowPacks: 1})
	isFault(t, failure(t, r, strings.Replace(src, "HEAD", "nope", 1)), "app.yaml:5: Application web: ")
}
