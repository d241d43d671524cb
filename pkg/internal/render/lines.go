package render

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// follow gives each field of a tool's output the line of the same field in what the user wrote.
// A field that is not written there has the line of what holds it.
func follow(node, written *yaml.Node, line int) {
	if written == nil {
		yamldoc.Walk(node, func(inner *yaml.Node) { inner.Line = line })
		return
	}
	node.Line = written.Line
	items := yamldoc.Items(node)
	for i, twin := range twinItems(items, yamldoc.Items(written)) {
		follow(items[i], twin, line)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	// The branches of a template may each have the key.
	twins := map[string][][2]*yaml.Node{}
	for key, value := range yamldoc.Pairs(written) {
		twins[key.Value] = append(twins[key.Value], [2]*yaml.Node{key, value})
	}
	for key, value := range yamldoc.Pairs(node) {
		var twin *yaml.Node
		if key.Line = line; twins[key.Value] != nil {
			same := slices.IndexFunc(twins[key.Value], func(pair [2]*yaml.Node) bool { return pair[1].Value == value.Value })
			pair := twins[key.Value][max(same, 0)]
			if key.Line = pair[0].Line; pair[1].Kind == value.Kind && pair[1].Tag != "!!null" {
				twin = pair[1]
			}
		}
		follow(value, twin, key.Line)
	}
}

// twinItems returns, for each item of a list, the written one with its name, or else the one in its position.
func twinItems(items, written []*yaml.Node) []*yaml.Node {
	if len(items) == 0 {
		return nil
	}
	named := map[string]*yaml.Node{}
	var nameless []*yaml.Node
	for _, item := range written {
		name := yamldoc.String(item, "name")
		if name == "" || strings.Contains(name, unknown) || strings.Contains(name, "{{") {
			nameless = append(nameless, item)
		} else if named[name] == nil {
			named[name] = item
		}
	}
	twins, rest := make([]*yaml.Node, len(items)), []int(nil)
	for i, item := range items {
		if twins[i] = named[yamldoc.String(item, "name")]; twins[i] == nil {
			rest = append(rest, i)
		}
	}
	for n, i := range rest {
		if len(nameless) == len(rest) || len(nameless) == 1 { // One item may be in a loop.
			twins[i] = nameless[n%len(nameless)]
		}
	}
	return twins
}

// likeness counts the scalars that two nodes have at the same keys and positions.
func likeness(a, b *yaml.Node) (same int) {
	if a == nil || b == nil || a.Kind != b.Kind {
		return 0
	}
	if a.Kind == yaml.ScalarNode && a.Value == b.Value {
		return 1
	}
	for key, value := range yamldoc.Pairs(a) {
		same += likeness(value, yamldoc.Get(b, key.Value))
	}
	for i := range min(len(yamldoc.Items(a)), len(yamldoc.Items(b))) {
		same += likeness(a.Content[i], b.Content[i])
	}
	return same
}

// maxCompared bounds the candidates that likeliest looks at, so that its callers stay linear.
const maxCompared = 32

// likeliest returns the index of the candidate that is most like an object, or -1 if there is none.
func likeliest(object *yaml.Node, candidates []*yaml.Node) int {
	if len(candidates) < 2 {
		return len(candidates) - 1
	}
	best, most := 0, -1
	for i, candidate := range candidates[:min(len(candidates), maxCompared)] {
		if same := likeness(candidate, object); same > most {
			best, most = i, same
		}
	}
	return best
}
