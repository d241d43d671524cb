package testbed

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/pins"
)

// standIn is a line of `testbed images`.
type standIn struct{ kind, ref, version string }

// differs tells whether the stand-in holds another version than its tag says.
func (s standIn) differs() bool {
	tag, _, _ := strings.Cut(s.ref[strings.LastIndex(s.ref, ":")+1:], "-")
	return strings.TrimPrefix(tag, "v") != strings.TrimPrefix(s.version, "v")
}

func standIns(t *testing.T) []standIn {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("the testbed is a bash script")
	}
	// go test reuses a result until a file that this process read has changed.
	eachFile(t, "hack/testbed", func(string, []byte) {})

	command := exec.CommandContext(t.Context(), "bash", "testbed", "images")
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("testbed images: %v", err)
	}
	var list []standIn
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		if len(fields) != 4 {
			t.Fatalf("testbed images printed %q, want four fields", line)
		}
		list = append(list, standIn{fields[0], fields[1], fields[2]})
	}
	return list
}

// eachFile visits the files at or under a path from the repository's root.
func eachFile(t *testing.T, root string, visit func(name string, content []byte)) {
	t.Helper()
	repository := os.DirFS("../..")
	err := fs.WalkDir(repository, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(repository, name)
		if err == nil {
			visit(name, content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEverythingShippedHasAStandIn(t *testing.T) {
	have := map[pins.Pin]bool{}
	for _, s := range standIns(t) {
		have[pins.Pin{Kind: pins.Kind(s.kind), Ref: s.ref}] = true
	}
	unused := map[pins.Pin]bool{}
	for _, program := range []Program{Flagd(), Metacontroller()} {
		pin := pins.Pin{Kind: pins.Image, Ref: program.Image}
		have[pin], unused[pin] = true, true
	}
	// examples/gitops has it to show what a run skips, so no cluster fetches it.
	skipped := pins.Pin{Kind: pins.Chart, Ref: "https://kubernetes.github.io/ingress-nginx/ingress-nginx:4.11.3"}
	have[skipped] = true
	for _, dir := range []string{pins.CoreDir, "ref-implementation", "custom-packages", "examples"} {
		found, err := pins.InDir(filepath.Join("../..", dir))
		if err != nil || len(found) == 0 {
			t.Errorf("found no image or chart under %s: has its format changed? %v", dir, err)
		}
		for _, pin := range found {
			delete(unused, pin)
			if !have[pin] {
				t.Errorf("%s names the %s, which has no stand-in: add one in hack/testbed/recipes", dir, pin)
			}
		}
	}
	for pin := range unused {
		t.Errorf("programs.go wraps a program as the %s, which nothing ships", pin)
	}
}

func TestDocsListEveryStandInThatDiffers(t *testing.T) {
	var lines []string
	eachFile(t, "docs/testing.md", func(_ string, content []byte) { lines = strings.Split(string(content), "\n") })
	for _, s := range standIns(t) {
		row := "| `" + s.ref + "` | " + s.version + " |"
		if s.differs() && !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, row) }) {
			t.Errorf("docs/testing.md has no row that starts with: %s", row)
		}
	}
}
