package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Origin says where a remembered choice came from. Its JSON form is stored in the cluster.
type Origin struct {
	// From is a flag, or a file and a line.
	From string `json:"from"`
	// Files are the paths that a flag has named, where the cluster keeps only their content or nothing.
	Files []string `json:"files,omitempty"`
}

// Leaves returns a package's values by PACKAGE.KEY, at any depth.
func Leaves(pkg string, values map[string]any) map[string]any {
	leaves := map[string]any{}
	for key, value := range values {
		if below, ok := value.(map[string]any); ok && len(below) > 0 {
			maps.Copy(leaves, Leaves(pkg+"."+key, below))
		} else {
			leaves[pkg+"."+key] = value
		}
	}
	return leaves
}

func valueNames(pkg string, values map[string]any) []string {
	return slices.Sorted(maps.Keys(Leaves(pkg, values)))
}

// noteOrigins notes where each value below a node is given.
func (p *planner) noteOrigins(a assignment, name string, node *yaml.Node) {
	for key, value := range yamldoc.Pairs(node) {
		full := name + "." + key.Value
		if p.noteOrigins(a, full, value); a.path == nil {
			p.given[full] = Origin{From: problem.Place{File: a.at.File, Line: key.Line}.String()}
		} else {
			p.given[full] = Origin{From: cmp.Or(p.Changes.Origins[a.at.File].From, "--set")}
		}
	}
}

// keepOrigins stores those of the flags and of the values that stay, and lists what this run has not given.
func (p *planner) keepOrigins() {
	o, origins := &p.plan.Overrides, map[string]Origin{}
	for _, all := range []map[string]Origin{p.Overrides.Origins, p.Changes.Origins} {
		for name, origin := range all {
			if strings.HasPrefix(name, "--") && !strings.HasPrefix(name, "--set ") {
				origins[name] = origin
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(o.Values)) {
		for _, name := range valueNames(id, o.Values[id]) {
			origin, given := p.given[name]
			if !given {
				origin, p.plan.Remembered.Values = p.Overrides.Origins[name], append(p.plan.Remembered.Values, name)
			}
			if origin.From != "" {
				origins[name] = origin
			}
		}
	}
	o.Origins = origins
	for _, component := range slices.Sorted(maps.Keys(o.Custom)) {
		if _, given := p.Changes.Custom[component]; !given {
			p.plan.Remembered.Others = append(p.plan.Remembered.Others, "-c "+component)
		}
	}
	if len(o.Patches) > 0 && p.Changes.Patches == nil {
		p.plan.Remembered.Others = append(p.plan.Remembered.Others, "patches")
	}
	if o.Images != nil && p.Changes.Images == nil {
		p.plan.Remembered.Others = append(p.plan.Remembered.Others, "the images of "+o.Images.Name+" as last built")
	}
}

// Remembered is what earlier runs have given, and this one has not.
type Remembered struct {
	// Values are written PACKAGE.KEY.
	Values []string
	Others []string
}

// withoutUnset returns a package's stored values without those that --unset names.
func (p *planner) withoutUnset(pkg *Package, defaults map[string]any) map[string]any {
	stored := runtime.DeepCopyJSON(p.Overrides.Values[pkg.ID])
	for _, name := range p.Changes.Unset {
		path := strings.Split(name, ".")
		switch {
		case path[0] != pkg.ID:
		case len(path) == 1:
			stored = nil
		case !forget(stored, strings.Join(path[1:], ".")) && !mayHave(defaults, path[1:]):
			pkg.problems.Errorf(problem.Place{File: "--unset " + name}, "%s has no such value%s",
				pkg.Name, problem.Suggest(name, valueNames(pkg.ID, defaults)))
		}
	}
	return stored
}

// forget deletes a value, and the mappings that this leaves empty. A key may itself have dots.
func forget(values map[string]any, name string) (found bool) {
	for key, value := range values {
		below, _ := value.(map[string]any)
		rest, inside := strings.CutPrefix(name, key+".")
		if inside = inside && forget(below, rest); key == name || inside && len(below) == 0 {
			delete(values, key)
		}
		found = found || inside || key == name
	}
	return found
}

func mayHave(defaults map[string]any, path []string) bool {
	standard, known := defaults[path[0]]
	below, isMapping := standard.(map[string]any)
	takesAny := standard == nil || isMapping && len(below) == 0
	return known && (len(path) == 1 || takesAny || mayHave(below, path[1:]))
}
