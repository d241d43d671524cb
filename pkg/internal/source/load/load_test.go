package load

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-git/go-git/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const (
	application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n" +
		"spec:\n  source:\n    repoURL: cnoe://m\n"
	configMap = "apiVersion: v1\nkind: ConfigMap\n"
)

// files maps paths to contents. A content of "-> TARGET" makes a symbolic link.
type files map[string]string

// enter writes the files, over a small valid package in p, in a new working and home directory.
func enter(t *testing.T, extra files) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"} {
		t.Setenv(name, dir)
	}
	tree := filetree.Tree{"p/app.yaml": {Data: []byte(application)}, "p/m/a.yaml": {Data: []byte(configMap)}}
	for name, content := range extra {
		tree[name] = filetree.File{Data: []byte(content), Executable: strings.HasSuffix(name, ".sh")}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			if tree[name] = (filetree.File{Link: target}); runtime.GOOS == "windows" {
				t.Skip("symbolic links need a privilege")
			}
		}
	}
	if err := tree.Write(dir); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, text string) ([]*Source, problem.List) {
	t.Helper()
	catalog, err := NewCatalog(fstest.MapFS{}, fstest.MapFS{})
	if err != nil {
		t.Fatal(err)
	}
	return Loader{Catalog: catalog}.Load(t.Context(), []string{text})
}

func mustRead(t *testing.T, text string) *Source {
	t.Helper()
	sources, problems := read(t, text)
	if len(problems) > 0 {
		t.Fatalf("%s: %v", text, problems)
	}
	return sources[0]
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEverySpellingIsOnePackage(t *testing.T) {
	enter(t, files{"mön lien": "-> p"})
	want := mustRead(t, "p")
	for _, text := range []string{"./p/", "~/p", "p/m/..", "mön lien", "mön lien/", want.Location} {
		got := mustRead(t, text)
		equal(t, []string{got.ID, got.Digest()}, []string{want.ID, want.Digest()})
	}
	file := mustRead(t, "p/app.yaml")
	equal(t, []string{file.Name, file.Digest()}, []string{"app", want.Digest()})
}

func TestWhatIsReadAtTheTop(t *testing.T) {
	named := func(name string) string { return strings.Replace(application, "web", name, 1) }
	enter(t, files{
		"p/b.yml":  "\ufeff---\n---\n" + strings.ReplaceAll(named("b")+"---\n"+configMap+"---\n"+named("c"), "\n", "\r\n"),
		"p/d.YAML": named("d"),
		"p/e.json": `{"kind": "List", "items": [
			{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "e"}}]}`,
		"p/helm.yaml": "{{- if .Values.a }}\nkind: Service\n", "p/empty.yaml": "", "p/text.yaml": "just words",
		"p/._app.yaml":   named("hidden"),
		"p/other.yaml":   "apiVersion: app.k8s.io/v1beta1\nkind: Application\n",
		"p/below/f.yaml": named("below"), "p/g.txt": named("text"),
	})
	definitions, _ := mustRead(t, "p").Definitions()
	var names []string
	for _, app := range definitions.Applications {
		names = append(names, app.Name())
	}
	equal(t, names, []string{"web", "b", "c", "d", "e"})
}

func TestWhatIsPublished(t *testing.T) {
	const chart = configMap + "#{{ if .Values.a }}\ndata: 1\n#{{ else }}\ndata: 2\n#{{ end }}\n"
	enter(t, files{
		"p/.gitignore": "\ufeff.env\r\nbuild/\r\n*.log\r\n", "p/m/.gitignore": "!keep.log\n", "git/ignore": "*.swp\n",
		"p/m/.env": "secret", "p/m/build/out": "", "p/m/a.log": "", "p/m/keep.log": "", "p/m/a.swp": "",
		"p/m/sub/.git/config": "", "p/.git/HEAD": "",
		"p/m/run.sh": "#!/bin/sh", "p/m/ü b.bin": "\x00\xff\r\n", "p/shared/s.txt": "shared",
		"p/m/Chart.yaml": "", "p/m/templates/t.yaml": chart,
		"p/m/inside": "-> a.yaml", "p/m/beside": "-> ../shared", "p/m/env": "-> .env", "p/m/.#a.yaml": "-> editor",
	})
	equal(t, mustRead(t, "p").Directories["m"].Files, filetree.Tree{
		".gitignore": {Data: []byte("!keep.log\n")}, "keep.log": {Data: []byte{}}, "a.yaml": {Data: []byte(configMap)},
		"run.sh": {Data: []byte("#!/bin/sh"), Executable: true}, "ü b.bin": {Data: []byte("\x00\xff\r\n")},
		"Chart.yaml": {Data: []byte{}}, "templates/t.yaml": {Data: []byte(chart)},
		"inside": {Link: "a.yaml"}, "beside/s.txt": {Data: []byte("shared")},
	})
}

func TestTrackedFilesAreNeverIgnored(t *testing.T) {
	enter(t, files{"p/m/tracked.env": "", "p/m/other.env": "", ".gitignore": "*.env\n"})
	repository, err := git.PlainInit(".", false)
	if err != nil {
		t.Fatal(err)
	}
	work, err := repository.Worktree()
	if err != nil {
		t.Fatal(err)
	}
	if err := work.AddWithOptions(&git.AddOptions{Path: "p/m/tracked.env", SkipStatus: true}); err != nil {
		t.Fatal(err)
	}
	equal(t, mustRead(t, "p").Directories["m"].Files.Paths(), []string{"a.yaml", "tracked.env"})
}

func TestFaults(t *testing.T) {
	edited := func(old, text string) files { return files{"p/app.yaml": strings.Replace(application, old, text, 1)} }
	const document = "apiVersion: idpbuilder.dev/v1alpha1\nkind: Package\nmetadata: {name: p}\n"
	for want, extra := range map[string]files{
		"p/app.yaml:5: not valid YAML":                  edited("  source", "\tsource"),
		"p/app.yaml:3: duplicate key":                   edited("metadata", "kind: Application\nmetadata"),
		"p/m/a.yaml:3: duplicate key":                   {"p/m/a.yaml": configMap + "kind: Secret\n"},
		"p/app.yaml:1: an Application needs apiVersion": edited("v1alpha1", "v1"),
		`unknown kind "Aplication"`:                     edited("Application", "Aplication"),
		"p/a.yaml:1: not valid YAML: a no-break space":  {"p/a.yaml": strings.Replace(document, " ", "\u00a0", 1)},

		`p/app.yaml:6: cnoe://mm: no such directory (did you mean "m"?)`: edited("//m", "//mm"),

		"is a file: name the directory":            edited("//m", "//m/a.yaml"),
		"at its top level (did you mean p/below?)": {"p/app.yaml": "", "p/below/app.yaml": application},
		"loop is a symbolic link loop":             {"p/m/loop": "-> loop"},
		"up is a symbolic link loop":               {"p/m/up": "-> .."},
		"leads out of the package":                 {"p/m/out": "-> ../../outside", "outside": "private"},
		"is a symbolic link to nothing":            {"p/m/gone": "-> nothing"},
		"nested more than 64 directories":          {"p/m/" + strings.Repeat("d/", maxDepth) + "f": ""},

		"a second Package document":         {"p/a.yaml": document, "p/b.yaml": document},
		`the package name "P" is not valid`: {"p/a.yaml": strings.Replace(document, "name: p", "name: P", 1)},
		"p/package.yaml: is empty, so":      {"p/m/b.yaml": "a: ${idp.host}", "p/package.yaml": "# later\n"},

		"p/m/b.yaml: ${idp.…} and ${values.…} stay as they": {"p/m/b.yaml": "a: ${idp.host}"},
	} {
		t.Run(want[:15], func(t *testing.T) {
			enter(t, extra)
			_, problems := read(t, "p")
			if len(problems) != 1 || !strings.Contains(filepath.ToSlash(problems.Error()), want) {
				t.Errorf("got %v, want %s", problems, want)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	enter(t, files{"p/m/big": ""})
	d := disk{dir: mustRead(t, "p").Location, ignorers: ignorers{}, files: maxFiles - 1}
	if _, err := d.directory("m"); err == nil || !strings.Contains(err.Error(), "limit of 20000 files") {
		t.Errorf("got %v", err)
	}
	if err := os.Truncate("p/m/big", maxBytes); err != nil {
		t.Fatal(err)
	}
	if _, problems := read(t, "p"); !strings.Contains(problems.Error(), "big takes the package past its limit of 64 MiB") {
		t.Errorf("got %v", problems)
	}
}
