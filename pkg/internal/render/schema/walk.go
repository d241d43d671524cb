package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// walker checks one document. It treats nulls, defaults and unknown fields as the API server
// does before it validates, but leaves the document as it is.
type walker struct {
	doc      yamldoc.Document
	version  *version
	problems problem.List
}

func (w *walker) subject(path string) string {
	subject := strings.TrimSpace(w.doc.Kind() + " " + w.doc.Name())
	if path != "" {
		subject += ": " + path
	}
	return subject
}

func (w *walker) fail(at *yaml.Node, path, format string, args ...any) {
	w.problems.Errorf(w.doc.At(at), "%s: %s", w.subject(path), fmt.Sprintf(format, args...))
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func isNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func (w *walker) resource() {
	w.identity()
	if root := w.version.Schema.OpenAPIV3Schema; root != nil {
		w.value(w.doc.Node, w.doc.Node, root, "")
	}
}

// value checks node, whose faults are reported at its key or, in a list, at itself.
func (w *walker) value(at, node *yaml.Node, s *shape, path string) {
	if w.structure(at, node, s, path) && !isNull(node) && s.constrained() {
		for _, fault := range s.faults(stored(yamldoc.Value(node), s, path == "" || s.Embedded)) {
			w.fail(at, path, "%s", fault)
		}
	}
}

// structure checks a node's type and what is inside it, and reports whether the type was right.
func (w *walker) structure(at, node *yaml.Node, s *shape, path string) bool {
	var value any
	switch node.Kind {
	case yaml.MappingNode:
		value = map[string]any(nil)
	case yaml.SequenceNode:
		value = []any(nil)
	default:
		if value = yamldoc.Value(node); value == nil && (s.Nullable || s.Default != nil) {
			return true
		}
	}
	if !s.takes(value) {
		hint := ""
		if s.takes("") && value != nil && node.Kind == yaml.ScalarNode {
			hint = ": put it in quotes"
		}
		w.fail(at, path, "must be %s, not %s%s", describe(s.typeName()), describe(typeOf(value)), hint)
		return false
	}
	if node.Kind == yaml.MappingNode {
		w.object(at, node, s, path)
	} else if node.Kind == yaml.SequenceNode && s.Items != nil {
		w.list(node, s, path)
	}
	return true
}

func (w *walker) object(at, node *yaml.Node, s *shape, path string) {
	isResource := path == "" || s.Embedded
	for key, value := range yamldoc.Pairs(node) {
		field := s.field(key.Value)
		switch {
		case isResource && key.Value == "metadata":
			w.metadata(key, value, field, join(path, key.Value))
		case path == "" && key.Value == "status" && w.version.Subresources.Status != nil:
			// The API server ignores a status that is written with the object.
		case field != nil:
			// A null is the same as no field.
			if !isNull(value) {
				w.value(key, value, field, join(path, key.Value))
			}
		case !s.freeForm(isResource) && (!isResource || !isResourceField(key.Value)):
			w.unknown(key, s, path)
		}
	}
	required := s.Required
	if s.Embedded {
		required = slices.Compact(slices.Sorted(slices.Values(slices.Concat(required, []string{"apiVersion", "kind"}))))
	}
	for _, name := range required {
		field, value := s.field(name), yamldoc.Get(node, name)
		if isNull(value) && (field == nil || field.Default == nil && (value == nil || !field.Nullable)) {
			w.fail(at, path, "the field %q is required", name)
		}
	}
}

func (w *walker) list(node *yaml.Node, s *shape, path string) {
	items := s.Items
	if s.KeepsUnknown && !items.KeepsUnknown {
		items = new(*items)
		items.KeepsUnknown = true
	}
	first := map[string]int{}
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		w.value(item, item, items, itemPath)
		if s.ListType != "set" && s.ListType != "map" {
			continue
		}
		identity, fault := stored(yamldoc.Value(item), items, items.Embedded), "repeats item"
		if fields, ok := identity.(map[string]any); ok && s.ListType == "map" {
			var keys []any
			for _, key := range s.ListMapKeys {
				keys = append(keys, fields[key])
			}
			identity, fault = keys, "has the same "+strings.Join(s.ListMapKeys, " and ")+" as item"
		}
		if earlier, repeated := first[canonical(identity)]; repeated {
			w.fail(item, itemPath, "%s %d", fault, earlier)
		} else {
			first[canonical(identity)] = i
		}
	}
}

// canonical returns text that is equal for equal JSON values.
func canonical(value any) string {
	text, _ := json.Marshal(value) // What came from JSON or YAML always encodes.
	return string(text)
}

// stored returns a copy of value as the API server validates it: pruned, without nulls, and with defaults.
func stored(value any, s *shape, isResource bool) any {
	if s == nil {
		return value
	}
	if value == nil && !s.Nullable {
		value = s.Default
	}
	switch value := value.(type) {
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = stored(item, s.Items, s.Items != nil && s.Items.Embedded)
		}
		return out
	case map[string]any:
		out := map[string]any{}
		for name, field := range s.Properties {
			if field != nil && field.Default != nil {
				out[name] = stored(field.Default, field, field.Embedded)
			}
		}
		for name, inner := range value {
			switch field := s.field(name); {
			case isResource && isResourceField(name), field == nil && s.KeepsUnknown:
				out[name] = inner
			case field != nil && (inner != nil || field.Nullable || field.Default != nil):
				out[name] = stored(inner, field, field.Embedded)
			}
		}
		return out
	}
	return value
}
