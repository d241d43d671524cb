// Package subst replaces ${idp.…} and ${values.…} in YAML, so that a value never becomes structure.
package subst

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxGrowth bounds, by yamldoc.Size, what a Scope may add to all its documents.
const maxGrowth = 64 << 20

// Scope is what references can name.
type Scope struct {
	Platform settings.Platform
	Values   map[string]any
	growth   int
}

// HasReference reports whether text names something in a scope.
func HasReference(text []byte) bool {
	return bytes.Contains(text, []byte("${idp.")) || bytes.Contains(text, []byte("${values."))
}

// Needed reports whether substitution could change text.
func Needed(text []byte) bool { return HasReference(text) || bytes.Contains(text, []byte("$${")) }

// Apply substitutes, in place, in a node of doc and all below it.
func (s *Scope) Apply(doc yamldoc.Document, node *yaml.Node) problem.List {
	r := run{Scope: s, doc: doc}
	r.node(node)
	return r.problems
}

type run struct {
	*Scope
	doc      yamldoc.Document
	problems problem.List
}

func (r *run) node(node *yaml.Node) {
	if node == nil {
		return
	}
	if node.Kind == yaml.ScalarNode {
		r.scalar(node, node.Style&yaml.TaggedStyle != 0)
	}
	for _, item := range yamldoc.Items(node) {
		r.node(item)
	}
	keys := map[string]bool{}
	for key, value := range yamldoc.Pairs(node) {
		if r.scalar(key, true); keys[key.Value] {
			r.problems.Errorf(r.doc.At(key), "substitution gives the key %q twice", key.Value)
		}
		keys[key.Value] = true
		if key.Value == "helm" {
			r.helm(value)
		} else {
			r.node(value)
		}
	}
}

// helm substitutes in an Application's Helm settings, whose `values` is YAML inside a string.
func (r *run) helm(node *yaml.Node) {
	text := yamldoc.Get(node, "values")
	if text == nil || text.Style != yaml.LiteralStyle || !HasReference([]byte(text.Value)) || r.growth > maxGrowth {
		r.node(node)
		return
	}
	unmask := func(text string) string { return text }
	if r.isSet() {
		text.Value, unmask = yamldoc.MaskTemplates(text.Value)
	}
	if problems := r.doc.Unfold(text); len(problems) > 0 {
		r.problems.Add(problems)
		return
	}
	if !r.grow(text, text) {
		return
	}
	r.node(node)
	folded, err := yamldoc.Encode(yamldoc.Document{Node: text})
	if err != nil {
		r.problems.Errorf(r.doc.At(text), "cannot write the values: %v", err)
	}
	*text = yaml.Node{
		Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.LiteralStyle, Value: unmask(string(folded)), Line: text.Line,
	}
}

func (r *run) isSet() bool { return r.doc.Kind() == "ApplicationSet" }

// resolve is lookup for a name that may hold an ApplicationSet's templates, which are left for Argo CD to fill in.
func (r *run) resolve(name string) (any, error) {
	if !strings.Contains(name, "{{") {
		return r.lookup(name)
	}
	masked, unmask := yamldoc.MaskTemplates(name)
	field, service, _ := strings.Cut(strings.TrimPrefix(masked, "idp."), ".")
	if !r.isSet() || !strings.HasPrefix(name, "idp.") || service == "" || unmask(field) != field {
		return nil, errors.New("{{ }} can stand only in the NAME of ${idp.host.NAME} and its like, in an ApplicationSet")
	}
	value, err := r.lookup(masked)
	if err != nil {
		return nil, errors.New(unmask(err.Error()))
	}
	return unmask(yamldoc.Format(value)), nil
}

// grow counts what is added at a node, and reports whether that is within the limit.
func (r *run) grow(at, added *yaml.Node) bool {
	if r.growth += yamldoc.Size(yamldoc.Document{Node: added}); r.growth > maxGrowth {
		r.problems.Limitf(r.doc.At(at), "references add more than %d MiB to the package, which is the limit", maxGrowth>>20)
	}
	return r.growth <= maxGrowth
}

// scalar substitutes in one scalar. A whole reference keeps its type, unless asText.
func (r *run) scalar(node *yaml.Node, asText bool) {
	if !Needed([]byte(node.Value)) || r.growth > maxGrowth {
		return
	}
	parts, err := split(node.Value)
	if err != nil {
		r.problems.Errorf(r.doc.At(node), "%v", err)
		return
	}
	var text strings.Builder
	for _, part := range parts {
		if !part.reference {
			text.WriteString(part.text)
			continue
		}
		value, err := r.resolve(part.text)
		typed := yamldoc.NodeOf(value)
		if !r.grow(node, typed) {
			return
		}
		if err == nil && len(parts) == 1 && !asText {
			yamldoc.Set(node, typed)
			return
		}
		if err == nil {
			err = fitsInText(value, len(parts) == 1)
		}
		if err != nil {
			r.problems.Errorf(r.doc.At(node), "${%s}: %v", part.text, err)
		}
		text.WriteString(yamldoc.Format(value))
	}
	yamldoc.Set(node, yamldoc.Scalar(text.String()))
}

func fitsInText(value any, alone bool) error {
	switch value := value.(type) {
	case map[string]any, []any, nil:
		return fmt.Errorf("a list, a mapping or null cannot be part of a string: make the reference the whole value")
	case string:
		if !alone && strings.ContainsAny(value, "\n\r\u0085\u2028\u2029") {
			return fmt.Errorf("a value with a line break cannot go inside other text: make the reference the whole value")
		}
	}
	return nil
}

func (s *Scope) lookup(name string) (any, error) {
	if path, ok := strings.CutPrefix(name, "values."); ok {
		var value any = s.Values
		for key := range strings.SplitSeq(path, ".") {
			mapping, _ := value.(map[string]any)
			if value, ok = mapping[key]; !ok {
				hint := problem.Suggest(key, slices.Collect(maps.Keys(mapping)))
				return nil, fmt.Errorf("the package has no value %q%s", key, hint)
			}
		}
		return value, nil
	}
	p := s.Platform
	field, service, named := strings.Cut(strings.TrimPrefix(name, "idp."), ".")
	known := map[string]any{"name": p.Name, "host": p.Host, "port": int64(p.Port), "protocol": p.Protocol}
	if named {
		known = map[string]any{
			"url":  p.URL(service),
			"root": strings.TrimSuffix(p.URL(service), p.PathOf(service)),
			"host": p.HostOf(service),
			"path": p.PathOf(service),
		}
	}
	value, ok := known[field]
	switch {
	case !ok:
		return nil, fmt.Errorf("unknown name: idp has name, host, port, protocol, " +
			"url.NAME, root.NAME, host.NAME and path.NAME")
	case named && len(validation.IsDNS1123Label(service)) > 0:
		return nil, fmt.Errorf("%q cannot be part of a host name: use lower-case letters, digits and dashes", service)
	}
	return value, nil
}
