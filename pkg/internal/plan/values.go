package plan

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// assignment gives one value. Its node is nil when it comes from --set, where only the
// default can say what the text means.
type assignment struct {
	at   problem.Place
	pkg  string
	path []string
	node *yaml.Node
	text string
}

func nowhere() problem.Place { return problem.Place{} }

func (p *planner) readAssignments() {
	add := func(doc yamldoc.Document, byPackage *yaml.Node) {
		for name, values := range yamldoc.Pairs(byPackage) {
			p.assignments = append(p.assignments, assignment{at: doc.At(name), pkg: name.Value, node: values})
		}
	}
	if file := p.Changes.InlineValues; file != nil {
		docs, _ := yamldoc.Decode(file.Name, file.Data) // It has been read as the file of flags.
		for _, doc := range docs {
			add(doc, yamldoc.Get(doc.Node, "values"))
		}
	}
	for _, file := range p.Changes.Values {
		docs, problems := yamldoc.Decode(file.Name, file.Data)
		p.problems.Add(problems)
		for _, doc := range docs {
			if add(doc, doc.Node); doc.Node.Kind != yaml.MappingNode {
				p.problems.Errorf(doc.At(nil), "a values file maps each package's name to its values")
			}
		}
	}
	for _, set := range p.Changes.Set {
		// The value stays out of the place, since it may be a secret.
		key, text, found := strings.Cut(set, "=")
		at, path := problem.Place{File: "--set " + key}, strings.Split(key, ".")
		if !found || len(path) < 2 || slices.Contains(path, "") {
			p.problems.Errorf(at, "write PACKAGE.KEY=VALUE")
			continue
		}
		p.assignments = append(p.assignments, assignment{at: at, pkg: path[0], path: path[1:], text: text})
	}
}

// resolveValues returns the defaults with the stored and then the given values laid over them.
func (p *planner) resolveValues(pkg *Package, defaults map[string]any) map[string]any {
	pkg.values = map[string]any{}
	var outdated problem.List
	stored := valueMerger{file: pkg.Origin, problems: &outdated}
	stored.merge(pkg.values, defaults, yamldoc.NodeOf(p.withoutUnset(pkg, defaults)), pkg.Name)
	for _, fault := range outdated {
		pkg.problems.Warnf(problem.Place{File: pkg.Origin}, "a value from an earlier run is dropped: %s", fault.Message)
	}
	for _, a := range p.assignments {
		if a.pkg != pkg.ID {
			continue
		}
		if a.node == nil {
			a.node = a.parse(defaults)
		}
		valueMerger{file: a.at.File, problems: &pkg.problems}.merge(pkg.values, defaults, a.node, pkg.Name)
		p.noteOrigins(a, pkg.ID, a.node)
	}
	return overlay(runtime.DeepCopyJSON(defaults), pkg.values)
}

// parse returns a --set as nested mappings. Its text is YAML, except where the default is a string.
func (a assignment) parse(defaults map[string]any) *yaml.Node {
	var standard any = defaults
	for _, key := range a.path {
		mapping, _ := standard.(map[string]any)
		standard = mapping[key]
	}
	value := yamldoc.Scalar(a.text)
	if _, isText := standard.(string); !isText {
		docs, problems := yamldoc.Decode("", []byte(a.text))
		if len(problems) == 0 && len(docs) == 1 {
			// With no default to give the type, text that YAML would respell, such as yes or 0123, stays text.
			typed := yamldoc.NodeOf(yamldoc.Value(docs[0].Node))
			if standard != nil || typed.Kind == yaml.ScalarNode && typed.Value == a.text {
				value = typed
			}
		}
		if a.text == "null" {
			value = yamldoc.NodeOf(nil)
		}
	}
	node := &yaml.Node{}
	yamldoc.Set(node, value, a.path...)
	return node
}

type valueMerger struct {
	file     string
	problems *problem.List
}

// merge copies given into chosen, checking each name and type against the defaults.
func (m valueMerger) merge(chosen, defaults map[string]any, given *yaml.Node, name string) {
	if given.Kind != yaml.MappingNode && given.Tag != "!!null" {
		m.problems.Errorf(problem.Place{File: m.file, Line: given.Line}, "%s must be a mapping", name)
	}
	for key, node := range yamldoc.Pairs(given) {
		at, full := problem.Place{File: m.file, Line: key.Line}, name+"."+key.Value
		standard, known := defaults[key.Value]
		nested, _ := standard.(map[string]any)
		value := yamldoc.Value(node)
		switch {
		case !known:
			hint := problem.Suggest(key.Value, slices.Collect(maps.Keys(defaults)))
			m.problems.Errorf(at, "%s has no value %q%s", name, key.Value, hint)
		case value == nil: // back to the default
			delete(chosen, key.Value)
		case len(nested) > 0:
			below, _ := chosen[key.Value].(map[string]any)
			below = overlay(map[string]any{}, below)
			m.merge(below, nested, node, full)
			chosen[key.Value] = below
		case standard != nil && typeName(standard) != typeName(value):
			hint := ""
			if _, isText := standard.(string); isText && node.Kind == yaml.ScalarNode {
				hint = ": put it in quotes"
			}
			m.problems.Errorf(at, "%s must be %s, not %s%s", full, typeName(standard), typeName(value), hint)
		default:
			overlay(chosen, map[string]any{key.Value: value})
		}
	}
}

func typeName(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case bool:
		return "true or false"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "a number"
}

// overlay merges top into base, mapping by mapping, and returns base.
func overlay(base, top map[string]any) map[string]any {
	for key, value := range top {
		below, isMap := base[key].(map[string]any)
		if above, ok := value.(map[string]any); ok && isMap {
			overlay(below, above)
		} else {
			base[key] = runtime.DeepCopyJSONValue(value)
		}
	}
	return base
}

// keepValues stores the values of the packages that stay, and reports those given for no package.
func (p *planner) keepValues() {
	p.plan.Overrides.Values = map[string]map[string]any{}
	for _, pkg := range p.plan.Packages {
		if len(pkg.values) > 0 {
			p.plan.Overrides.Values[pkg.ID] = pkg.values
		}
	}
	all := slices.Clone(p.assignments)
	for _, name := range p.Changes.Unset {
		pkg, _, _ := strings.Cut(name, ".")
		all = append(all, assignment{at: problem.Place{File: "--unset " + name}, pkg: pkg})
	}
	for _, a := range all {
		switch found := named(p.plan.Packages, a.pkg); {
		case len(found) == 0:
			hint := problem.Suggest(a.pkg, namesOf(p.plan.Packages))
			p.problems.Errorf(a.at, "no package %q is installed or given%s", a.pkg, hint)
		case found[0].ID != a.pkg:
			p.problems.Errorf(a.at, "package %s has no Package document, and so no values", a.pkg)
		}
	}
}
