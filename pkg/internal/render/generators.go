package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/mitchellh/copystructure"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// generate returns a generator's parameter sets and its own template. outer holds the parameters
// of the generator before it in a matrix.
func (e expansion) generate(
	ctx context.Context, g argo.ApplicationSetGenerator, outer parameters,
) (sets []parameters, own argo.ApplicationSetTemplate, err error) {
	selector := g.Selector
	if len(outer) > 0 {
		filled, err := e.fillAll(g, outer, true)
		g = argo.ApplicationSetGenerator{}
		if err := cmp.Or(err, convert(filled, &g)); err != nil {
			return nil, own, problem.New("%v", err)
		}
	}
	var fields map[string]json.RawMessage
	if err := convert(g, &fields); err != nil {
		return nil, own, err
	}
	delete(fields, "selector")
	switch kinds := slices.Sorted(maps.Keys(fields)); {
	case len(kinds) == 0:
		err = problem.New("a generator is empty, or of a kind that Argo CD does not have")
	case len(kinds) > 1:
		err = unsupported("one item of generators has both %s and %s", kinds[0], kinds[1])
	case g.List != nil:
		own = g.List.Template
		sets, err = e.list(g.List)
	case g.Clusters != nil:
		own = g.Clusters.Template
		sets, err = e.clusters(g.Clusters)
	case g.Git != nil:
		own = g.Git.Template
		sets, err = e.fromGit(ctx, g.Git)
	case g.Matrix != nil:
		own = g.Matrix.Template
		sets, err = e.matrix(ctx, g.Matrix.Generators)
	case g.Merge != nil:
		own = g.Merge.Template
		sets, err = e.merge(ctx, g.Merge)
	default:
		err = unsupported("the %s generator needs a live service", kinds[0])
	}
	given := len(sets)
	if selector != nil {
		sets = slices.DeleteFunc(sets, func(params parameters) bool { return !selects(selector, flatten(params)) })
	}
	if len(sets) == 0 {
		e.empty.note(g, given > 0)
	}
	return sets, own, err
}

// selects is a label selector's test, without its limits on what a value may be.
func selects(selector *metav1.LabelSelector, flat parameters) bool {
	for key, wanted := range selector.MatchLabels {
		if flat[key] != wanted {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(rule metav1.LabelSelectorRequirement) bool {
		value, exists := flat[rule.Key].(string)
		in := exists && slices.Contains(rule.Values, value)
		holds := map[metav1.LabelSelectorOperator]bool{"In": in, "NotIn": !in, "Exists": exists, "DoesNotExist": !exists}
		return !holds[rule.Operator]
	})
}

func (e expansion) nested(
	ctx context.Context, nested argo.ApplicationSetNestedGenerator, outer parameters,
) ([]parameters, error) {
	var g argo.ApplicationSetGenerator
	if err := convert(nested, &g); err != nil {
		return nil, problem.New("a nested generator is not valid: %v", err)
	}
	sets, _, err := e.generate(ctx, g, outer)
	return sets, err
}

func (e expansion) list(g *argo.ListGenerator) ([]parameters, error) {
	var sets, more []parameters
	if err := cmp.Or(convert(g.Elements, &sets), kubeyaml.Unmarshal([]byte(g.ElementsYaml), &more)); err != nil {
		return nil, problem.New("the elements of a list generator must be mappings: %v", err)
	}
	for _, params := range sets {
		if e.goTemplate != nil {
			break
		}
		if values, ok := params["values"].(map[string]any); ok {
			delete(params, "values")
			for key, value := range values {
				params["values."+key] = value
			}
		}
		for _, key := range slices.Sorted(maps.Keys(params)) {
			if _, ok := params[key].(string); !ok {
				return nil, problem.New("%q in a list generator is not a string: put it in quotes, or set goTemplate: true", key)
			}
		}
	}
	return append(sets, more...), nil
}

// addValues adds a generator's values, which may use its other parameters but not each other.
func (e expansion) addValues(params parameters, values map[string]string) error {
	filled := map[string]string{}
	for key, value := range values {
		text, err := e.fill(value, params)
		if err != nil {
			return problem.New("values.%s: %v", key, err)
		}
		filled[key] = text
	}
	if e.goTemplate == nil {
		maps.Copy(params, flatten(parameters{"values": filled}))
	} else if len(filled) > 0 {
		params["values"] = filled
	}
	return nil
}

func (e expansion) matrix(ctx context.Context, generators []argo.ApplicationSetNestedGenerator) ([]parameters, error) {
	if len(generators) != 2 {
		return nil, problem.New("a matrix needs exactly two generators, and has %d", len(generators))
	}
	firsts, err := e.nested(ctx, generators[0], nil)
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, first := range firsts {
		seconds, err := e.nested(ctx, generators[1], first)
		if err != nil {
			return nil, err
		}
		if len(sets)+len(seconds) > maxGenerated {
			return nil, tooMany()
		}
		for _, second := range seconds {
			for _, key := range slices.Sorted(maps.Keys(first)) {
				if other, both := second[key]; both && e.goTemplate == nil && fmt.Sprint(other) != fmt.Sprint(first[key]) {
					return nil, problem.New(
						"the two generators of a matrix give %q different values: rename one, or set pathParamPrefix", key)
				}
			}
			params, err := e.combine(second, first)
			if err != nil {
				return nil, err
			}
			sets = append(sets, params)
		}
	}
	return sets, nil
}

// combine returns a copy of base with top laid over it.
func (e expansion) combine(base, top parameters) (parameters, error) {
	combined := parameters{}
	for _, layer := range []parameters{base, top} {
		if e.goTemplate == nil {
			for key, value := range layer {
				combined[key] = fmt.Sprint(value)
			}
			continue
		}
		copied, err := copystructure.Copy(layer)
		if err := cmp.Or(err, mergo.Merge(&combined, copied, mergo.WithOverride)); err != nil {
			return nil, problem.New("the parameters of two generators cannot be merged: %v", err)
		}
	}
	return combined, nil
}

func (e expansion) merge(ctx context.Context, g *argo.MergeGenerator) ([]parameters, error) {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		return nil, problem.New("a merge generator needs mergeKeys, and two generators or more")
	}
	var merged []parameters
	index := map[string]int{}
	for i, generator := range g.Generators {
		sets, err := e.nested(ctx, generator, nil)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, params := range sets {
			keys := parameters{}
			for _, key := range g.MergeKeys {
				keys[key] = params[key]
			}
			text, err := json.Marshal(keys)
			identity := string(text)
			if at, known := index[identity]; seen[identity] {
				err = problem.New("one generator of a merge gives %s twice: its mergeKeys must tell the items apart", identity)
			} else if i == 0 {
				index[identity], merged = len(merged), append(merged, params)
			} else if known {
				merged[at], err = e.combine(merged[at], params)
			}
			if err != nil {
				return nil, err
			}
			seen[identity] = true
		}
	}
	return merged, nil
}
