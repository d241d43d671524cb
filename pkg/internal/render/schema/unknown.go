package schema

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// rootOutline is the outline of a whole kind.
type rootOutline struct {
	*outline
	// places has the paths of the objects that declare each field.
	places func() map[string][]string
}

func newRoot(o *outline) *rootOutline {
	return &rootOutline{o, sync.OnceValue(func() map[string][]string {
		places := map[string][]string{}
		addPlaces(places, o, "", map[*outline]bool{})
		return places
	})}
}

func addPlaces(places map[string][]string, o *outline, path string, above map[*outline]bool) {
	// Nobody writes a status, nor Argo CD's record of an operation.
	if o == nil || above[o] || path == "status" || path == "operation" || strings.HasSuffix(path, ".managedFields") {
		return
	}
	above[o] = true
	defer delete(above, o)
	for name, inner := range o.fields {
		places[name] = append(places[name], path)
		addPlaces(places, inner, strings.TrimPrefix(path+"."+name, "."), above)
	}
	addPlaces(places, o.items, path+"[]", above)
	addPlaces(places, o.values, path+"[]", above)
}

// unknownFields warns of each key that a document's kind does not declare.
func (r *report) unknownFields(root *rootOutline) {
	visitor{unknown: func(key *yaml.Node, in *outline, at *field.Path) {
		if in.keeps && in.freeForm() || r.full(problem.Warning) {
			return
		}
		path := pathText(at)
		advice := problem.Suggest(key.Value, slices.Collect(maps.Keys(in.fields)))
		switch home, found := root.home(key.Value, path); {
		case found && home == "":
			advice += "; it belongs at the top level"
		case found:
			advice += "; it belongs under " + home
		case in.keeps && advice == "":
			return // Nothing says that it is a mistake.
		case in.keeps:
			advice += "; the CRD keeps it without checking it"
		}
		r.add(problem.Warning, RuleUnknownField, key, path, fmt.Sprintf("unknown field %q%s", key.Value, advice))
	}}.walk(r.doc.Node, r.doc.Node, root.outline, nil)
}

// freeForm reports whether an object declares no field, beyond those of any resource.
func (o *outline) freeForm() bool {
	for name := range o.fields {
		if name != "apiVersion" && name != "kind" && name != "metadata" {
			return false
		}
	}
	return true
}

// home returns the path nearest to from of an object that declares a field.
func (root *rootOutline) home(name, from string) (string, bool) {
	places := root.places()[name]
	if len(places) == 0 {
		return "", false
	}
	steps := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '.' }) }
	here := steps(regexp.MustCompile(`\[[^]]*\]`).ReplaceAllString(from, "[]"))
	distance := func(path string) int {
		there, shared := steps(path), 0
		for shared < min(len(here), len(there)) && here[shared] == there[shared] {
			shared++
		}
		return len(here) + len(there) - 2*shared
	}
	nearest := slices.MinFunc(places, func(a, b string) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	// A name that is common, and far away, is there by chance.
	const near = 3
	return nearest, len(places) == 1 || distance(nearest) <= near
}
