package yamldoc

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Pairs iterates over a mapping's keys and values. Anything else has none.
func Pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// Items returns a list's items. Anything else has none.
func Items(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// Get follows keys through nested mappings, and returns nil where one is missing.
func Get(node *yaml.Node, keys ...string) *yaml.Node {
	for _, name := range keys {
		mapping := node
		node = nil
		for key, value := range Pairs(mapping) {
			if key.Value == name {
				node = value
				break
			}
		}
	}
	return node
}

// String returns the scalar at the keys, or "".
func String(node *yaml.Node, keys ...string) string {
	if node = Get(node, keys...); node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

// Scalar returns a node that stays a string however it is later read.
func Scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
}

// keyOf returns a mapping's key, bare only when every YAML reader takes it for the same text.
func keyOf(name string) *yaml.Node {
	key := Scalar(name)
	isBoolean := slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, name)
	if name != "" && name[0] >= 'a' && name[0] <= 'z' && !isBoolean {
		key.Style = 0 // the encoder quotes what its own version of YAML needs
	}
	return key
}

// NodeOf is the inverse of Value.
func NodeOf(value any) *yaml.Node {
	switch value := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, keyOf(key), NodeOf(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
		for _, item := range value {
			node.Content = append(node.Content, NodeOf(item))
		}
		return node
	case string:
		return Scalar(value)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: Format(value)}
	node.Tag = node.ShortTag()
	return node
}

// Format returns a value as text, a number with no exponent.
func Format(value any) string {
	if number, ok := value.(float64); ok && math.Abs(number) < 1e21 {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// Set puts value at the keys, and makes a mapping of whatever else is on the way.
func Set(node, value *yaml.Node, keys ...string) {
	for _, name := range keys {
		if node.Kind != yaml.MappingNode {
			*node = yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: node.Line}
		}
		next := Get(node, name)
		if next == nil {
			key := keyOf(name)
			key.Line = node.Line
			next = &yaml.Node{Line: node.Line}
			node.Content = append(node.Content, key, next)
		}
		node = next
	}
	line := node.Line
	*node = *value
	node.Line = line
}

// Copy returns a deep copy.
func Copy(node *yaml.Node) *yaml.Node {
	out := *node
	out.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		out.Content[i] = Copy(child)
	}
	return &out
}

// Walk visits node and everything below it, keys included, children first.
func Walk(node *yaml.Node, visit func(*yaml.Node)) {
	if node == nil {
		return
	}
	for _, child := range node.Content {
		Walk(child, visit)
	}
	visit(node)
}

// Delete removes keys from a mapping.
func Delete(node *yaml.Node, keys ...string) {
	if node == nil || node.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	for key, value := range Pairs(node) {
		if !slices.Contains(keys, key.Value) {
			kept = append(kept, key, value)
		}
	}
	node.Content = kept
}
