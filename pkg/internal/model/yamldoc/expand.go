package yamldoc

import (
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const (
	maxDepth = 200
	// maxAliasGrowth bounds, in bytes, what a file's aliases may add to it. A node counts as nodeCost.
	maxAliasGrowth = 32 << 20
	nodeCost       = 160
)

// expander replaces aliases and merge keys by copies, so that an edit to one place reaches no other.
type expander struct {
	file     string
	problems *problem.List
	budget   int
	refused  bool
}

// expand returns node's expansion. alias is the outermost alias being followed, if any.
func (e *expander) expand(node *yaml.Node, depth int, alias *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		if alias == nil {
			alias = node
		}
		node = node.Alias
	}
	if alias != nil {
		e.budget -= nodeCost + len(node.Value)
	}
	switch {
	case e.refused:
		return node
	case e.budget < 0:
		e.refuse(alias, "aliases expand to more than %d MiB, which is the limit", maxAliasGrowth>>20)
		return node
	case depth > maxDepth:
		e.refuse(node, "nested more than %d levels deep, which is the limit", maxDepth)
		return node
	}
	out := *node
	out.Anchor, out.Content = "", make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		out.Content[i] = e.expand(child, depth+1, alias)
	}
	if out.Kind == yaml.MappingNode && !e.refused {
		out.Content = e.pairs(out.Content)
	}
	return &out
}

func (e *expander) refuse(at *yaml.Node, format string, args ...any) {
	e.refused = true
	e.problems.Errorf(problem.Place{File: e.file, Line: at.Line}, format, args...)
}

// pairs checks a mapping's keys and adds those that its merge keys bring.
func (e *expander) pairs(content []*yaml.Node) []*yaml.Node {
	var pairs, merged []*yaml.Node
	lines := make(map[string]int, len(content)/2)
	for i := 0; i < len(content); i += 2 {
		key, value := content[i], content[i+1]
		first, repeated := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			e.refuse(key, "not valid YAML: a key is a list or a mapping (put a value that starts with {{ in quotes)")
			return nil
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated:
			e.problems.Errorf(problem.Place{File: e.file, Line: key.Line}, duplicateKey, key.Value, first)
		default:
			lines[key.Value] = key.Line
			pairs = append(pairs, key, value)
		}
	}
	for _, mapping := range merged {
		if mapping.Kind != yaml.MappingNode {
			e.refuse(mapping, "not valid YAML: << takes a mapping or a list of mappings")
			return nil
		}
		for key, value := range Pairs(mapping) {
			if _, set := lines[key.Value]; !set {
				lines[key.Value] = key.Line
				pairs = append(pairs, key, value)
			}
		}
	}
	return pairs
}
