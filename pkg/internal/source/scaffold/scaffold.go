// Package scaffold writes a new package.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/examples"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

const example = "hello"

// Write makes a small working package, named after its directory, and returns the name.
// The directory must be new, or hold only hidden files.
func Write(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(filepath.Base(absolute)), -1)
	name := strings.Join(words, "-")
	// YAML would take the last of these for something other than text.
	reserved := append(core.Components(), "true", "false", "null", "yes", "no", "on", "off", "y", "n")
	if len(validation.IsDNS1035Label(name)) > 0 || slices.Contains(reserved, name) {
		return "", problem.New("%s: %q cannot name a package: "+
			"choose a directory whose name starts with a letter, and is not a core component's", dir, name)
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", problem.New("%v", err)
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") }) {
		return "", problem.New("%s is not empty: choose a new directory", dir)
	}
	err = fs.WalkDir(examples.FS(), example, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(dir, strings.TrimPrefix(path, example))
		if err != nil || entry.IsDir() {
			return cmp.Or(err, os.MkdirAll(target, 0o777))
		}
		text, err := fs.ReadFile(examples.FS(), path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, []byte(strings.ReplaceAll(string(text), example, name)), 0o666)
	})
	if err != nil {
		return "", fmt.Errorf("writing the package: %w", err)
	}
	return name, nil
}
