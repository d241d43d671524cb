package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Node is any YAML value, kept as written.
type Node struct{ YAML *yaml.Node }

// Decode reads a Package document strictly and checks each field.
func Decode(doc yamldoc.Document) (Package, problem.List) {
	var pkg Package
	d := decoder{doc: doc}
	d.decode(doc.Node, reflect.ValueOf(&pkg).Elem(), "the Package")
	if len(d.problems) > 0 {
		// What did not decode would be reported a second time, as missing or empty.
		return pkg, d.problems
	}
	return pkg, pkg.Spec.check()
}

// decoder fills this package's types from nodes. Unlike the YAML library's, it reports every
// unknown field, missing field and wrong type, with its line and a suggestion.
type decoder struct {
	doc      yamldoc.Document
	problems problem.List
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, name string) {
	value := func() any { return yamldoc.Value(node) }
	switch target := into.Addr().Interface().(type) {
	case *Node:
		target.YAML = node
	case *Name:
		target.At = d.doc.At(node)
		d.decode(node, reflect.ValueOf(&target.Value).Elem(), name)
	case *Requirements:
		*target = d.requirements(node, name)
	case *Tests:
		*target = d.tests(node, name)
	case *Condition:
		holds := true
		d.decode(node, reflect.ValueOf(&holds).Elem(), name)
		target.False = !holds
	case *any:
		*target = value()
	case *string:
		if d.expect(node.Kind == yaml.ScalarNode, node, name, "text") {
			*target = node.Value
		}
	case *int:
		number, ok := value().(int64)
		d.expect(ok, node, name, "a whole number")
		*target = int(number)
	case *bool:
		var ok bool
		*target, ok = value().(bool)
		d.expect(ok, node, name, "true or false")
	default:
		d.collection(node, into, name)
	}
}

func (d *decoder) collection(node *yaml.Node, into reflect.Value, name string) {
	switch {
	case into.Kind() == reflect.Slice:
		d.expect(node.Kind == yaml.SequenceNode, node, name, "a list")
		for i, item := range yamldoc.Items(node) {
			into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
			d.decode(item, into.Index(i), "an item of "+name)
		}
	case !d.expect(node.Kind == yaml.MappingNode, node, name, "a mapping"):
	case into.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for key, value := range yamldoc.Pairs(node) {
			item := reflect.New(into.Type().Elem()).Elem()
			d.decode(value, item, key.Value)
			into.SetMapIndex(reflect.ValueOf(key.Value), item)
		}
	default:
		d.fields(node, into, name)
	}
}

func (d *decoder) fields(node *yaml.Node, into reflect.Value, name string) {
	fields, missing := map[string]reflect.Value{}, map[string]bool{}
	for field, value := range into.Fields() {
		if field.Anonymous {
			value.Set(reflect.ValueOf(Located{d.doc.At(node)}))
			continue
		}
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[key], missing[key] = value, options == ""
	}
	known := slices.Sorted(maps.Keys(fields))
	for key, value := range yamldoc.Pairs(node) {
		field, ok := fields[key.Value]
		switch {
		case !ok:
			d.problems.Errorf(d.doc.At(key), "unknown field %q in %s%s", key.Value, name, problem.Suggest(key.Value, known))
		case value.Tag != "!!null":
			missing[key.Value] = false
			d.decode(value, field, key.Value)
		}
	}
	for _, key := range known {
		if missing[key] {
			d.problems.Errorf(d.doc.At(node), "%s needs the field %q", name, key)
		}
	}
}

func (d *decoder) expect(ok bool, node *yaml.Node, name, want string) bool {
	if !ok {
		d.problems.Errorf(d.doc.At(node), "%s must be %s", name, want)
	}
	return ok
}
