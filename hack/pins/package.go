package pins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// AllArchitectures returns those on which a platform must work.
func AllArchitectures() []string { return []string{"amd64", "arm64"} }

// Architectures returns those that the package in a directory declares, or all where it declares none.
func Architectures(dir string) ([]string, error) {
	file := filepath.Join(dir, "package.yaml")
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var pkg struct {
		Spec struct {
			Architectures yaml.Node
			Values        map[string]yaml.Node
		}
	}
	if err := yaml.Unmarshal(content, &pkg); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	declared := pkg.Spec.Architectures
	// A package whose image is a value keeps that image's architectures in a value too.
	if value, ok := strings.CutPrefix(declared.Value, "${values."); ok {
		declared = pkg.Spec.Values[strings.TrimSuffix(value, "}")]
	}
	var architectures []string
	if err := declared.Decode(&architectures); err != nil {
		return nil, fmt.Errorf("%s: architectures: %w", file, err)
	}
	if len(architectures) == 0 {
		return AllArchitectures(), nil
	}
	return architectures, nil
}
