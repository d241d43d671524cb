package inventory

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// addRights opens a namespace to the kinds that a workload among the objects may write there. That is how a
// chart's Job makes a certificate's Secret, and how an operator installs its own CRDs.
func (v *Inventory) addRights(objects []Object) {
	users, roles := map[yamldoc.Identity]Object{}, map[yamldoc.Identity]Object{}
	var bindings []Object
	for _, o := range objects {
		if pod := yamldoc.Get(templateOf(o), "spec"); pod != nil {
			name := cmp.Or(yamldoc.String(pod, "serviceAccountName"), yamldoc.String(pod, "serviceAccount"), "default")
			users[core(serviceAccount, o.ID.Namespace, name)] = o
		} else if o.ID.Group == rbacGroup && yamldoc.Get(o.Node, "roleRef") != nil {
			bindings = append(bindings, o)
		} else if o.ID.Group == rbacGroup {
			roles[o.ID] = o
		}
	}
	for _, binding := range bindings {
		for _, subject := range find(binding.Node, "subjects") {
			if user, found := users[subjectOf(binding, subject)]; found {
				v.grant(user, binding, rulesOf(roleOf(binding), roles))
			}
		}
	}
}

func subjectOf(binding Object, subject *yaml.Node) yamldoc.Identity {
	namespace := cmp.Or(yamldoc.String(subject, "namespace"), binding.ID.Namespace)
	return core(yamldoc.String(subject, "kind"), namespace, yamldoc.String(subject, "name"))
}

func roleOf(binding Object) yamldoc.Identity {
	ref := yamldoc.Get(binding.Node, "roleRef")
	id := yamldoc.Identity{Group: rbacGroup, Kind: yamldoc.String(ref, "kind"), Name: yamldoc.String(ref, "name")}
	if id.Kind == "Role" {
		id.Namespace = binding.ID.Namespace
	}
	return id
}

// rule is a rule of a role that allows some kind of writing.
type rule struct {
	groups, resources []string
	creates           bool
}

func rulesOf(id yamldoc.Identity, roles map[yamldoc.Identity]Object) (rules []rule) {
	if id.Namespace == "" && slices.Contains([]string{"cluster-admin", "admin", "edit"}, id.Name) {
		return []rule{{groups: []string{Any}, resources: []string{Any}, creates: true}}
	}
	nodes := find(roles[id].Node, "rules")
	if yamldoc.Get(roles[id].Node, "aggregationRule") != nil {
		for _, role := range roles {
			nodes = append(nodes, find(role.Node, "rules")...)
		}
	}
	for _, node := range nodes {
		if verbs := values(node, "verbs"); hasAny(verbs, Any, "create", "update", "patch") {
			r := rule{resources: values(node, "resources"), creates: hasAny(verbs, Any, "create")}
			for _, group := range find(node, "apiGroups") {
				r.groups = append(r.groups, group.Value)
			}
			rules = append(rules, r)
		}
	}
	return rules
}

func (v *Inventory) grant(user, binding Object, rules []rule) {
	why := user.String() + " has the right to make it"
	// A controller with rights everywhere makes things where a resource asks for them, and else only at home.
	// A Job's script may do anything.
	isScript := user.ID.Group == "batch" && binding.ID.Namespace == ""
	namespace := cmp.Or(binding.ID.Namespace, user.ID.Namespace)
	if isScript {
		namespace = Any
	}
	kinds := map[string]string{
		"secrets": secret, "configmaps": configMap, "services": service, "serviceaccounts": serviceAccount,
		"persistentvolumeclaims": claim, "pods": podKind, "deployments": podKind, "statefulsets": podKind,
	}
	installsCRDs := false
	for _, r := range rules {
		for resource, kind := range kinds {
			if hasAny(r.resources, resource, Any) && hasAny(r.groups, Any, "", "apps") {
				v.Open(kind, namespace, why)
			}
		}
		if !r.creates || binding.ID.Namespace != "" {
			continue
		}
		installsCRDs = installsCRDs || hasAny(r.resources, "customresourcedefinitions", Any) &&
			hasAny(r.groups, "apiextensions.k8s.io", Any)
		if isScript && hasAny(r.resources, "namespaces", Any) {
			v.Open(namespaceKind, Any, why)
		}
	}
	for _, r := range rules {
		for _, group := range r.groups {
			if installsCRDs && (group != Any || isScript) {
				v.OpenKinds(domainOf(group), user.String()+" has the right to install its CRD")
			}
		}
	}
}
