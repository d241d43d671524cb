package spec

import (
	"reflect"

	"github.com/invopop/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Tests names the files that hold a package's test Jobs. Each is written as a path from the package's directory,
// or as {file, when}, which counts only if when is true.
type Tests []Name

// TestFiles returns the paths in the tests of a Package document, before any value is known.
func TestFiles(doc yamldoc.Document) (paths []*yaml.Node) {
	for _, item := range yamldoc.Items(yamldoc.Get(doc.Node, "spec", "tests")) {
		if item.Kind == yaml.MappingNode {
			item = yamldoc.Get(item, "file")
		}
		if item != nil && item.Kind == yaml.ScalarNode {
			paths = append(paths, item)
		}
	}
	return paths
}

func (d *decoder) tests(node *yaml.Node, name string) (tests Tests) {
	d.expect(node.Kind == yaml.SequenceNode, node, name, "a list")
	for _, item := range yamldoc.Items(node) {
		entry := struct {
			File Name `json:"file"`
			When bool `json:"when"`
		}{When: item.Kind != yaml.MappingNode}
		into := reflect.ValueOf(&entry.File)
		if item.Kind == yaml.MappingNode {
			into = reflect.ValueOf(&entry)
		}
		if d.decode(item, into.Elem(), "an item of "+name); entry.When {
			tests = append(tests, entry.File)
		}
	}
	return tests
}

func testsSchema() *jsonschema.Schema {
	return conditionalSchema("file", "Whether the file's tests are run")
}
