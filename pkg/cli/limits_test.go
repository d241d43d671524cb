package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// smallLimits keeps these tests quick: 160 MiB and 2.5 s for a render, and 64 MiB for all the objects.
const smallLimits = "IDPBUILDER_RENDER_LIMITS=0.25"

// oversize holds the files of a package, beside those of one in testdata/oversize.
type oversize struct {
	base  string
	files map[string]string
}

// command returns idpbuilder on a copy of the package, with no container engine and a directory of its own.
func (o oversize) command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	dir, added := t.TempDir(), filetree.Tree{}
	if err := os.CopyFS(filepath.Join(dir, "p"), os.DirFS(filepath.Join("testdata/oversize", o.base))); err != nil {
		t.Fatal(err)
	}
	for name, text := range o.files {
		added["p/"+name] = filetree.File{Data: []byte(text)}
	}
	if err := added.Write(dir); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "idpbuilder", append(args, "--core-only", "-p", "p")...)
	command.Dir, command.Env = dir, append(os.Environ(), "PATH=")
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "USERPROFILE", "LocalAppData", "TMPDIR", "TMP"} {
		command.Env = append(command.Env, name+"="+dir)
	}
	return command
}

func refuses(t *testing.T, command *exec.Cmd, want string) {
	t.Helper()
	out, _ := command.CombinedOutput()
	text := strings.ReplaceAll(string(out), `\`, "/")
	found := regexp.MustCompile(`(?m)^(error: |  )`+want+`.*which is the limit`).FindAllString(text, -1)
	if code := command.ProcessState.ExitCode(); code != 2 || len(found) != 1 {
		t.Errorf("exit code %d, want 2 and one error like %s:\n%.2000s", code, want, text)
	}
	noWorkerIsLeft(t, command)
}

func workers(command *exec.Cmd) []string {
	dirs, _ := filepath.Glob(filepath.Join(command.Dir, "idpbuilder-render-*"))
	return dirs
}

func noWorkerIsLeft(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if left := workers(command); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func application(name, path string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {
  project: default, destination: {name: in-cluster}, source: {repoURL: "cnoe://m", path: %s}}}`, name, path)
}

// aliased returns an object whose aliases stay under the limit for one file.
func aliased(name string) string {
	text := "apiVersion: x.io/v1\nkind: X\nmetadata: {name: " + name + "}\na0: &a0 [x, x]\n"
	for i := 1; i < 15; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

// many returns the package whose a.yaml deploys m/many, with 200 more files.
func many(pattern string, content func(name string) string) oversize {
	files := map[string]string{"a.yaml": application("a", "many"), "m/many/one.yaml": aliased("one")}
	for i := range 200 {
		files[fmt.Sprintf(pattern, i)] = content(fmt.Sprint("n", i))
	}
	return oversize{"setloop", files}
}

func doublingBases() oversize {
	files := map[string]string{"m/kustomization.yaml": "resources: [./0]", "m/30/kustomization.yaml": "resources: []"}
	for i := range 30 {
		files[fmt.Sprintf("m/%d/kustomization.yaml", i)] = "resources: [a, b]"
		for _, side := range []string{"a", "b"} {
			files[fmt.Sprintf("m/%d/%s/kustomization.yaml", i, side)] = fmt.Sprintf("resources: [../../%d]", i+1)
		}
	}
	return oversize{"kalias", files}
}

func TestOversizeInputIsRefused(t *testing.T) {
	const (
		inWorker = `p/a.yaml:6: Application a: rendering p/m takes more than `
		sum      = `:\d+: the aliases of this file and those before it expand to more than 64 MiB`
	)
	deepJSON := func(more string) oversize {
		nested := strings.Repeat("[", 9000) + strings.Repeat("]", 9000)
		object := `{"apiVersion": "x.io/v1", "kind": "X", "metadata": {"name": "x"}, ` + more + `"a": ` + nested + "}"
		return oversize{"setloop", map[string]string{"a.yaml": application("a", "."), "m/x.json": object}}
	}
	substituted := many("m/other/%d.yaml", func(name string) string { return aliased(name) + "b: ${idp.host}" })
	substituted.files["package.yaml"] = "{apiVersion: idpbuilder.dev/v1alpha1, kind: Package, metadata: {name: p}}"
	repeated := many("m/other/%d.yaml", func(string) string { return "b: ${values.a14}" })
	repeated.files["package.yaml"] = "apiVersion: idpbuilder.dev/v1alpha1\nkind: Package\nmetadata: {name: p}\n" +
		"spec:\n  values:" + strings.ReplaceAll("\n"+aliased("v"), "\n", "\n    ")
	patched := many("m/other/%d.yaml", aliased)
	patched.files["package.yaml"] = `{apiVersion: idpbuilder.dev/v1alpha1, kind: Package, metadata: {name: p},
  spec: {patches: [{target: {kind: X}, patch: {b: c}}]}}`

	for name, c := range map[string]struct {
		oversize
		want string
	}{
		"aliases in kustomize":  {oversize{base: "kalias"}, inWorker},
		"a chart that prints":   {oversize{base: "helmprint"}, inWorker + "160 MiB of memory"},
		"tpl on itself":         {oversize{base: "helmtpl"}, inWorker},
		"bases that double":     {doublingBases(), inWorker},
		"a set that loops":      {oversize{base: "setloop"}, `p/a.yaml:8: ApplicationSet s: .* 2.5s of processor time`},
		"deep JSON":             {deepJSON(""), `p/m/x.json:1: nested more than 200 levels`},
		"deep JSON, not YAML":   {deepJSON("\"b\": \"\x7f\", "), `p/m/x.json: nested more than 200 levels`},
		"aliases in many files": {many("m/many/%d.yaml", aliased), `p/m/many/\d+.yaml` + sum},
		"aliases, substituted":  {substituted, `p/m/other/\d+.yaml` + sum},
		"aliases, patched":      {patched, `p/m/other/\d+.yaml` + sum},
		"aliases beside Applications": {
			many("%d.yaml", func(name string) string { return aliased(name) + "---\n" + application(name, "many") }),
			`p/\d+.yaml` + sum,
		},
		"a large value, often": {repeated, `p/m/other/\d+.yaml:1: references add more than 64 MiB`},
		"one allocation": {
			oversize{"helmtpl", map[string]string{"m/templates/t.yaml": `{{ repeat 2000000000 "x" }}`}}, inWorker,
		},
		"a chart under kustomize": {
			oversize{"helmprint", map[string]string{
				"a.yaml":             strings.Replace(application("a", "."), "cnoe://m", "cnoe://.", 1),
				"kustomization.yaml": "{helmGlobals: {chartHome: .}, helmCharts: [{name: m}]}",
			}},
			`p/a.yaml:2: Application a: rendering p takes more than 160 MiB`,
		},
		"the package's kustomization": {
			oversize{"kalias", map[string]string{"kustomization.yaml": "resources: [a.yaml, m]"}},
			`p/kustomization.yaml: does not build: rendering it takes more than`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			command := c.command(t, "validate")
			command.Env = append(command.Env, smallLimits)
			refuses(t, command, c.want)
		})
	}
}

func TestObjectsAreSummedOverApplications(t *testing.T) {
	command := many("%d.yaml", func(name string) string { return application(name, "many") }).command(t, "validate")
	command.Env = append(command.Env, smallLimits)
	out, _ := command.CombinedOutput()
	if !strings.Contains(string(out), "its objects and those before them take more than 64 MiB") {
		t.Errorf("got %.2000s", out)
	}
}

func TestEveryCommandRefusesOversizeInput(t *testing.T) {
	for _, args := range [][]string{{"create"}, {"render", "--manifests"}, {"validate", "--fetch"}} {
		command := oversize{base: "helmprint"}.command(t, args...)
		command.Env = append(command.Env, smallLimits)
		refuses(t, command, `p/a.yaml:6: Application a: rendering p/m `)
	}
}

func TestOversizeInputUnderTheSystemsOwnLimit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces ulimit -v")
	}
	files := map[string]string{"m/templates/t.yaml": `{{ repeat 8000000000 "x" }}`}
	command := oversize{"helmtpl", files}.command(t, "validate")
	command.Args = append([]string{"sh", "-c", `ulimit -v 4000000 && exec "$@"`, "sh", command.Path}, command.Args[1:]...)
	command.Path = "/bin/sh"
	refuses(t, command, `p/a.yaml:6: Application a: rendering p/m takes more than the memory that the system allows`)
}

func TestInterruptEndsARender(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a test cannot send Ctrl-C there")
	}
	command := oversize{base: "setloop"}.command(t, "validate")
	// With these limits the template would run for hours, so only the signal can end it.
	command.Env = append(command.Env, "IDPBUILDER_RENDER_LIMITS=1000")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	deadline := time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() })
	defer deadline.Stop()
	for give := time.Now().Add(time.Minute); len(workers(command)) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(give) {
			t.Fatal("no worker has started")
		}
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); command.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit code 130", err)
	}
	noWorkerIsLeft(t, command)
}
