package yamldoc

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const (
	maxDepth = 200
	// maxFileGrowth bounds, in bytes, what a file's aliases may add to it, and maxGrowth the sum for a Decoder.
	maxFileGrowth = 32 << 20
	maxGrowth     = 64 << 20
	nodeCost      = 160
)

// Size estimates the memory that documents take, in bytes.
func Size(docs ...Document) (size int) {
	for _, doc := range docs {
		Walk(doc.Node, func(node *yaml.Node) { size += nodeCost + len(node.Value) })
	}
	return size
}

// expander replaces aliases and merge keys by copies, so that an edit to one place reaches no other.
type expander struct {
	decoder  *Decoder
	file     string
	problems *problem.List
	growth   int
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
	if e.refused = e.refused || !e.withinLimits(node, depth, alias); e.refused {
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

// withinLimits counts a node that is about to be copied, and reports the limit that it passes.
func (e *expander) withinLimits(node *yaml.Node, depth int, alias *yaml.Node) bool {
	if alias != nil {
		e.growth += nodeCost + len(node.Value)
		e.decoder.growth += nodeCost + len(node.Value)
	}
	switch {
	case depth > maxDepth:
		e.problems.Limitf(e.at(node), "nested more than %d levels deep, which is the limit", maxDepth)
	case e.growth > maxFileGrowth:
		e.problems.Limitf(e.at(alias), "aliases expand to more than %d MiB, which is the limit", maxFileGrowth>>20)
	case alias != nil && e.decoder.Full():
		e.decoder.full = cmp.Or(e.decoder.full, e.at(alias))
		e.problems.Limitf(e.decoder.full,
			"the aliases of this file and those before it expand to more than %d MiB, which is the limit", maxGrowth>>20)
	default:
		return true
	}
	return false
}

func (e *expander) at(node *yaml.Node) problem.Place {
	return problem.Place{File: e.file, Line: node.Line}
}

func (e *expander) refuse(node *yaml.Node, message string) {
	e.refused = true
	e.problems.Errorf(e.at(node), "%s", message)
}

// pairs checks a mapping's keys and adds those that its merge keys bring.
func (e *expander) pairs(content []*yaml.Node) []*yaml.Node {
	var pairs, merged []*yaml.Node
	positions := make(map[string]int, len(content)/2) // in pairs
	for i := 0; i < len(content); i += 2 {
		key, value := content[i], content[i+1]
		first, repeated := positions[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			e.refuse(key, "not valid YAML: a key is a list or a mapping (put a value that starts with {{ in quotes)")
			return nil
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated && e.decoder.LastKeyWins:
			pairs[first], pairs[first+1] = key, value
		case repeated:
			e.problems.Errorf(e.at(key), duplicateKey, key.Value, pairs[first].Line)
		default:
			positions[key.Value] = len(pairs)
			pairs = append(pairs, key, value)
		}
	}
	for _, mapping := range merged {
		if mapping.Kind != yaml.MappingNode {
			e.refuse(mapping, "not valid YAML: << takes a mapping or a list of mappings")
			return nil
		}
		for key, value := range Pairs(mapping) {
			if _, set := positions[key.Value]; !set {
				positions[key.Value] = len(pairs)
				pairs = append(pairs, key, value)
			}
		}
	}
	return pairs
}
