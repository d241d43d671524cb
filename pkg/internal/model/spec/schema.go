package spec

import (
	"encoding/json"
	"reflect"

	"github.com/invopop/jsonschema"
)

// SchemaURL is where editors find the schema.
const SchemaURL = "https://raw.githubusercontent.com/idpbuilder/idpbuilder/main/docs/package.schema.json"

// Schema returns the JSON Schema of the Package document.
func Schema() ([]byte, error) {
	reflector := jsonschema.Reflector{ExpandedStruct: true, Mapper: func(t reflect.Type) *jsonschema.Schema {
		switch t {
		case reflect.TypeFor[Name]():
			return &jsonschema.Schema{Type: "string"}
		case reflect.TypeFor[Requirements]():
			return requirementsSchema()
		case reflect.TypeFor[Tests]():
			return testsSchema()
		case reflect.TypeFor[Condition]():
			return conditionSchema()
		case reflect.TypeFor[Node]():
			return &jsonschema.Schema{}
		}
		return nil
	}}
	reflector.LookupComment = func(t reflect.Type, field string) string { return descriptions()[t.Name()+"."+field] }
	schema := reflector.Reflect(&Package{})
	schema.ID = SchemaURL
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}
