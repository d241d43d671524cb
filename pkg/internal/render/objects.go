package render

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// decode reads YAML as Argo CD does, for which the last of two equal keys counts.
func decode(file string, text []byte) ([]yamldoc.Document, problem.List) {
	docs, problems := yamldoc.Decode(file, text)
	isDuplicate := func(p problem.Problem) bool { return strings.HasPrefix(p.Message, "duplicate key") }
	if others := slices.DeleteFunc(slices.Clone(problems), isDuplicate); len(others) > 0 || len(problems) == 0 {
		return docs, others
	}
	var again []yamldoc.Document
	for decoder := yaml.NewDecoder(bytes.NewReader(yamldoc.Text(text))); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return again, nil
		}
		yamldoc.Walk(&root, keepLastKeys)
		single, err := yaml.Marshal(&root)
		expanded, faults := yamldoc.Decode(file, single)
		if err != nil || len(faults) > 0 {
			return docs, problems
		}
		for _, doc := range expanded {
			copyLines(doc.Node, root.Content[0])
			again = append(again, doc)
		}
	}
}

func keepLastKeys(node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		return
	}
	last := map[string]*yaml.Node{}
	for key := range yamldoc.Pairs(node) {
		last[key.Value] = key
	}
	var content []*yaml.Node
	for key, value := range yamldoc.Pairs(node) {
		if last[key.Value] == key || key.Tag == "!!merge" {
			content = append(content, key, value)
		}
	}
	node.Content = content
}

// copyLines gives a node the lines of the one it was expanded from.
func copyLines(to, from *yaml.Node) {
	to.Line = from.Line
	for i, child := range to.Content {
		if len(from.Content) == len(to.Content) {
			copyLines(child, from.Content[i])
		} else {
			copyLines(child, &yaml.Node{Line: from.Line})
		}
	}
}

// objects returns the Kubernetes objects in documents, with a list's items in its place.
func objects(docs []yamldoc.Document) ([]yamldoc.Document, problem.List) {
	var (
		found    []yamldoc.Document
		problems problem.List
	)
	for _, doc := range docs {
		nodes, items := []*yaml.Node{doc.Node}, yamldoc.Get(doc.Node, "items")
		if items != nil && doc.Kind() != "" {
			isEmpty := items.Tag == "!!null" && yamldoc.Get(doc.Node, "spec") == nil && yamldoc.Get(doc.Node, "status") == nil
			if isEmpty || items.Kind == yaml.SequenceNode {
				nodes = items.Content
			}
		}
		for _, node := range nodes {
			object := yamldoc.Document{File: doc.File, Node: node}
			if object.Kind() == "" || object.APIVersion() == "" {
				problems.Errorf(object.At(nil), "not a Kubernetes object, which has an apiVersion and a kind")
			} else {
				found = append(found, object)
			}
		}
	}
	return found, problems
}

// generated returns the objects in a tool's output, whose lines mean nothing to the user.
func generated(description string, text []byte) ([]yamldoc.Document, problem.List) {
	docs, problems := decode(description, text)
	docs, more := objects(withoutLines(docs))
	for i := range problems {
		problems[i].Line = 0
	}
	return docs, append(problems, more...)
}

func withoutLines(docs []yamldoc.Document) []yamldoc.Document {
	for _, doc := range docs {
		yamldoc.Walk(doc.Node, func(node *yaml.Node) { node.Line = 0 })
	}
	return docs
}
