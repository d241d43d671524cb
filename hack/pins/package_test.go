package pins

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArchitectures(t *testing.T) {
	for content, want := range map[string]string{
		"":                               "amd64 arm64",
		"spec: {architectures: []}":      "amd64 arm64",
		"spec: {architectures: [arm64]}": "arm64",
		"spec: {architectures: '${values.on}', values: {on: [amd64]}}": "amd64",
	} {
		dir := t.TempDir()
		if content != "" {
			if err := os.WriteFile(filepath.Join(dir, "package.yaml"), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Architectures(dir); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, %v; want %s", content, got, err, want)
		}
	}
}
