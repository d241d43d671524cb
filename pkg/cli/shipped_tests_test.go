package cli_test

import (
	"path/filepath"
	"testing"
)

func TestShippedPackagesHaveHardenedTests(t *testing.T) {
	reference, _ := filepath.Glob("../../ref-implementation/*/package.yaml")
	custom, _ := filepath.Glob("../../custom-packages/*/package.yaml")
	for _, document := range append(reference, custom...) {
		dir := filepath.Dir(document)
		files, _ := filepath.Glob(filepath.Join(dir, "tests", "*.yaml"))
		hooks, _ := filepath.Glob(filepath.Join(dir, "chart", "templates", "test.yaml"))
		if len(files)+len(hooks) == 0 {
			t.Errorf("%s has no test", dir)
		}
		for _, file := range files {
			for _, object := range objectsOf(t, file) {
				for _, fault := range weaknesses(t, object) {
					t.Errorf("%s: %s %s: %s", file, object.GetKind(), object.GetName(), fault)
				}
			}
		}
	}
}
