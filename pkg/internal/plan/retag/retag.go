// Package retag puts the tags of the images that a run has built in the place of those that manifests have.
package retag

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Tags has the tag of each image, by the shortest form of its name.
type Tags map[string]string

// Split returns the shortest form of an image's name, and its tag with any digest. That may be a template.
func Split(image string) (name, tag string) {
	name, tag = cut(image)
	for _, hub := range []string{"docker.io/", "index.docker.io/"} {
		name = strings.TrimPrefix(name, hub)
	}
	if rest, official := strings.CutPrefix(name, "library/"); official && !strings.Contains(rest, "/") {
		name = rest
	}
	return name, tag
}

// cut is Split with the name as it is written.
func cut(image string) (name, tag string) {
	name, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndex(name, ":"); i > strings.LastIndex(name, "/") {
		name = name[:i]
	}
	return name, strings.TrimPrefix(image[len(name):], ":")
}

// of returns the tag for an image, or nothing.
func (t Tags) of(image string) string {
	name, _ := Split(image)
	return t[name]
}

// Mentioned returns the images that a text may name, whole or in parts.
func (t Tags) Mentioned(text string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool {
		return !strings.Contains(text, path.Base(name))
	})
}

// Document edits an object, a kustomization or a file of Helm values, and reports whether it has changed.
func (t Tags) Document(doc yamldoc.Document) bool {
	e := editor{tags: t, templated: doc.Kind() == "ApplicationSet"}
	if isKustomization(doc) {
		e.kustomization(doc.Node)
	}
	e.node(doc.Node, "", doc.Kind() == "" && !isKustomization(doc))
	return e.changed
}

type editor struct {
	tags Tags
	// templated says that any text may hold an ApplicationSet's templates.
	templated bool
	changed   bool
}

func (e *editor) set(node *yaml.Node, value string, keys ...string) {
	yamldoc.Set(node, yamldoc.Scalar(value), keys...)
	e.changed = true
}

// node edits what stands under a key. In values, a chart may add a tag to a bare name, so only it can tell.
func (e *editor) node(node *yaml.Node, under string, inValues bool) {
	for _, item := range yamldoc.Items(node) {
		if under == "images" && item.Kind == yaml.ScalarNode && !inValues {
			e.override(item)
		}
		e.node(item, under, inValues)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	if !e.parts(node, under) {
		e.whole(node, inValues)
	}
	e.parameters(yamldoc.Get(node, "parameters"))
	for key, value := range yamldoc.Pairs(node) {
		isValues := inValues || key.Value == "values" || key.Value == "valuesObject" || key.Value == "valuesInline"
		if value.Kind == yaml.ScalarNode && (key.Value == "values" || key.Value == "patch") {
			e.text(value, isValues)
		}
		e.node(value, key.Value, isValues)
	}
}

func isImageKey(key string) bool { return strings.HasSuffix(strings.ToLower(key), "image") }

// whole edits NAME:TAG in one scalar: a container's image, a variable such as WORKER_IMAGE, or a JSON patch's value.
func (e *editor) whole(mapping *yaml.Node, inValues bool) {
	for key, value := range yamldoc.Pairs(mapping) {
		name, old := cut(value.Value)
		purpose := key.Value
		if key.Value == "value" {
			purpose = cmp.Or(yamldoc.String(mapping, "name"), yamldoc.String(mapping, "path"))
		}
		mayBeBare := !inValues && (key.Value == "image" || strings.HasSuffix(purpose, "/image"))
		if tag := e.tags.of(name); tag != "" && isImageKey(purpose) && (old != "" || mayBeBare) {
			e.set(value, name+":"+tag)
			e.pullIfAbsent(mapping)
		}
	}
}

// parts edits a name and a tag that have a key each, as in most charts' values, and reports whether it has.
func (e *editor) parts(mapping *yaml.Node, under string) bool {
	if yamldoc.Get(mapping, "tag") == nil && !isImageKey(under) {
		return false
	}
	for _, key := range []string{"repository", "repo", "name", "image"} {
		name := yamldoc.String(mapping, key)
		if registry := yamldoc.String(mapping, "registry"); registry != "" {
			name = registry + "/" + name
		}
		if _, old := cut(name); e.tags.of(name) != "" && old == "" {
			e.set(mapping, e.tags.of(name), "tag")
			if yamldoc.String(mapping, "digest") != "" {
				e.set(mapping, "", "digest")
			}
			e.pullIfAbsent(mapping)
			return true
		}
	}
	return false
}

// pullIfAbsent keeps the kubelet from asking a registry for a tag that only the nodes have.
func (e *editor) pullIfAbsent(mapping *yaml.Node) {
	for _, key := range []string{"imagePullPolicy", "pullPolicy"} {
		if yamldoc.String(mapping, key) == "Always" {
			e.set(mapping, "IfNotPresent", key)
		}
	}
}

// parameters edits an Application's Helm parameters, such as image.repository and image.tag.
func (e *editor) parameters(list *yaml.Node) {
	for _, parameter := range yamldoc.Items(list) {
		stem, found := strings.CutSuffix(yamldoc.String(parameter, "name"), ".repository")
		tag := e.tags.of(yamldoc.String(parameter, "value"))
		if !found || tag == "" {
			continue
		}
		list.Content = slices.DeleteFunc(slices.Clone(list.Content), func(other *yaml.Node) bool {
			return yamldoc.String(other, "name") == stem+".tag"
		})
		list.Content = append(list.Content, yamldoc.NodeOf(map[string]any{"name": stem + ".tag", "value": tag}))
		e.changed = true
	}
}

// text edits YAML inside a string. What cannot be read is left, for the check of the rendered objects to find.
func (e *editor) text(node *yaml.Node, inValues bool) {
	if len(e.tags.Mentioned(node.Value)) == 0 {
		return
	}
	text, unmask := node.Value, func(text string) string { return text }
	if e.templated {
		text, unmask = yamldoc.MaskTemplates(text)
	}
	docs, problems := yamldoc.Decode("", []byte(text))
	inner := editor{tags: e.tags}
	for _, doc := range docs {
		inner.node(doc.Node, "", inValues)
	}
	if encoded, err := yamldoc.Encode(docs...); inner.changed && len(problems) == 0 && err == nil {
		node.Value, node.Style, e.changed = unmask(string(encoded)), yaml.LiteralStyle, true
	}
}
