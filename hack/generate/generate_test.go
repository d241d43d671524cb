package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestEmbeddedManifestsAreCurrent(t *testing.T) {
	files, err := generate("..")
	if err != nil {
		t.Fatal(err)
	}
	names, err := stale(filepath.Join("..", "..", outputDir), files)
	if err != nil || len(names) > 0 {
		t.Errorf("stale: %v, %v: run make embedded-resources", names, err)
	}
}

func TestStaleFindsChangedMissingAndLeftOverFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"same", "changed", "left-over"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("a"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files := map[string][]byte{"same": []byte("a"), "changed": []byte("b"), "missing": []byte("c")}
	names, err := stale(dir, files)
	if want := []string{"changed", "left-over", "missing"}; err != nil || !slices.Equal(names, want) {
		t.Fatalf("got %v, %v; want %v", names, err, want)
	}
	for _, name := range names {
		if err := update(filepath.Join(dir, name), files[name]); err != nil {
			t.Fatal(err)
		}
	}
	if names, err := stale(dir, files); err != nil || len(names) > 0 {
		t.Errorf("after updating: %v, %v", names, err)
	}
}
