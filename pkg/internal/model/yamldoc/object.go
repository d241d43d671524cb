package yamldoc

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// APIVersion returns the document's apiVersion.
func (d Document) APIVersion() string { return String(d.Node, "apiVersion") }

// Kind returns the document's kind.
func (d Document) Kind() string { return String(d.Node, "kind") }

// Name returns the document's metadata.name.
func (d Document) Name() string { return String(d.Node, "metadata", "name") }

// Namespace returns the document's metadata.namespace.
func (d Document) Namespace() string { return String(d.Node, "metadata", "namespace") }

// Identity is what tells the objects of a cluster apart.
type Identity struct{ Group, Kind, Namespace, Name string }

// Identity returns the document's, in the given namespace if it names none.
func (d Document) Identity(namespace string) Identity {
	version := d.APIVersion()
	group := version[:max(0, strings.Index(version, "/"))]
	return Identity{Group: group, Kind: d.Kind(), Namespace: cmp.Or(d.Namespace(), namespace), Name: d.Name()}
}

// At returns the place of one of the document's nodes, or of the document when node is nil.
func (d Document) At(node *yaml.Node) problem.Place {
	if node == nil {
		node = d.Node
	}
	return problem.Place{File: d.File, Line: node.Line}
}

// Unstructured returns the document as a Kubernetes object.
func (d Document) Unstructured() *unstructured.Unstructured {
	object, _ := Value(d.Node).(map[string]any)
	return &unstructured.Unstructured{Object: object}
}

// FromValue returns a document that holds a Go value.
func FromValue(file string, value any) (Document, error) {
	doc := Document{File: file, Node: &yaml.Node{}}
	if err := doc.Node.Encode(value); err != nil {
		return doc, fmt.Errorf("%s: %w", file, err)
	}
	return doc, nil
}

// Value returns a node as JSON would hold it: maps, slices, strings, int64, float64, bool and nil.
// It reads scalars as kubectl does, by YAML 1.1, where a bare yes or off is a boolean.
func Value(node *yaml.Node) any {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.MappingNode:
		mapping := make(map[string]any, len(node.Content)/2)
		for key, value := range Pairs(node) {
			mapping[key.Value] = Value(value)
		}
		return mapping
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = Value(item)
		}
		return list
	}
	return scalarValue(node)
}

func scalarValue(node *yaml.Node) any {
	tag := node.ShortTag()
	var (
		boolean bool
		integer int64
		float   float64
	)
	isShortWord := tag == "!!str" && node.Style == 0 && len(node.Value) <= len("off")
	switch {
	case tag == "!!null":
		return nil
	case (tag == "!!bool" || isShortWord) && node.Decode(&boolean) == nil:
		return boolean
	case tag == "!!int" && node.Decode(&integer) == nil:
		return integer
	case (tag == "!!int" || tag == "!!float") && node.Decode(&float) == nil && !math.IsInf(float, 0) && !math.IsNaN(float):
		return float
	}
	return node.Value
}

// Unfold replaces a string that holds one YAML document by that document, with the file's lines.
func (d Document) Unfold(text *yaml.Node) problem.List {
	offset := text.Line - 1
	if text.Style == yaml.LiteralStyle {
		offset++
	}
	docs, problems := Decode(d.File, []byte(text.Value))
	for i := range problems {
		problems[i].Line = max(problems[i].Line, 1) + offset
	}
	if len(problems) == 0 && len(docs) != 1 {
		problems.Errorf(d.At(text), "the text holds %d YAML documents, and must hold one", len(docs))
	}
	if len(problems) == 0 {
		*text = *docs[0].Node
		Walk(text, func(node *yaml.Node) { node.Line += offset })
	}
	return problems
}
