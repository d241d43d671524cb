package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"
)

func TestMistakesOnOtherSystemsAreFound(t *testing.T) {
	const kill = "import \"syscall\"\nfunc Stop() { _ = syscall.Kill(1, 0) }"
	for name, test := range map[string]struct{ file, code, want string }{
		"none":            {"m/a_darwin.go", kill, `^<nil>$`},
		"in a test":       {"m/a_test.go", kill, `a_test.go:3.*undefined: syscall.Kill \(windows/amd64\)$`},
		"in a dependency": {"dependency/a.go", kill, `a.go:3.*undefined: syscall.Kill \(windows/amd64\)$`},
		"an analyzer's": {
			"m/a_windows.go", "import \"fmt\"\nfunc Say() { fmt.Printf(\"%d\", \"text\") }",
			`a_windows.go:3.*format %d has arg .* \(windows/amd64\)$`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			err := os.CopyFS(dir, fstest.MapFS{
				"m/go.mod":          {Data: []byte("module m\ngo 1.26\nrequire d v0.0.0\nreplace d => ../dependency\n")},
				"m/p.go":            {Data: []byte("package p\nimport _ \"d\"\n")},
				"dependency/go.mod": {Data: []byte("module d\ngo 1.26\n")},
				"dependency/p.go":   {Data: []byte("package p\nimport \"errors\"\nfunc F() error { return errors.New(\"\") }")},
				test.file:           {Data: []byte("package p\n" + test.code)},
			})
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprint(run(filepath.Join(dir, "m"), []string{"windows/amd64", "darwin/arm64"}))
			if !regexp.MustCompile(test.want).MatchString(got) {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
