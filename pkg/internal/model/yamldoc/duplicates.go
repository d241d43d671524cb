package yamldoc

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const duplicateKey = "duplicate key %q (the first is on line %d): keep one"

// DuplicateKeys reports the keys that a file's Kubernetes objects repeat, and no other fault:
// the file may be a template, or not a manifest at all.
func DuplicateKeys(name string, data []byte) (problems problem.List) {
	if len(data) > MaxFileSize {
		return nil
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(Text(data))); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return problems
		}
		if len(root.Content) == 0 || String(root.Content[0], "apiVersion") == "" || String(root.Content[0], "kind") == "" {
			continue
		}
		Walk(&root, func(node *yaml.Node) {
			if node.Kind != yaml.MappingNode {
				return
			}
			lines := make(map[string]int, len(node.Content)/2)
			for key := range Pairs(node) {
				if first, repeated := lines[key.Value]; repeated {
					problems.Errorf(problem.Place{File: name, Line: key.Line}, duplicateKey, key.Value, first)
				} else if key.Kind == yaml.ScalarNode && key.Tag != "!!merge" {
					lines[key.Value] = key.Line
				}
			}
		})
	}
}
