package build

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

func TestWhichEditsChangeTheDigest(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		t.Helper()
		if err := (filetree.Tree{name: {Data: []byte(text)}}).Write(dir); err != nil {
			t.Fatal(err)
		}
	}
	write("my app/Dockerfile", "FROM scratch")
	write("my app/.dockerignore", "\ufeff# notes\r\ndocs\r\n!docs/kept.md\r\n")
	write("my app/.gitignore", "dist/\n")
	write("go.mod", "")
	digest := func(image spec.Image) string {
		t.Helper()
		image.Name, image.Context = "web", "my app"
		sources, problems := Locate(plan.Image{Image: image, Dir: dir})
		digest, err := sources.Digest(t.Context())
		if len(problems) > 0 || err != nil {
			t.Fatal(problems, err)
		}
		return digest
	}
	command := spec.Image{Command: []string{"make"}, Sources: []string{".", "../go.mod"}}
	for _, name := range []string{"my app/docs/a.md", "my app/dist/app.jar", "my app/.git/index"} {
		write(name, "first")
	}
	// Each says whether the edit counts for a Dockerfile, and for the command.
	for name, want := range map[string][2]bool{
		"my app/main.go":      {true, true},
		"my app/docs/a.md":    {false, true},
		"my app/docs/kept.md": {true, true},
		"my app/dist/app.jar": {true, false},
		"my app/.git/index":   {false, false},
		"go.mod":              {false, true},
	} {
		before := [2]string{digest(spec.Image{}), digest(command)}
		write(name, "edited")
		if got := [2]bool{digest(spec.Image{}) != before[0], digest(command) != before[1]}; got != want {
			t.Errorf("%s counts: %v, want %v", name, got, want)
		}
	}
}

func TestTranscriptKeepsThePlainEnd(t *testing.T) {
	output := &transcript{each: func(string) {}}
	for _, text := range []string{strings.Repeat("early\n", 100), "\x1b[91mred\x1b[0m\r\n\n", "cut ", "short"} {
		_, _ = output.Write([]byte(text))
	}
	if lines := output.lines(); len(lines) != keptLines || strings.Join(lines[keptLines-2:], "|") != "red|cut short" {
		t.Errorf("it has %q", lines)
	}
}
