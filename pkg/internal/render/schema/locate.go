package schema

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// spot is a node, and where its faults are reported: at its key or, in a list, at itself.
type spot struct{ at, node *yaml.Node }

// locate follows one of the server's paths, such as spec.ports[0].name or data[a.txt], as far as a document has it.
// Where that ends at a mapping or a list which holds the bad value, it goes on to that.
func locate(root *yaml.Node, path string, bad any) spot {
	here, rest := spot{root, root}, "."+strings.TrimPrefix(path, ".")
	for rest != "" {
		next, after, found := step(here.node, rest)
		if !found {
			// The server leaves metadata out of the paths in a template.
			next, after, found = step(yamldoc.Get(here.node, "metadata"), rest)
		}
		if !found {
			break
		}
		here, rest = next, after
	}
	if text, ok := bad.(string); ok && text != "" && here.node != root {
		for _, child := range here.node.Content {
			if child.Kind == yaml.ScalarNode && child.Value == text {
				return spot{child, child}
			}
		}
	}
	return here
}

// step takes a path's first step. A key may hold dots and brackets itself, so the longest that fits is taken.
func step(node *yaml.Node, path string) (next spot, rest string, found bool) {
	if items := yamldoc.Items(node); items != nil {
		index, after, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(items) {
			return spot{items[i], items[i]}, after, true
		}
	}
	for key, value := range yamldoc.Pairs(node) {
		for _, form := range []string{"." + key.Value, "[" + key.Value + "]", ".[" + key.Value + "]"} {
			if after, ok := cutStep(path, form); ok && (!found || len(after) < len(rest)) {
				next, rest, found = spot{key, value}, after, true
			}
		}
	}
	return next, rest, found
}

// cutStep returns what follows some whole steps at the start of a path.
func cutStep(path, steps string) (string, bool) {
	rest, found := strings.CutPrefix(path, steps)
	return rest, found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
