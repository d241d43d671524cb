package differential

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

// definition is a schema in the server's OpenAPI document, which leads mutations to the fields that no seed has.
type definition struct {
	Ref                  string `json:"$ref"`
	Type, Format         string
	Enum                 []any
	Required             []string
	Properties           map[string]*definition
	Items                *definition
	AdditionalProperties *definition
	Kinds                []struct{ Group, Version, Kind string } `json:"x-kubernetes-group-version-kind"`
}

// definitions returns the built-in ones by their names, and those of kinds also by API version and kind.
func (s *server) definitions(t *testing.T) map[string]*definition {
	t.Helper()
	text, err := s.client.RESTClient().Get().AbsPath("/openapi/v2").SetHeader("Accept", "application/json").
		Timeout(patience).DoRaw(t.Context())
	must(t, err)
	var published struct{ Definitions map[string]json.RawMessage }
	must(t, json.Unmarshal(text, &published))
	all := map[string]*definition{}
	for name, text := range published.Definitions {
		if !strings.HasPrefix(name, "io.k8s.") {
			continue
		}
		d := &definition{}
		must(t, json.Unmarshal(text, d))
		all[name] = d
		for _, kind := range d.Kinds {
			all[path.Join(kind.Group, kind.Version, kind.Kind)] = d
		}
	}
	return all
}

// grow sets a field that the server knows, in one of an object's mappings.
func (m mutator) grow(o object, root *definition) string {
	var changes []func() string
	var visit func(value any, d *definition, at string)
	visit = func(value any, d *definition, at string) {
		if d = m.resolve(d); d == nil {
			return
		}
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item, d.Items, at+"[]")
			}
		case object:
			for _, key := range slices.Sorted(maps.Keys(d.Properties)) {
				if at == "" && slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key) {
					continue
				}
				visit(value[key], d.Properties[key], at+"."+key)
				changes = append(changes, func() string {
					value[key] = m.invent(d.Properties[key], key, 3)
					return "set " + at + "." + key
				})
			}
		}
	}
	visit(o, root, "")
	return pick(m, changes)()
}

func (m mutator) resolve(d *definition) *definition {
	if d != nil && d.Ref != "" {
		return m.definitions[path.Base(d.Ref)]
	}
	return d
}

// invent returns a value of the right type for a key.
func (m mutator) invent(d *definition, key string, depth int) any {
	if strings.HasSuffix(d.Ref, ".Quantity") {
		return pick(m, []any{"1", "1Gi", "-1"})
	}
	switch d = m.resolve(d); {
	case len(d.Enum) > 0:
		return pick(m, d.Enum)
	case d.Type == "boolean":
		return m.IntN(2) == 0
	case d.Type == "integer" || d.Type == "number" || d.Format == "int-or-string":
		return pick(m, []int64{-1, 0, 1, 1, 2, 600})
	case d.Type == "string" && len(m.seen[key]) > 0 && m.IntN(2) == 0:
		return runtime.DeepCopyJSONValue(pick(m, m.seen[key]))
	case d.Type == "string":
		return pick(m, []string{"other", "other", "example.com/other", "/other", "Other Thing", ""})
	case d.Type == "array":
		return []any{m.invent(d.Items, key+"[]", depth)}
	case d.AdditionalProperties != nil:
		return object{pick(m, []string{"cpu", "other"}): m.invent(d.AdditionalProperties, key, depth)}
	}
	fields := object{}
	for _, name := range slices.Sorted(maps.Keys(d.Properties)) {
		if slices.Contains(d.Required, name) || depth > 0 && m.IntN(len(d.Properties)+1) < 2 {
			fields[name] = m.invent(d.Properties[name], name, depth-1)
		}
	}
	return fields
}
