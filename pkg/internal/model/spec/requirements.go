package spec

import (
	"reflect"

	"github.com/invopop/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Requirements names the packages that a package needs. Each is written as a name, or as
// {name, when}, which counts only if when is true.
type Requirements []Name

func (d *decoder) requirements(node *yaml.Node, name string) (required Requirements) {
	d.expect(node.Kind == yaml.SequenceNode, node, name, "a list")
	for _, item := range yamldoc.Items(node) {
		entry := struct {
			Name Name `json:"name"`
			When bool `json:"when"`
		}{When: item.Kind != yaml.MappingNode}
		into := reflect.ValueOf(&entry.Name)
		if item.Kind == yaml.MappingNode {
			into = reflect.ValueOf(&entry)
		}
		if d.decode(item, into.Elem(), "an item of "+name); entry.When {
			required = append(required, entry.Name)
		}
	}
	return required
}

func requirementsSchema() *jsonschema.Schema {
	return conditionalSchema("name", "Whether the package is required")
}

func conditionSchema() *jsonschema.Schema {
	reference := &jsonschema.Schema{Type: "string", Pattern: `^\$\{values\..+\}$`}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "boolean"}, reference}}
}

// conditionalSchema is that of a list whose items are texts, or mappings with the text under a key, and a condition.
func conditionalSchema(key, condition string) *jsonschema.Schema {
	name, fields := &jsonschema.Schema{Type: "string"}, jsonschema.NewProperties()
	fields.Set(key, name)
	when := conditionSchema()
	when.Description = condition + ": a reference such as ${values.NAME} to true or false."
	fields.Set("when", when)
	return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		name,
		{
			Type: "object", Properties: fields,
			Required: []string{key, "when"}, AdditionalProperties: jsonschema.FalseSchema,
		},
	}}}
}
