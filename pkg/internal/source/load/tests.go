package load

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// readTests reads the files of tests, whatever their conditions: a later run may give other values.
func (r *reader) readTests() {
	for _, doc := range r.found.Packages {
		for _, name := range spec.TestFiles(doc) {
			if r.src.TestFiles == nil {
				r.src.TestFiles = map[string][]byte{}
			}
			data, err := r.readTest(name.Value)
			if err != nil {
				r.problems.Errorf(doc.At(name), "the test %q: %v", name.Value, err)
			}
			r.src.TestFiles[name.Value] = data
		}
	}
}

// readTest gives nil with an error, and never without.
func (r *reader) readTest(name string) ([]byte, error) {
	if !filepath.IsLocal(name) || !yamldoc.IsYAML(name) {
		return nil, errors.New("name a YAML file inside the package, such as tests/smoke.yaml")
	}
	data, err := r.folder.file(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("no such file")
	} else if err != nil {
		return nil, err
	}
	return append([]byte{}, data...), nil
}
