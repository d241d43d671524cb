package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// outline says which fields a value may have, by a Go type or by a CRD's schema. The server's decoders stop at
// the first fault and know no lines, so an outline is what finds each one in a document.
type outline struct {
	// fields is nil unless the value is an object with fields of its own.
	fields map[string]*outline
	// values is for a map, and items for a list.
	values, items *outline
	// keeps is set where a CRD stores the fields that it does not declare.
	keeps  bool
	goType reflect.Type
}

func outlineOfType(goType reflect.Type, known map[reflect.Type]*outline) *outline {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if o := known[goType]; o != nil {
		return o
	}
	o := &outline{goType: goType}
	known[goType] = o
	switch {
	case reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()), goType == reflect.TypeFor[[]byte]():
	case goType.Kind() == reflect.Slice:
		o.items = outlineOfType(goType.Elem(), known)
	case goType.Kind() == reflect.Map:
		o.values = outlineOfType(goType.Elem(), known)
	case goType.Kind() == reflect.Struct:
		o.fields = map[string]*outline{}
		for field := range goType.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
				maps.Copy(o.fields, outlineOfType(field.Type, known).fields)
			} else if name != "" && name != "-" {
				o.fields[name] = outlineOfType(field.Type, known)
			}
		}
	}
	return o
}

func outlineOfSchema(root *structural.Structural) *outline {
	resource := outlineOfType(reflect.TypeFor[metav1.PartialObjectMetadata](), map[reflect.Type]*outline{})
	// Under `additionalProperties: true`, the server drops the fields of any object, in lists too.
	bare := &outline{fields: map[string]*outline{}}
	bare.items = bare
	var convert func(s *structural.Structural, keeps bool) *outline
	convert = func(s *structural.Structural, keeps bool) *outline {
		o := &outline{keeps: keeps || s.XPreserveUnknownFields}
		if s.Items != nil {
			o.items = convert(s.Items, o.keeps)
		}
		if more := s.AdditionalProperties; more != nil {
			if o.values = bare; more.Structural != nil {
				o.values = convert(more.Structural, false)
			}
		}
		if s.Type == "object" {
			o.fields = map[string]*outline{}
			for name, field := range s.Properties {
				o.fields[name] = convert(&field, false)
			}
			if s == root || s.XEmbeddedResource {
				maps.Copy(o.fields, resource.fields)
			}
		}
		return o
	}
	return convert(root, false)
}

// visitor is told of each key that an object does not declare, and of each value that is not looked into.
type visitor struct {
	unknown func(key *yaml.Node, in *outline, path *field.Path)
	leaf    func(at, node *yaml.Node, o *outline, path *field.Path)
}

// walk goes through a node, whose faults are reported at its key or, in a list, at itself.
func (v visitor) walk(at, node *yaml.Node, o *outline, path *field.Path) {
	switch {
	case node.Kind == yaml.SequenceNode && o.items != nil:
		for i, item := range node.Content {
			v.walk(item, item, o.items, path.Index(i))
		}
	case node.Kind == yaml.MappingNode && (o.fields != nil || o.values != nil):
		for key, value := range yamldoc.Pairs(node) {
			if inner := o.fields[key.Value]; inner != nil {
				v.walk(key, value, inner, path.Child(key.Value))
			} else if o.values != nil {
				v.walk(key, value, o.values, path.Key(key.Value))
			} else if v.unknown != nil {
				v.unknown(key, o, path)
			}
		}
	case v.leaf != nil:
		v.leaf(at, node, o, path)
	}
}
