// Package inventory knows what a cluster will hold, and finds the references that nothing in it satisfies.
//
// It has three answers. A thing is there, it is missing, or something that cannot be seen into may make it:
// an Application that was not rendered, an operator, or a Job with the right to.
package inventory

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Any stands for every namespace, or every kind.
const Any = "*"

// The kinds that are named often.
const (
	configMap      = "ConfigMap"
	secret         = "Secret"
	service        = "Service"
	serviceAccount = "ServiceAccount"
	claim          = "PersistentVolumeClaim"
	namespaceKind  = "Namespace"
	podKind        = "Pod"
	rbacGroup      = "rbac.authorization.k8s.io"
	gatewayGroup   = "gateway.networking.k8s.io"
)

// Object is a document, with the identity that it has once it is applied.
type Object struct {
	yamldoc.Document
	ID yamldoc.Identity
}

// String names an object as messages do.
func (o Object) String() string { return Describe(o.ID) }

// Describe returns KIND NAMESPACE/NAME, or KIND NAME.
func Describe(id yamldoc.Identity) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Inventory is what one cluster will hold. All is added before anything is looked up.
type Inventory struct {
	parts map[yamldoc.Identity]*parts
	// names has the names of a kind in a namespace, and namespaces the namespaces of a kind and name.
	names, namespaces map[yamldoc.Identity][]string
	// makers says what may make more of a kind in a namespace.
	makers    map[scope]string
	pods      pods
	kinds     kinds
	operators operators
}

type scope struct{ kind, namespace string }

// parts are the keys of a ConfigMap or a Secret, or the ports of a Service.
type parts struct {
	has     map[string]bool
	unknown bool
}

// New returns the inventory of a cluster that has only what Kubernetes itself makes.
func New() *Inventory {
	v := &Inventory{
		parts:      map[yamldoc.Identity]*parts{},
		names:      map[yamldoc.Identity][]string{},
		namespaces: map[yamldoc.Identity][]string{},
		makers:     map[scope]string{},
		pods:       pods{},
		kinds:      kinds{served: map[groupKind]bool{}, makers: map[string]string{}},
		operators:  operators{named: map[[2]string]string{}, mentioned: map[string]string{}},
	}
	v.addKubernetes()
	return v
}

// Add adds the objects that are deployed together, with all that they lead to.
func (v *Inventory) Add(objects []Object) {
	for _, o := range objects {
		v.addObject(o)
		v.pods.add(o)
		v.kinds.add(o)
		if !v.addProducts(o) {
			v.addOperated(o)
		}
	}
	v.addRights(objects)
}

// Provide adds one thing, with its keys or ports.
func (v *Inventory) Provide(id yamldoc.Identity, keys ...string) { v.provide(id, keys...) }

// Open says that more of a kind may appear in a namespace, and why.
func (v *Inventory) Open(kind, namespace, why string) {
	if at := (scope{kind, namespace}); v.makers[at] == "" {
		v.makers[at] = why
	}
}

func (v *Inventory) provide(id yamldoc.Identity, keys ...string) *parts {
	p := v.parts[id]
	if p == nil {
		p = &parts{has: map[string]bool{}}
		v.parts[id] = p
		nameless, anywhere := id, id
		nameless.Name, anywhere.Namespace = "", ""
		v.names[nameless] = append(v.names[nameless], id.Name)
		v.namespaces[anywhere] = append(v.namespaces[anywhere], id.Namespace)
	}
	for _, key := range keys {
		p.has[key] = true
	}
	return p
}

func (v *Inventory) addObject(o Object) {
	p := v.provide(o.ID)
	switch {
	case o.ID.Group != "":
	case o.ID.Kind == service:
		v.provide(o.ID, values(o.Node, "spec.ports.name", "spec.ports.port")...)
		p.unknown = p.unknown || yamldoc.String(o.Node, "spec", "type") == "ExternalName"
	case o.ID.Kind == configMap || o.ID.Kind == secret:
		keys := keysOf(o.Node, "data", "stringData", "binaryData")
		v.provide(o.ID, keys...)
		p.unknown = p.unknown || isFilledIn(o)
	}
}

// addKubernetes adds what the control plane makes.
func (v *Inventory) addKubernetes() {
	for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease", "local-path-storage"} {
		v.provide(core(namespaceKind, "", name))
	}
	for _, name := range []string{"cluster-admin", "admin", "edit", "view"} {
		v.provide(yamldoc.Identity{Group: rbacGroup, Kind: "ClusterRole", Name: name})
	}
	v.provide(yamldoc.Identity{Group: "storage.k8s.io", Kind: "StorageClass", Name: "standard"})
	v.provide(core(serviceAccount, Any, "default"))
	v.provide(core(configMap, Any, "kube-root-ca.crt"), "ca.crt")
	v.provide(core(service, "default", "kubernetes"), "https", "443")
	v.Open(Any, "kube-system", "the cluster has objects of its own in kube-system")
}

func core(kind, namespace, name string) yamldoc.Identity {
	return yamldoc.Identity{Kind: kind, Namespace: namespace, Name: name}
}

// find returns the nodes at paths such as spec.ports.name. It goes through every item of a list on the way.
func find(node *yaml.Node, paths ...string) (found []*yaml.Node) {
	for _, path := range paths {
		found = appendFound(found, node, path)
	}
	return found
}

func appendFound(found []*yaml.Node, node *yaml.Node, path string) []*yaml.Node {
	switch {
	case node == nil || node.Tag == "!!null":
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			found = appendFound(found, item, path)
		}
	case path == "":
		found = append(found, node)
	default:
		key, rest, _ := strings.Cut(path, ".")
		found = appendFound(found, yamldoc.Get(node, key), rest)
	}
	return found
}

// values returns the scalars at some paths that are not empty.
func values(node *yaml.Node, paths ...string) (texts []string) {
	for _, found := range find(node, paths...) {
		if found.Value != "" {
			texts = append(texts, found.Value)
		}
	}
	return texts
}

func keysOf(node *yaml.Node, paths ...string) (keys []string) {
	for _, mapping := range find(node, paths...) {
		for key := range yamldoc.Pairs(mapping) {
			keys = append(keys, key.Value)
		}
	}
	return keys
}

func hasAny(list []string, wanted ...string) bool {
	return slices.ContainsFunc(wanted, func(one string) bool { return slices.Contains(list, one) })
}

func annotationsOf(o Object) []string { return keysOf(o.Node, "metadata.annotations") }
