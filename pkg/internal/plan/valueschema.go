package plan

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// checkValues validates values against a package's JSON Schema, which may refer to nothing outside itself.
// It returns one message for each fault.
func checkValues(schema, values map[string]any) []string {
	const name = "package:///values"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, schema); err != nil {
		return []string{err.Error()}
	}
	compiled, err := compiler.Compile(name)
	if err != nil {
		return []string{fmt.Sprintf("valuesSchema is not a JSON Schema: %v", err)}
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](compiled.Validate(values))
	if !ok {
		return nil
	}
	messages := faults(schema, invalid)
	slices.Sort(messages)
	return slices.Compact(messages)
}

// faults words a failure by the schema's own errorMessage where there is one, and otherwise by the validator's.
func faults(schema map[string]any, invalid *jsonschema.ValidationError) (messages []string) {
	for _, cause := range invalid.Causes {
		switch message := errorMessage(schema, cause.SchemaURL); {
		case gathers(cause):
			messages = append(messages, faults(schema, cause)...)
		case message != "":
			messages = append(messages, message)
		default:
			reason := strings.Join(strings.Fields(cause.Error()), " ")
			messages = append(messages, "the values do not pass valuesSchema: - "+reason)
		}
	}
	return messages
}

// gathers tells whether a failure only holds others, each of which is a fault by itself.
func gathers(failure *jsonschema.ValidationError) bool {
	switch failure.ErrorKind.(type) {
	case *kind.Group, *kind.AllOf, *kind.Reference:
		return true
	}
	return false
}

// errorMessage returns that of the subschema at a URL, or of the nearest one around it.
func errorMessage(schema any, location string) (message string) {
	_, pointer, _ := strings.Cut(location, "#")
	for token := range strings.SplitSeq(pointer, "/") {
		token, _ = url.PathUnescape(token)
		switch parent := schema.(type) {
		case map[string]any:
			if token != "" {
				schema = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(token)]
			}
		case []any:
			i, _ := strconv.Atoi(token)
			schema = parent[i]
		}
		fields, _ := schema.(map[string]any)
		if text, ok := fields["errorMessage"].(string); ok {
			message = text
		}
	}
	return message
}
