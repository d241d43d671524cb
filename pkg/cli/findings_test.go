package cli_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// findings DIR ARGS... validates the package in DIR, and wants just the findings that its lines are marked with.
// A line that ends in `# want RULE RULE!` has a warning and an error. The JSON is left in stdout.
func findings(ts *testscript.TestScript, _ bool, args []string) {
	var want, got []string
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(".")), args[0], func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		for i, line := range strings.Split(ts.ReadFile(name), "\n") {
			_, rules, _ := strings.Cut(line, "# want ")
			for rule := range strings.FieldsSeq(rules) {
				want = append(want, fmt.Sprintf("%s:%d %s", name, i+1, rule))
			}
		}
		return nil
	}))
	failure := ts.Exec("idpbuilder", append([]string{"validate", "--core-only", "-o", "json", "-p"}, args...)...)
	var verdict struct{ Problems problem.List }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &verdict))
	for _, p := range verdict.Problems {
		mark := map[problem.Severity]string{problem.Error: "!"}[p.Severity]
		got = append(got, fmt.Sprintf("%s:%d %s%s", filepath.ToSlash(p.File), p.Line, p.Rule, mark))
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		ts.Fatalf("the findings differ (-want +got):\n%s", diff)
	}
	if (failure != nil) != (verdict.Problems.Err() != nil) {
		ts.Fatalf("the exit status does not go with the findings: %v", failure)
	}
}
