// Package spec defines the Package document, with which a package adds to what others share.
package spec

import "github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"

// The type of a Package document.
const (
	Group      = "idpbuilder.dev"
	APIVersion = Group + "/v1alpha1"
	Kind       = "Package"
)

// Package is the whole document. What editors show for each field is in descriptions.
type Package struct {
	APIVersion string   `json:"apiVersion" jsonschema:"enum=idpbuilder.dev/v1alpha1"`
	Kind       string   `json:"kind" jsonschema:"enum=Package"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec,omitempty"`
}

// Metadata names a package.
type Metadata struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Spec is what a package needs and gives.
type Spec struct {
	Description     string           `json:"description,omitempty"`
	Aliases         []Name           `json:"aliases,omitempty"`
	Requires        Requirements     `json:"requires,omitempty"`
	Architectures   []Name           `json:"architectures,omitempty"`
	Values          map[string]any   `json:"values,omitempty"`
	ValuesSchema    map[string]any   `json:"valuesSchema,omitempty"`
	Images          []Image          `json:"images,omitempty"`
	Secrets         []Secret         `json:"secrets,omitempty"`
	Gitea           Gitea            `json:"gitea,omitempty"`
	ArgoCD          ArgoCD           `json:"argocd,omitempty"`
	DNS             []Zone           `json:"dns,omitempty"`
	ExtensionPoints []ExtensionPoint `json:"extensionPoints,omitempty"`
	Extends         []Extension      `json:"extends,omitempty"`
	Patches         []Patch          `json:"patches,omitempty"`
	Links           []Link           `json:"links,omitempty"`
	Tests           Tests            `json:"tests,omitempty"`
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
	Path   string `json:"path"`
}

// Extension adds a value to the list behind a point.
type Extension struct {
	Located
	Point    string `json:"point"`
	Value    Node   `json:"value"`
	Optional bool   `json:"optional,omitempty"`
}

// Patch is a strategic merge patch or a JSON patch.
type Patch struct {
	Located
	Target   Target `json:"target,omitempty"`
	Patch    Node   `json:"patch"`
	Optional bool   `json:"optional,omitempty"`
}

// Target selects documents. An empty field matches any.
type Target struct {
	Package   string `json:"package,omitempty"`
	Group     string `json:"group,omitempty"`
	Version   string `json:"version,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Path      string `json:"path,omitempty"`
}

// Link is an address worth showing.
type Link struct {
	Located
	Name string `json:"name"`
	URL  string `json:"url"`
}
