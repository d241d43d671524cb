package cli_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestShippedPackagesAreStrictlyValid(t *testing.T) {
	for _, parent := range []string{"ref-implementation", "custom-packages", "examples"} {
		documents, _ := filepath.Glob(filepath.Join("../..", parent, "*", "package.yaml"))
		if len(documents) == 0 {
			t.Errorf("%s has no package", parent)
		}
		for _, document := range documents {
			dir := filepath.Dir(document)
			sources := []string{dir}
			if parent != "examples" {
				sources = append(sources, "builtin:"+filepath.Base(dir))
			}
			for _, source := range sources {
				validate := exec.CommandContext(t.Context(), "idpbuilder", "validate", "--strict", "--offline", "-p", source)
				if out, err := validate.CombinedOutput(); err != nil {
					t.Errorf("%s: %v\n%s", source, err, out)
				}
			}
		}
	}
}
