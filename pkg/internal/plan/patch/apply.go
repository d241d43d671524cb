// Package patch applies kustomize patches and list additions to documents, and finds where two
// authors disagree.
package patch

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Apply returns node with a strategic merge patch (a mapping) or a JSON patch (a list) applied.
// Neither argument is changed. The result is an empty mapping when the patch deletes the document.
func Apply(node, patch *yaml.Node) (*yaml.Node, error) {
	if patch.Kind == yaml.SequenceNode {
		return applyOperations(node, patch)
	}
	// The document's type gives the lists their merge keys, and a merge never renames.
	patch = yamldoc.Copy(patch)
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		if value := yamldoc.Get(node, keys...); value != nil {
			yamldoc.Set(patch, value, keys...)
		}
	}
	// The patch's lines are those of another file.
	yamldoc.Walk(patch, func(n *yaml.Node) { n.Line = 0 })
	base := rememberStyles(keepNulls(yamldoc.Copy(node)))
	merged, err := merge2.Merge(kyaml.NewRNode(rememberStyles(patch)), kyaml.NewRNode(base),
		kyaml.MergeOptions{ListIncreaseDirection: kyaml.MergeOptionsListPrepend})
	if err != nil {
		return nil, err
	}
	if merged.IsNil() {
		return yamldoc.NodeOf(map[string]any{}), nil
	}
	return restoreStyles(merged.YNode()), nil
}

// rememberStyles notes each scalar's quoting in its column, which nothing else reads. A merge gives
// a new value the quoting of the old, and quotes what it thinks ambiguous, and either can change a type.
func rememberStyles(node *yaml.Node) *yaml.Node {
	yamldoc.Walk(node, func(n *yaml.Node) { n.Column = -1 - int(n.Style) })
	return node
}

func restoreStyles(node *yaml.Node) *yaml.Node {
	yamldoc.Walk(node, func(n *yaml.Node) {
		if n.Kind == yaml.ScalarNode && n.Column < 0 {
			n.Style = yaml.Style(-1 - n.Column)
		}
		n.Column = 0
	})
	return node
}

// keepNulls spells out each empty value, which a merge would otherwise drop with its key.
func keepNulls(node *yaml.Node) *yaml.Node {
	yamldoc.Walk(node, func(n *yaml.Node) {
		if n.Tag == "!!null" {
			n.Value = "null"
		}
	})
	return node
}

func applyOperations(node, operations *yaml.Node) (*yaml.Node, error) {
	text, err := json.Marshal(yamldoc.Value(operations))
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, fmt.Errorf("not a list of JSON patch operations: %w", err)
	}
	if text, err = json.Marshal(yamldoc.Value(node)); err != nil {
		return nil, err
	}
	// One at a time, because each copy can double the document.
	for _, operation := range patch {
		if text, err = (jsonpatch.Patch{operation}).Apply(text); err != nil {
			return nil, err
		}
		if len(text) > yamldoc.MaxFileSize {
			return nil, fmt.Errorf("the document grows past %d MiB, which is the limit", yamldoc.MaxFileSize>>20)
		}
	}
	var value map[string]any
	if kjson.Unmarshal(text, &value) != nil || value == nil {
		return nil, errors.New("the result is not an object")
	}
	return rebuild(value, node), nil
}

// rebuild returns value as a node. What it shares with old keeps its order, lines and comments.
func rebuild(value any, old *yaml.Node) *yaml.Node {
	mapping, isMapping := value.(map[string]any)
	list, isList := value.([]any)
	node := *old
	node.Content = nil
	switch {
	case isMapping && old.Kind == yaml.MappingNode:
		for key, child := range yamldoc.Pairs(old) {
			if item, kept := mapping[key.Value]; kept {
				node.Content = append(node.Content, yamldoc.Copy(key), rebuild(item, child))
				delete(mapping, key.Value)
			}
		}
		node.Content = append(node.Content, yamldoc.NodeOf(mapping).Content...)
	case isList && old.Kind == yaml.SequenceNode:
		for i, item := range list {
			if i < len(old.Content) {
				node.Content = append(node.Content, rebuild(item, old.Content[i]))
			} else {
				node.Content = append(node.Content, yamldoc.NodeOf(item))
			}
		}
	case isMapping || isList || old.Kind != yaml.ScalarNode || yamldoc.Value(old) != value:
		yamldoc.Set(&node, yamldoc.NodeOf(value))
	}
	return &node
}
