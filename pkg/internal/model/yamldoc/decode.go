// Package yamldoc reads YAML and JSON files as users save them, into nodes that keep their lines.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// MaxFileSize is the largest file that is parsed.
const MaxFileSize = 16 << 20

// Document is one document of a file. Its Node has no aliases and no merge keys.
type Document struct {
	File string
	Node *yaml.Node
}

// IsYAML reports whether a file name ends in .yaml, .yml or .json, in any case.
func IsYAML(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".yaml" || ext == ".yml" || ext == ".json"
}

// Text returns a file's content as UTF-8, by its byte order mark.
func Text(data []byte) []byte {
	// These decoders replace what they cannot read, and so never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// Decode returns the documents of a file, without the empty ones. The name is for messages.
func Decode(name string, data []byte) ([]Document, problem.List) {
	return new(Decoder).Decode(name, data)
}

// Decoder reads files that are held together, and so bounds what their aliases add to them in all.
// Its zero value is ready to use.
type Decoder struct {
	// LastKeyWins takes the last of two equal keys, which are otherwise an error.
	LastKeyWins bool

	growth int
	// full is where the files passed the limit. Each later file with an alias is refused at that same place,
	// so that the user is told once.
	full problem.Place
}

// Full reports whether the files have passed the limit, so that no more can have aliases.
func (d *Decoder) Full() bool { return d.growth > maxGrowth }

// Decode is the function Decode, for one more file.
func (d *Decoder) Decode(name string, data []byte) ([]Document, problem.List) {
	var problems problem.List
	if len(data) > MaxFileSize {
		problems.Limitf(problem.Place{File: name},
			"is larger than %d MiB, the limit for a YAML file: split it", MaxFileSize>>20)
		return nil, problems
	}
	var docs []Document
	expansion := expander{decoder: d, file: name, problems: &problems}
	text, isJSON := Text(data), strings.EqualFold(path.Ext(name), ".json")
	if isJSON && bytes.Contains(text, []byte(`\`)) {
		text = unescapeJSON(text)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return docs, problems
		} else if value := new(any); err != nil && isJSON && kubejson.Unmarshal(text, value) == nil {
			// Some JSON is not YAML, such as a very long key. It is read without lines.
			if node := expansion.expand(NodeOf(*value), 0, nil); !expansion.refused {
				docs = []Document{{File: name, Node: node}}
			}
			return docs, problems
		} else if err != nil {
			line, message := explain(text, err)
			problems.Errorf(problem.Place{File: name, Line: line}, "not valid YAML: %s", message)
			return docs, problems
		}
		if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
			continue
		}
		node := expansion.expand(root.Content[0], 0, nil)
		if expansion.refused {
			return docs, problems
		}
		docs = append(docs, Document{File: name, Node: node})
	}
}

// Objects returns the documents that are mappings, with the items of each `kind: List` in its place.
func Objects(docs []Document) []Document {
	var objects []Document
	for _, doc := range docs {
		if doc.Node.Kind != yaml.MappingNode {
			continue
		}
		items := Get(doc.Node, "items")
		if !strings.HasSuffix(doc.Kind(), "List") || items == nil || items.Kind != yaml.SequenceNode {
			objects = append(objects, doc)
			continue
		}
		for _, item := range items.Content {
			objects = append(objects, Objects([]Document{{File: doc.File, Node: item}})...)
		}
	}
	return objects
}

// Encode writes documents as one YAML stream.
func Encode(docs ...Document) ([]byte, error) {
	if len(docs) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, doc := range docs {
		if err := encoder.Encode(doc.Node); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// EncodeJSON writes each document as indented JSON.
func EncodeJSON(docs ...Document) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	for _, doc := range docs {
		if err := encoder.Encode(Value(doc.Node)); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}
