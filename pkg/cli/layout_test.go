package cli_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestImportsGoOneWay holds each folder to the stages that it may import. CONTRIBUTING.md has the picture.
func TestImportsGoOneWay(t *testing.T) {
	// Any stage may import its own packages, model, and plan/core, which has the names of the core's parts.
	allowed := map[string]string{
		"model":       "",
		"progress":    "",
		"client":      "",
		"source":      "plan/subst",
		"plan":        "source/load client/kube",
		"render":      "source plan client/kube",
		"state":       "source/load plan client",
		"target":      "source/fetch plan state client progress",
		"environment": "target client wait/observe",
		"wait":        "plan state/record client progress",
		"apply":       "plan state/record target/existing environment wait client progress",
		"suite":       "plan wait client progress",
		"build":       "source/load plan",
		"workflow":    "source plan render state target build environment apply wait suite client progress",
		// Commands parse flags and print. What they need of a stage is a flag's parser, or a job too small for a workflow.
		"cli": "workflow progress render source/fetch source/scaffold target/doctor target/kind/cluster",
	}
	// The verdict and the plan are pure, so they cannot even name what would reach outside.
	impure := []string{"os", "os/exec", "net/http", "context"}
	pure := []string{"wait/assess", "plan"}

	const prefix = "github.com/idpbuilder/idpbuilder/pkg/internal/"
	within := func(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := strings.TrimPrefix(path.Dir(name), "internal/")
		stage, _, _ := strings.Cut(pkg, "/")
		others, known := allowed[stage]
		if !known {
			t.Errorf("%s is in no stage that this test knows", name)
		}
		folders := append(strings.Fields(others), stage, "model")
		if stage != "model" && stage != "client" {
			folders = append(folders, "plan/core")
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), prefix)
			may := slices.ContainsFunc(folders, func(folder string) bool { return within(imported, folder) })
			if ours && !may || slices.Contains(pure, pkg) && slices.Contains(impure, imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
