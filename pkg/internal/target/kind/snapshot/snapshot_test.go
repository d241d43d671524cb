package snapshot

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fill(state string) func(*Writer) (Manifest, error) {
	return func(w *Writer) (Manifest, error) {
		m := Manifest{Platform: settings.Default(), Node: settings.DefaultNode(), Nodes: []Node{{Name: "n", State: "n.tar"}}}
		add := func(out io.Writer) error { _, err := io.WriteString(out, state); return err }
		return m, errors.Join(w.Add(RecordFile, add), w.Add("n.tar", add))
	}
}

// stateOf returns the first node's state, as a restore would read it.
func stateOf(t *testing.T, path string) (string, error) {
	s, err := Open(path)
	if err != nil {
		return "", err
	}
	defer s.Close()
	if err := s.Verify(t.Context()); err != nil {
		return "", err
	}
	state, err := s.ReadFile(s.Nodes[0].State, 1<<20)
	return string(state), err
}

func TestAFailedSaveLeavesTheEarlierSnapshot(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.snapshot")
	must(t, Write(path, fill("first")))
	err := Write(path, func(w *Writer) (Manifest, error) {
		m, _ := fill("second")(w)
		return m, context.Canceled
	})
	if state, _ := stateOf(t, path); !errors.Is(err, context.Canceled) || state != "first" {
		t.Errorf("the error is %v, and the state %q", err, state)
	}
	files, err := os.ReadDir(dir)
	must(t, err)
	info, err := files[0].Info()
	if must(t, err); len(files) != 1 || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("there are %v, with the mode %v", files, info.Mode())
	}
}

func TestOnlyAbandonedFilesAreRemoved(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-2*time.Hour)
	kept := map[string]bool{unfinishedPrefix + "killed": false, unfinishedPrefix + "at-work": true, "notes": true}
	for name := range kept {
		if must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600)); !strings.HasSuffix(name, "at-work") {
			must(t, os.Chtimes(filepath.Join(dir, name), old, old))
		}
	}
	must(t, Write(filepath.Join(dir, "a"), fill("")))
	for name, want := range kept {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A byte that no reader looks at, such as one of a file's date, may change unnoticed.
func TestNoCutOrChangedByteGivesAnotherState(t *testing.T) {
	path, state := filepath.Join(t.TempDir(), "a"), strings.Repeat("etcd's data, and a volume's. ", 20)
	must(t, Write(path, fill(state)))
	whole, err := os.ReadFile(path)
	must(t, err)
	for i := range whole {
		changed := slices.Clone(whole)
		changed[i] ^= 1 << (i % 8)
		for _, content := range [][]byte{whole[:i], changed} {
			must(t, os.WriteFile(path, content, 0o600))
			got, err := stateOf(t, path)
			if _, refused := errors.AsType[problem.List](err); !refused && (got != state || len(content) < len(whole)) {
				t.Fatalf("at byte %d of %d: %q, %v", i, len(content), got, err)
			}
		}
	}
}

func TestWhatIsNotOursIsRefused(t *testing.T) {
	for want, manifest := range map[string]string{
		`has format 2, from idpbuilder "v9"`: `{"format": 2, "binary": "v9", "nodes": 7}`,
		"is not a snapshot":                  `{"format": 1` + strings.Repeat(" ", maxManifest) + "}",
		"is damaged":                         `{"format": 1, "platform": {"name": "--privileged"}}`,
	} {
		var content bytes.Buffer
		archive, path := zip.NewWriter(&content), filepath.Join(t.TempDir(), "a")
		must(t, archive.AddFS(fstest.MapFS{manifestFile: {Data: []byte(manifest)}}))
		must(t, errors.Join(archive.Close(), os.WriteFile(path, content.Bytes(), 0o600)))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The file was written by the first release with snapshots, and is never written again.
func TestFormat1StillOpens(t *testing.T) {
	s, err := Open("testdata/format-1.snapshot")
	must(t, err)
	defer s.Close()
	must(t, s.Verify(t.Context()))
	text, err := s.ReadFile(RecordFile, 1<<20)
	must(t, err)
	state, err := record.Decode(text)
	must(t, err)
	got := fmt.Sprintln(s.Cluster(), s.Platform.Port, s.Node.Workers, s.Architecture, s.Expires.Year(), s.Images, s.Nodes,
		state.Packages[0].Name, string(state.Sources[0].Files[0].Data), state.Credentials.Network.Mirrors["quay.io"].Server)
	const want = "seeded 9443 0 amd64 2027 [docker.io/library/busybox:1.37.0] [{seeded-control-plane " +
		"nodes/seeded-control-plane.tar [{docker.io/library/web:dev sha256:01 images/0.tar}]}] shop # shop https://m.test\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}
