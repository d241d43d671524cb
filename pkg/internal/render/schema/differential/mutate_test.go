package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

type object = map[string]any

// mutation is a seed with one or two of the mistakes that people make, which may leave it valid.
type mutation struct {
	seed, object object
	changes      []string
}

// slot is a place in an object that holds a value.
type slot struct {
	path, key string
	value     any
	set       func(any)
	// in is the mapping that has the key, and above is the nearest one around that. in is nil in a list.
	in, above object
}

func slotsOf(value any, path, key string, above object) (slots []slot) {
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if path == "" && (key == "apiVersion" || key == "kind") {
				continue
			}
			set := func(v any) { value[key] = v }
			slots = append(slots, slot{path + "." + key, key, value[key], set, value, above})
			slots = append(slots, slotsOf(value[key], path+"."+key, key, value)...)
		}
	case []any:
		for i, item := range value {
			itemPath := fmt.Sprintf("%s[%d]", path, i)
			slots = append(slots, slot{path: itemPath, key: key + "[]", value: item, set: func(v any) { value[i] = v }})
			slots = append(slots, slotsOf(item, itemPath, key, above)...)
		}
	}
	return slots
}

type mutator struct {
	*rand.Rand
	// seen has the values that the seeds give to each key, which are likely to be valid elsewhere too.
	seen        map[string][]any
	definitions map[string]*definition
}

func mutate(seeds []object, definitions map[string]*definition, count int, seed uint64) []mutation {
	m := mutator{rand.New(rand.NewPCG(seed, 0)), map[string][]any{}, definitions}
	// A seed is drawn as often as it has places to change.
	var weighted []object
	for _, seed := range seeds {
		for _, s := range slotsOf(seed, "", "", nil) {
			m.seen[s.key] = append(m.seen[s.key], s.value)
			weighted = append(weighted, seed)
		}
	}
	var mutations []mutation
	made := map[string]bool{}
	for len(mutations) < count {
		next := mutation{seed: pick(m, weighted)}
		next.object = runtime.DeepCopyJSON(next.seed)
		for range 1 + m.IntN(4)/3 {
			next.changes = append(next.changes, m.change(next.object))
		}
		unstructured.RemoveNestedField(next.object, "metadata", "namespace") // The server has only its own.
		key := jsonOf(next.object)
		if name := document(next.object).Name(); name != "" && !strings.Contains(name, "seed") {
			// It will get no name of its own, and Argo CD would take it and its namesake for one object.
			key = fmt.Sprint(next.object["kind"], " ", name)
		}
		if !made[key] && key != jsonOf(next.seed) {
			made[key] = true
			mutations = append(mutations, next)
		}
	}
	return mutations
}

func pick[T any](m mutator, choices []T) T { return choices[m.IntN(len(choices))] }

func (m mutator) change(o object) string {
	slots := slotsOf(o, "", "", nil)
	if m.IntN(25) == 0 || len(slots) == 0 {
		return m.changeType(o)
	}
	if root := m.definitions[fmt.Sprint(o["apiVersion"], "/", o["kind"])]; root != nil && m.IntN(3) == 0 {
		return m.grow(o, root)
	}
	s := pick(m, slots)
	switch choice := m.IntN(12); {
	case choice < 2 && s.in != nil:
		delete(s.in, s.key)
		return "delete " + s.path
	case choice == 2 && s.in != nil:
		delete(s.in, s.key)
		key := pick(m, []string{s.key + "s", s.key[1:] + "x", strings.ToUpper(s.key), s.key + " x"})
		s.in[key] = s.value
		return "rename " + s.path + " to " + key
	case choice == 3 && s.above != nil:
		delete(s.in, s.key)
		s.above[s.key] = s.value
		return "outdent " + s.path
	case choice == 4:
		s.set(pick(m, []any{nil, true, "1", int64(1), 1.5, object{}, []any{}, []any{s.value}}))
	case choice < 7 && len(m.seen[s.key]) > 0:
		s.set(runtime.DeepCopyJSONValue(pick(m, m.seen[s.key])))
	default:
		s.set(m.alike(s.value))
	}
	return "change " + s.path
}

// alike returns another value of the same type.
func (m mutator) alike(value any) any {
	switch value := value.(type) {
	case string:
		return pick(m, []string{
			"", "other", "Bad_Name", "1st", "a.b", "a b", "../a", "/a", "*", "150%", "None", "2Ti", "1m", "010.1.2.3",
			"10.1.2.3/8", strings.Repeat("a", 60), strings.Repeat("a", 64), strings.Repeat("a", 254),
			strings.ToLower(value), strings.ToUpper(value), value + "x", value + "-",
		})
	case int64:
		return pick(m, []int64{-1, 0, 1, value - 1, value + 1, 101, 8080, 31000, 65536, 1 << 31})
	case float64:
		return pick(m, []float64{0, 0.3, 0.75, -1})
	case bool:
		return !value
	case []any:
		if len(value) > 0 {
			return append(value, runtime.DeepCopyJSONValue(value[0]))
		}
	case object:
		key := pick(m, slices.Sorted(maps.Keys(m.seen)))
		value[strings.TrimSuffix(key, "[]")] = runtime.DeepCopyJSONValue(pick(m, m.seen[key]))
	}
	return value
}

func (m mutator) changeType(o object) string {
	apiVersion := o["apiVersion"].(string)
	group := apiVersion[:strings.Index(apiVersion, "/")+1]
	if group != "example.com/" && m.IntN(3) == 0 { // Any other kind of a custom group might have a CRD elsewhere.
		o["kind"] = pick(m, []string{o["kind"].(string) + "s", strings.ToLower(o["kind"].(string))})
		return "change the kind"
	}
	o["apiVersion"] = group + pick(m, []string{"v1", "v2", "v1beta1", "v2beta2", "v1alpha1"})
	return "change the version"
}

func jsonOf(value any) string {
	text, _ := json.Marshal(value) // It came from JSON.
	return string(text)
}
