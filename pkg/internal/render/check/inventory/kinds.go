package inventory

import (
	"cmp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

type groupKind struct{ group, kind string }

// kinds has the custom kinds that the cluster will serve.
type kinds struct {
	served map[groupKind]bool
	// makers says what may add kinds, by their group or by some of its labels.
	makers map[string]string
}

// OpenKinds says that more kinds may appear in the groups that have some labels, such as "crossplane.io", and why.
func (v *Inventory) OpenKinds(labels, why string) { v.kinds.open(labels, why) }

func (k kinds) open(labels, why string) {
	if k.makers[labels] == "" && labels != "" {
		k.makers[labels] = why
	}
}

func (k kinds) add(o Object) {
	spec := yamldoc.Get(o.Node, "spec")
	define := func(group string, paths ...string) {
		for _, kind := range values(spec, paths...) {
			k.served[groupKind{group, kind}] = true
			k.open(kind+"/"+group, "its CRD is made from "+o.String())
		}
	}
	switch o.ID.Kind + "." + o.ID.Group {
	case "CustomResourceDefinition.apiextensions.k8s.io", "CompositeResourceDefinition.apiextensions.crossplane.io":
		define(yamldoc.String(spec, "group"), "names.kind", "claimNames.kind")
	case "ConstraintTemplate.templates.gatekeeper.sh":
		define("constraints.gatekeeper.sh", "crd.spec.names.kind")
	case "ResourceGraphDefinition.kro.run":
		define(cmp.Or(yamldoc.String(spec, "schema", "group"), "kro.run"), "schema.kind")
	case "APIService.apiregistration.k8s.io":
		k.open(yamldoc.String(spec, "group"), o.String()+" serves it")
	case "Provider.pkg.crossplane.io", "Function.pkg.crossplane.io":
		why := "its CRD may come with " + o.String()
		k.open("upbound.io", why)
		k.open("crossplane.io", why)
		if source := yamldoc.String(spec, "package"); !strings.Contains(source, "upbound/") &&
			!strings.Contains(source, "crossplane-contrib/") && o.ID.Kind == "Provider" {
			k.open(Any, why) // Another publisher's groups could be called anything.
		}
	case "Configuration.pkg.crossplane.io", "Promise.platform.kratix.io":
		k.open(Any, "its CRD may come with "+o.String())
	}
}

// Kind judges a kind for which no schema is known. It says what may bring the kind, or else gives a hint.
func (v *Inventory) Kind(id yamldoc.Identity) (why, hint string) {
	k := v.kinds
	if why := k.makers[id.Kind+"/"+id.Group]; why != "" {
		return why, ""
	}
	labels := strings.SplitN(id.Group, ".", 10)
	for start := range labels {
		for end := len(labels); end > start; end-- {
			if why := k.makers[strings.Join(labels[start:end], ".")]; why != "" {
				return why, ""
			}
		}
	}
	var siblings, groups []string
	for other := range k.served {
		if other.group == id.Group {
			siblings = append(siblings, other.kind)
		} else if other.kind == id.Kind {
			groups = append(groups, other.group)
		}
	}
	// A group's CRDs come together, so a kind that is nearly one of them is a slip, whatever else may be installed.
	hint = cmp.Or(problem.Suggest(id.Kind, siblings), problem.Suggest(id.Group, groups))
	if hint == "" {
		return k.makers[Any], ""
	}
	return "", hint
}

// domainOf returns the labels that a project's groups have in common.
func domainOf(group string) string {
	labels := strings.Split(group, ".")
	if len(labels) <= 2 || strings.HasSuffix(group, "k8s.io") {
		return group
	}
	return strings.Join(labels[len(labels)-2:], ".")
}
