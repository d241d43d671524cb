package schema

import (
	"encoding/json"
	"regexp"
	"sync"
)

// version is one of a CRD's spec.versions.
type version struct {
	Name         string
	Served       bool
	Schema       struct{ OpenAPIV3Schema *shape }
	Subresources struct{ Status *struct{} }

	index  sync.Once
	places map[string][]string
}

// shape is the part of an OpenAPI schema that decides what is accepted.
type shape struct {
	Type, Format string
	Nullable     bool
	Default      any
	Enum         []any
	Pattern      *regexp.Regexp

	Minimum, Maximum, MultipleOf       *float64
	ExclusiveMinimum, ExclusiveMaximum bool
	MinLength, MaxLength               *int
	MinItems, MaxItems                 *int
	MinProperties, MaxProperties       *int

	Required             []string
	Properties           map[string]*shape
	AdditionalProperties additional
	Items                *shape

	AllOf, AnyOf, OneOf []*shape
	Not                 *shape

	KeepsUnknown bool     `json:"x-kubernetes-preserve-unknown-fields"`
	Embedded     bool     `json:"x-kubernetes-embedded-resource"`
	IntOrString  bool     `json:"x-kubernetes-int-or-string"`
	ListType     string   `json:"x-kubernetes-list-type"`
	ListMapKeys  []string `json:"x-kubernetes-list-map-keys"`
}

// additional is the shape of a map's values, which is written as a schema or as a boolean.
type additional struct{ values *shape }

func (a *additional) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "true":
		a.values = &shape{Nullable: true, KeepsUnknown: true}
	case "false":
	default:
		return json.Unmarshal(text, &a.values)
	}
	return nil
}

func (s *shape) field(name string) *shape {
	if field := s.Properties[name]; field != nil {
		return field
	}
	return s.AdditionalProperties.values
}

// freeForm reports whether an object is meant to hold anything: it keeps unknown fields, and declares none of its own.
func (s *shape) freeForm(isResource bool) bool {
	for name := range s.Properties {
		if !isResource || !isResourceField(name) {
			return false
		}
	}
	return s.KeepsUnknown
}

func isResourceField(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}
