package diff

import (
	"encoding/base64"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// Schemas knows the kinds of both sides.
type Schemas interface {
	Namespaced(group, kind string) (namespaced, known bool)
	// CheckUpdate returns what an API server would refuse in the step from one object to the other.
	CheckUpdate(old, updated yamldoc.Document) problem.List
}

// identity tells apart the objects of all clusters.
type identity struct {
	cluster string
	yamldoc.Identity
}

func (id identity) String() string { return describe(id.Kind, id.Namespace, id.Name) }

// object is a document, and where it goes.
type object struct {
	yamldoc.Document
	id    identity
	owner *Owner
}

// objectsOf identifies an owner's objects. A kind that is not known is taken to be in a namespace, as most are.
func objectsOf(owner *Owner, schemas Schemas) []*object {
	if owner == nil {
		return nil
	}
	destination := yamldoc.String(owner.Definition.Node, "spec", "destination", "namespace")
	objects, seen := make([]*object, len(owner.Objects)), map[identity]int{}
	for i, doc := range owner.Objects {
		id := identity{owner.Cluster, doc.Identity(destination)}
		if namespaced, known := schemas.Namespaced(id.Group, id.Kind); known && !namespaced {
			id.Namespace = ""
		}
		if id.Name == "" {
			id.Name = yamldoc.String(doc.Node, "metadata", "generateName") + "*"
		}
		if seen[id]++; seen[id] > 1 {
			id.Name += fmt.Sprintf(" (%d)", seen[id])
		}
		objects[i] = &object{doc, id, owner}
	}
	return objects
}

func definitionOf(owner *Owner) *object {
	if owner == nil || owner.Definition.Node == nil {
		return nil
	}
	return &object{owner.Definition, identity{Identity: owner.Definition.Identity(owner.Namespace)}, owner}
}

// hasNoName reports whether each sync makes another object of it.
func (o *object) hasNoName() bool { return o.Name() == "" }

func (o *object) annotation(key string) string {
	return yamldoc.String(o.Node, "metadata", "annotations", key)
}

// data returns the object as values, the same for all the ways to write it. It returns nil for no object.
func (o *object) data() map[string]any {
	if o == nil {
		return nil
	}
	data, _ := wholeNumbers(yamldoc.Value(o.Node)).(map[string]any)
	if metadata, ok := data["metadata"].(map[string]any); ok {
		if delete(metadata, "namespace"); o.id.Namespace != "" {
			metadata["namespace"] = o.id.Namespace
		}
	}
	if o.id.Group == "" && o.id.Kind == "Secret" {
		mergeStringData(data)
	} else if isDefinition(data) {
		visitMaps(data, unfoldValues)
		dropOwnLabels(data)
	}
	return data
}

// wholeNumbers reads 1.0 as 1, which is what JSON makes of it.
func wholeNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = wholeNumbers(item)
		}
	case []any:
		for i, item := range value {
			value[i] = wholeNumbers(item)
		}
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return int64(value)
		}
	}
	return value
}

// mergeStringData does as the API server does. What is not text stays, since the server would refuse it.
func mergeStringData(secret map[string]any) {
	plain, isMap := secret["stringData"].(map[string]any)
	data, hasData := secret["data"].(map[string]any)
	if !isMap || !hasData && secret["data"] != nil {
		return
	} else if !hasData {
		data = map[string]any{}
	}
	for key, value := range plain {
		if text, ok := value.(string); ok {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			delete(plain, key)
		}
	}
	if secret["data"] = data; len(plain) == 0 {
		delete(secret, "stringData")
	}
}

func isDefinition(data map[string]any) bool {
	version, _ := data["apiVersion"].(string)
	return strings.HasPrefix(version, "argoproj.io/") && (data["kind"] == ApplicationKind || data["kind"] == SetKind)
}

// dropOwnLabels takes out those that a plan gives to each root, which are in no file of the user's.
func dropOwnLabels(definition map[string]any) {
	metadata, _ := definition["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	delete(labels, plan.PackageNameLabel)
	if delete(labels, plan.PackageTypeLabel); len(labels) == 0 {
		delete(metadata, "labels")
	}
}

// unfoldValues reads the YAML that an Application holds as text in helm.values.
func unfoldValues(source map[string]any) {
	helm, _ := source["helm"].(map[string]any)
	if text, ok := helm["values"].(string); ok {
		if docs, problems := yamldoc.Decode("", []byte(text)); len(problems) == 0 && len(docs) == 1 {
			if values, ok := wholeNumbers(yamldoc.Value(docs[0].Node)).(map[string]any); ok {
				helm["values"] = values
			}
		}
	}
}

// visitMaps visits each mapping in a value, the outer ones first.
func visitMaps(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, item := range value {
			visitMaps(item, visit)
		}
	case []any:
		for _, item := range value {
			visitMaps(item, visit)
		}
	}
}

// visitScalars visits each text and number in a value, with the nearest key above it. The value of a list's
// item that has a name, as a parameter or a variable does, goes by that name.
func visitScalars(key string, value any, visit func(key, text string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if name, named := value["name"].(string); named && key == "value" {
				key = name
			}
			visitScalars(key, item, visit)
		}
	case []any:
		for _, item := range value {
			visitScalars(key, item, visit)
		}
	case nil, bool:
	default:
		visit(key, yamldoc.Format(value))
	}
}

// same reports whether two objects of one identity hold the same data.
func same(a, b *object) bool {
	return writtenAlike(a.Node, b.Node) || reflect.DeepEqual(a.data(), b.data())
}

// writtenAlike spares most objects their conversion to values.
func writtenAlike(a, b *yaml.Node) bool {
	return a == b || a.Kind == b.Kind && a.Tag == b.Tag && a.Style == b.Style && a.Value == b.Value &&
		slices.EqualFunc(a.Content, b.Content, writtenAlike)
}
