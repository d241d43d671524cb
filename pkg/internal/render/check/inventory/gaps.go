package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxCandidates bounds the names among which a spelling is looked for, so that many gaps take linear time.
const maxCandidates = 200

// Gap is a reference that nothing is known to satisfy.
type Gap struct {
	Rule string
	At   *yaml.Node
	// Wanted is what the reference names, if it names one object.
	Wanted yamldoc.Identity
	// Text follows the name of the object that has the reference.
	Text string
	// Maker says what may fill the gap. Where there is none, it is certain.
	Maker string
}

// Gaps returns the references of an object that nothing is known to satisfy.
func (v *Inventory) Gaps(o Object) (gaps []Gap) {
	for _, n := range needsOf(o) {
		if gap, missing := v.Lacks(n.id); !missing {
			gaps = append(gaps, v.missingParts(n)...)
		} else if !n.ifNear || gap.Maker == "" && v.hint(n.id) != "" {
			if gap.At = n.at; n.id.Namespace != o.ID.Namespace && n.id.Namespace != "" {
				gap.Text = strings.Replace(gap.Text, "in its namespace", "in the namespace "+n.id.Namespace, 1)
			}
			gaps = append(gaps, gap)
		}
	}
	return slices.Concat(gaps, v.selectorGaps(o), probeGaps(o))
}

// Lacks reports whether nothing is known to make an object.
func (v *Inventory) Lacks(id yamldoc.Identity) (Gap, bool) {
	if len(v.lookUp(id)) > 0 {
		return Gap{}, false
	}
	where := ""
	if id.Namespace != "" {
		where = " in its namespace"
	}
	text := fmt.Sprintf("needs the %s %q, which nothing makes%s%s", id.Kind, id.Name, where, v.hint(id))
	return Gap{Rule: ruleFor(id.Kind), Wanted: id, Text: text, Maker: cmp.Or(v.maker(id), v.operators.maker(id))}, true
}

func (v *Inventory) lookUp(id yamldoc.Identity) []*parts {
	everywhere := id
	everywhere.Namespace = Any
	return slices.DeleteFunc([]*parts{v.parts[id], v.parts[everywhere]}, func(p *parts) bool { return p == nil })
}

func (v *Inventory) maker(id yamldoc.Identity) string {
	namespace := id.Namespace
	if id.Kind == namespaceKind {
		namespace = id.Name
	}
	return cmp.Or(v.makers[scope{id.Kind, namespace}], v.makers[scope{Any, namespace}],
		v.makers[scope{id.Kind, Any}], v.makers[scope{Any, Any}])
}

func (v *Inventory) hint(id yamldoc.Identity) string {
	nameless, anywhere := id, id
	nameless.Name, anywhere.Namespace = "", ""
	if others := v.namespaces[anywhere]; len(others) == 1 && others[0] != "" {
		return " (there is one in the namespace " + others[0] + ")"
	} else if names := v.names[nameless]; len(names) <= maxCandidates {
		return problem.Suggest(id.Name, names)
	}
	return ""
}

func ruleFor(kind string) string {
	switch {
	case slices.Contains([]string{configMap, secret, service, serviceAccount, namespaceKind}, kind):
		return "missing-" + strings.ToLower(kind)
	case kind == claim:
		return "missing-claim"

	case strings.HasSuffix(kind, "Role"):
		return "missing-role"
	case strings.HasSuffix(kind, "Class"):
		return "missing-class"
	}
	return "missing-target"
}

func (v *Inventory) missingParts(n need) (gaps []Gap) {
	found, noun := v.lookUp(n.id), "key"
	if n.id.Kind == service {
		noun = "port"
	}
	for _, part := range n.parts {
		if part.Value == "" || slices.ContainsFunc(found, func(p *parts) bool { return p.unknown || p.has[part.Value] }) {
			continue
		}
		gap := Gap{Rule: "missing-" + noun, At: part, Wanted: n.id}
		gap.Text = fmt.Sprintf("needs the %s %q of the %s %q, which %s",
			noun, part.Value, n.id.Kind, n.id.Name, hasOnly(found[0].has))
		if noun == "key" {
			gap.Maker = v.makers[scope{n.id.Kind, n.id.Namespace}]
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

func hasOnly(names map[string]bool) string {
	switch {
	case len(names) == 0:
		return "has none"
	case len(names) > 10:
		return "has only others"
	}
	return "has only " + strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

// selectorGaps finds a selector that matches no pod, and a Service's port that none of its pods has.
func (v *Inventory) selectorGaps(o Object) (gaps []Gap) {
	var selector *yaml.Node
	switch o.ID.Kind + "." + o.ID.Group {
	case "Service.":
		if yamldoc.String(o.Node, "spec", "type") != "ExternalName" {
			selector = yamldoc.Get(o.Node, "spec", "selector")
		}
	case "PodDisruptionBudget.policy":
		selector = yamldoc.Get(o.Node, "spec", "selector", "matchLabels")
	}
	templates, decided := v.pods.selected(o.ID.Namespace, selector)
	if decided && len(templates) == 0 {
		var labels []string
		for key, value := range yamldoc.Pairs(selector) {
			labels = append(labels, key.Value+"="+value.Value)
		}
		text := fmt.Sprintf("selects %s, and no pod in its namespace has those labels", strings.Join(labels, ","))
		return []Gap{{Rule: "empty-selector", At: selector, Text: text, Maker: v.maker(core(podKind, o.ID.Namespace, ""))}}
	}
	for _, port := range find(o.Node, "spec.ports.targetPort") {
		has := func(template *yaml.Node) bool {
			return slices.Contains(values(template, "spec.containers.ports.name", "spec.initContainers.ports.name"), port.Value)
		}
		if len(templates) > 0 && isName(port) && !slices.ContainsFunc(templates, has) {
			text := fmt.Sprintf("sends to the port %q, and none of its pods has a port of that name", port.Value)
			gap := Gap{Rule: "missing-port", At: port, Text: text}
			if slices.ContainsFunc(templates, asksForSidecar) {
				gap.Maker = "a webhook may add a container with that port"
			}
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func asksForSidecar(template *yaml.Node) bool {
	return slices.ContainsFunc(keysOf(template, "metadata.annotations", "metadata.labels"), func(key string) bool {
		return strings.Contains(key, "inject") || strings.Contains(key, "sidecar")
	})
}

// probeGaps finds the probes that name a port which their container does not have, and so always fail.
func probeGaps(o Object) (gaps []Gap) {
	for _, container := range find(templateOf(o), "spec.containers", "spec.initContainers") {
		for _, probe := range find(container, "livenessProbe", "readinessProbe", "startupProbe") {
			for _, port := range find(probe, "httpGet.port", "tcpSocket.port") {
				if isName(port) && !slices.Contains(values(container, "ports.name"), port.Value) {
					text := fmt.Sprintf("probes the port %q, and its container has no port of that name", port.Value)
					gaps = append(gaps, Gap{Rule: "missing-port", At: port, Text: text})
				}
			}
		}
	}
	return gaps
}

func isName(port *yaml.Node) bool {
	_, err := strconv.Atoi(port.Value)
	return err != nil && port.Value != ""
}
