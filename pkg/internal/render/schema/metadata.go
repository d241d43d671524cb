package schema

import (
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// objectMeta returns the shape of metadata, which CRDs leave out because the API server knows it.
func objectMeta() *shape {
	text, flag, count := &shape{Type: "string"}, &shape{Type: "boolean"}, &shape{Type: "integer"}
	texts := &shape{Type: "object", AdditionalProperties: additional{text}}
	owner := &shape{Type: "object", Required: []string{"apiVersion", "kind", "name", "uid"}, Properties: map[string]*shape{
		"apiVersion": text, "kind": text, "name": text, "uid": text, "controller": flag, "blockOwnerDeletion": flag,
	}}
	return &shape{Type: "object", Properties: map[string]*shape{
		"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
		"finalizers": {Type: "array", Items: text}, "ownerReferences": {Type: "array", Items: owner},
		"uid": text, "resourceVersion": text, "generation": count, "selfLink": text, "managedFields": {Type: "array"},
		"creationTimestamp": text, "deletionTimestamp": text, "deletionGracePeriodSeconds": count,
	}}
}

// metadata checks an object's metadata. A CRD may restrict only its name and generateName.
func (w *walker) metadata(key, node *yaml.Node, declared *shape, path string) {
	if isNull(node) {
		return
	}
	meta := objectMeta()
	for _, name := range []string{"name", "generateName"} {
		if declared != nil && declared.Properties[name] != nil {
			meta.Properties[name] = declared.Properties[name]
		}
	}
	w.value(key, node, meta, path)
}

// identity checks the syntax of the document's names and labels.
func (w *walker) identity() {
	meta := yamldoc.Get(w.doc.Node, "metadata")
	if w.doc.Name() == "" && yamldoc.String(meta, "generateName") == "" {
		w.fail(meta, "metadata", "the field %q is required", "name")
	}
	check := func(node *yaml.Node, path string, faults func(string) []string, rule string) {
		if text := yamldoc.String(node); text != "" && len(faults(text)) > 0 {
			w.fail(node, path, "%q is not valid: %s", text, rule)
		}
	}
	const (
		ends    = ", with a letter or a digit at each end"
		word    = "use at most 63 letters, digits, '-', '_' and '.'" + ends
		keyRule = "after an optional DNS name and '/', " + word
	)
	check(yamldoc.Get(meta, "name"), "metadata.name", validation.IsDNS1123Subdomain,
		"use at most 253 lower-case letters, digits, '-' and '.'"+ends)
	check(yamldoc.Get(meta, "namespace"), "metadata.namespace", validation.IsDNS1123Label,
		"use at most 63 lower-case letters, digits and '-'"+ends)
	for key, value := range yamldoc.Pairs(yamldoc.Get(meta, "labels")) {
		check(key, "metadata.labels", validation.IsQualifiedName, keyRule)
		check(value, "metadata.labels."+key.Value, validation.IsValidLabelValue, word)
	}
	for key := range yamldoc.Pairs(yamldoc.Get(meta, "annotations")) {
		// Unlike a label's key, its prefix may have capitals.
		inAnyCase := func(name string) []string { return validation.IsQualifiedName(strings.ToLower(name)) }
		check(key, "metadata.annotations", inAnyCase, keyRule)
	}
}
