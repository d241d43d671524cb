// Package spec defines the Package document, with which a package adds to what others share.
package spec

import "github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"

// The type of a Package document.
const (
	Group      = "idpbuilder.dev"
	APIVersion = Group + "/v1alpha1"
	Kind       = "Package"
)

// Package is the whole document. The description tags are what editors show.
type Package struct {
	APIVersion string   `json:"apiVersion" jsonschema:"enum=idpbuilder.dev/v1alpha1"`
	Kind       string   `json:"kind" jsonschema:"enum=Package"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec,omitempty"`
}

// Metadata names a package.
type Metadata struct {
	Name        string            `json:"name" jsonschema_description:"The package's identity: a DNS label."`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Spec is what a package needs and gives.
type Spec struct {
	Description     string           `json:"description,omitempty"`
	Aliases         []Name           `json:"aliases,omitempty" jsonschema_description:"Other Application names that displace this package when it is built in."`
	Requires        Requirements     `json:"requires,omitempty" jsonschema_description:"Packages that must be healthy first. A built-in one is added by itself."`
	Architectures   []Name           `json:"architectures,omitempty" jsonschema_description:"The only architectures that its images run on, such as amd64."`
	Values          map[string]any   `json:"values,omitempty" jsonschema_description:"Defaults for ${values.NAME}, which also give the types."`
	ValuesSchema    map[string]any   `json:"valuesSchema,omitempty" jsonschema_description:"A JSON Schema that the values must pass."`
	Secrets         []Secret         `json:"secrets,omitempty" jsonschema_description:"Secrets with random values, made once and never kept in Git."`
	Gitea           Gitea            `json:"gitea,omitempty" jsonschema_description:"Users, organizations and OAuth clients to make in Gitea."`
	ArgoCD          ArgoCD           `json:"argocd,omitempty" jsonschema_description:"Accounts to make in Argo CD."`
	DNS             []Zone           `json:"dns,omitempty" jsonschema_description:"DNS zones that a Service answers for the cluster's pods."`
	ExtensionPoints []ExtensionPoint `json:"extensionPoints,omitempty" jsonschema_description:"Lists that other packages may add to."`
	Extends         []Extension      `json:"extends,omitempty" jsonschema_description:"Additions to lists that other packages or the core offer."`
	Patches         []Patch          `json:"patches,omitempty" jsonschema_description:"Kustomize patches to core objects, Applications and published documents."`
	Links           []Link           `json:"links,omitempty" jsonschema_description:"Addresses to show when create ends."`
}

// Located is embedded by the types that remember where they were written.
type Located struct {
	At problem.Place `json:"-"`
}

// Name is a string that remembers where it was written.
type Name struct {
	Located
	Value string
}

// Secret asks for a Secret of the same content in each namespace.
type Secret struct {
	Located
	Name       string   `json:"name"`
	Namespaces []string `json:"namespaces"`
	Generate   []string `json:"generate" jsonschema_description:"The keys, each of which gets a random value."`
}

// Zone sends a DNS zone's queries to a Service.
type Zone struct {
	Located
	Zone    string  `json:"zone"`
	Service Service `json:"service"`
}

// Service is a DNS server in the cluster.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Port      int    `json:"port,omitempty" jsonschema:"default=53"`
}

// ExtensionPoint offers a list by name. Several may share a name.
type ExtensionPoint struct {
	Located
	Name   string `json:"name"`
	Target Target `json:"target"`
	Path   string `json:"path" jsonschema_description:"A Crossplane field path, such as spec.parameters[1].enum."`
}

// Extension adds a value to the list behind a point.
type Extension struct {
	Located
	Point    string `json:"point" jsonschema_description:"PACKAGE/NAME"`
	Value    Node   `json:"value"`
	Optional bool   `json:"optional,omitempty" jsonschema_description:"Do nothing when the package is not installed."`
}

// Patch is a strategic merge patch or a JSON patch.
type Patch struct {
	Located
	Target   Target `json:"target,omitempty"`
	Patch    Node   `json:"patch" jsonschema_description:"A strategic merge patch or a list of JSON patch operations, as text or as YAML."`
	Optional bool   `json:"optional,omitempty" jsonschema_description:"Do nothing when nothing matches."`
}

// Target selects documents. An empty field matches any.
type Target struct {
	Package   string `json:"package,omitempty" jsonschema_description:"A package, or one of argocd, gitea, nginx and coredns."`
	Group     string `json:"group,omitempty"`
	Version   string `json:"version,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Link is an address worth showing.
type Link struct {
	Located
	Name string `json:"name"`
	URL  string `json:"url"`
}
