// Generate writes the manifests that the binary embeds, from the inputs under hack/.
// Run it at the top of the repository. With -check it writes nothing, and fails if they are stale.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const outputDir = "pkg/internal/plan/core/manifests"

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if the manifests are stale")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(check bool) error {
	files, err := generate("hack")
	if err != nil {
		return err
	}
	names, err := stale(outputDir, files)
	if err != nil {
		return err
	}
	if check && len(names) > 0 {
		return fmt.Errorf("stale in %s: %s: run make embedded-resources", outputDir, strings.Join(names, ", "))
	}
	for _, name := range names {
		if err := update(filepath.Join(outputDir, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

// stale names the files in dir that differ, are missing or are no longer generated.
func stale(dir string, files map[string][]byte) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	differing := maps.Clone(files)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if want, ok := files[entry.Name()]; ok && bytes.Equal(content, want) {
			delete(differing, entry.Name())
		} else {
			differing[entry.Name()] = want
		}
	}
	return slices.Sorted(maps.Keys(differing)), nil
}

// update writes a file, or removes it when there is no content.
func update(path string, content []byte) error {
	if content == nil {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
