package schema

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// unknown warns of a key that the object at path does not declare.
func (w *walker) unknown(key *yaml.Node, s *shape, path string) {
	known := slices.Collect(maps.Keys(s.Properties))
	advice := problem.Suggest(key.Value, known)
	if home, ok := w.version.home(key.Value, path); ok {
		if home == "" {
			advice += "; it belongs at the top level"
		} else {
			advice += "; it belongs under " + home
		}
	} else if s.KeepsUnknown {
		advice += "; the CRD keeps it without checking it"
	}
	w.problems.Warnf(w.doc.At(key), "%s: unknown field %q%s", w.subject(path), key.Value, advice)
}

// home returns the path nearest to from of an object that declares a field.
func (v *version) home(field, from string) (string, bool) {
	v.index.Do(func() {
		v.places = map[string][]string{}
		v.addPlaces(v.Schema.OpenAPIV3Schema, "")
		v.addPlaces(objectMeta(), "metadata")
	})
	if len(v.places[field]) == 0 {
		return "", false
	}
	steps := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '.' }) }
	here := steps(regexp.MustCompile(`\[\d+\]`).ReplaceAllString(from, "[]"))
	distance := func(path string) int {
		there, shared := steps(path), 0
		for shared < min(len(here), len(there)) && here[shared] == there[shared] {
			shared++
		}
		return len(here) + len(there) - 2*shared
	}
	return slices.MinFunc(v.places[field], func(a, b string) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}), true
}

func (v *version) addPlaces(s *shape, path string) {
	// Nobody writes a status, nor Argo CD's record of an operation.
	if s == nil || path == "status" || path == "operation" || path == "metadata.managedFields" {
		return
	}
	for name, field := range s.Properties {
		v.places[name] = append(v.places[name], path)
		v.addPlaces(field, join(path, name))
	}
	v.addPlaces(s.Items, path+"[]")
	v.addPlaces(s.AdditionalProperties.values, join(path, "*"))
}
