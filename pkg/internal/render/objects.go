package render

import (
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// newDecoder returns one that reads YAML as Argo CD does.
func newDecoder() *yamldoc.Decoder { return &yamldoc.Decoder{LastKeyWins: true} }

func decode(file string, text []byte) ([]yamldoc.Document, problem.List) {
	return newDecoder().Decode(file, text)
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
	for _, doc := range docs {
		yamldoc.Walk(doc.Node, func(node *yaml.Node) { node.Line = 0 })
	}
	for i := range problems {
		problems[i].Line = 0
	}
	docs, more := objects(docs)
	return docs, append(problems, more...)
}
