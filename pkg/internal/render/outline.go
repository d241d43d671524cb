package render

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// unknown stands in an outline for whatever a template's action prints.
const unknown = "__"

// outliner reads Go templates as the YAML that stands around their actions.
type outliner struct{ action, control, silent, alone *regexp.Regexp }

func newOutliner() outliner {
	return outliner{
		action:  regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{\{.*?\}\}`),
		control: regexp.MustCompile(`^\{\{-?\s*(if|else|end|range|with|define|block)\b`),
		silent:  regexp.MustCompile(`^\{\{-?\s*(/\*|\$\w*\s*:?=)|\bnindent\b`),
		alone:   regexp.MustCompile(`(?m)^[ \t]*(` + unknown + `[ \t]*)+\r?$`),
	}
}

// outline returns a template's documents, as far as they can be read. Their lines are the template's.
func (o outliner) outline(template []byte) []*yaml.Node {
	text := yamldoc.Text(template)
	docs, whole := mappings(o.withoutActions(text, true))
	// The branches of an if need not be YAML together.
	if !whole {
		if more, _ := mappings(o.withoutActions(text, false)); len(more) > len(docs) {
			return more
		}
	}
	return docs
}

func (o outliner) withoutActions(text []byte, keepElse bool) []byte {
	var (
		out []byte
		// inElse has an item for each open action.
		inElse []bool
		done   int
	)
	add := func(part, replacement []byte) {
		if !keepElse && slices.Contains(inElse, true) {
			replacement = nil
		}
		breaks := bytes.Count(part, []byte("\n")) - bytes.Count(replacement, []byte("\n"))
		out = append(append(out, replacement...), bytes.Repeat([]byte("\n"), breaks)...)
	}
	for _, span := range o.action.FindAllIndex(text, -1) {
		add(text[done:span[0]], text[done:span[0]])
		action, printed := text[span[0]:span[1]], []byte(nil)
		switch word := o.control.FindSubmatch(action); {
		case word == nil && !o.silent.Match(action):
			printed = []byte(unknown)
		case word == nil:
		case string(word[1]) == "end" && len(inElse) > 0:
			inElse = inElse[:len(inElse)-1]
		case string(word[1]) == "else" && len(inElse) > 0:
			inElse[len(inElse)-1] = true
		default:
			inElse = append(inElse, false)
		}
		add(action, printed)
		done = span[1]
	}
	return o.alone.ReplaceAll(append(out, text[done:]...), nil)
}

// mappings returns the documents before the first fault. It keeps repeated keys, and follows no alias.
func mappings(text []byte) (docs []*yaml.Node, whole bool) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); err != nil {
			return docs, errors.Is(err, io.EOF)
		}
		if len(root.Content) > 0 && root.Content[0].Kind == yaml.MappingNode {
			docs = append(docs, root.Content[0])
		}
	}
}
