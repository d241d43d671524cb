package spec

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Gitea is what a package asks for in the platform's Gitea.
type Gitea struct {
	Users         []Account      `json:"users,omitempty" jsonschema_description:"Each Secret gets username and password."`
	Organizations []Organization `json:"organizations,omitempty" jsonschema_description:"Several packages may name one organization, each with teams of its own."`
	OAuthClients  []OAuthClient  `json:"oauthClients,omitempty" jsonschema_description:"OpenID Connect clients. Each Secret gets client-id, client-secret, issuer and ca.crt."`
}

// ArgoCD is what a package asks for in the platform's Argo CD.
type ArgoCD struct {
	Accounts []Account `json:"accounts,omitempty" jsonschema_description:"Local accounts, with the rights that argocd/rbac-policy gives them. Each Secret gets username, password and ca.crt."`
}

// Account is a login with a random password.
type Account struct {
	Located
	Name   string   `json:"name"`
	Secret Delivery `json:"secret"`
}

// Delivery says which Secrets receive what was made.
type Delivery struct {
	Located
	Name       string            `json:"name"`
	Namespaces []string          `json:"namespaces"`
	Labels     map[string]string `json:"labels,omitempty"`
}

// Organization owns repositories and teams.
type Organization struct {
	Located
	Name  string `json:"name"`
	Teams []Team `json:"teams,omitempty"`
}

// Team has rights on all of its organization's repositories. Logins show it as the group ORGANIZATION:TEAM.
type Team struct {
	Located
	Name               string `json:"name"`
	Permission         string `json:"permission,omitempty" jsonschema:"enum=read,enum=write,enum=admin,default=read"`
	CreateRepositories bool   `json:"createRepositories,omitempty"`
	Members            []Name `json:"members,omitempty" jsonschema_description:"Users that this or another package declares."`
}

// OAuthClient is a program that logs users in through Gitea.
type OAuthClient struct {
	Located
	Name         string   `json:"name" jsonschema_description:"What Gitea calls it when it asks a user for consent."`
	RedirectURIs []string `json:"redirectURIs"`
	Secret       Delivery `json:"secret"`
}

// Deliveries returns every Secret that the package is given.
func (s *Spec) Deliveries() []Delivery {
	var all []Delivery
	for _, secret := range s.Secrets {
		all = append(all, Delivery{Located: secret.Located, Name: secret.Name, Namespaces: secret.Namespaces})
	}
	for _, account := range slices.Concat(s.Gitea.Users, s.ArgoCD.Accounts) {
		all = append(all, account.Secret)
	}
	for _, client := range s.Gitea.OAuthClients {
		all = append(all, client.Secret)
	}
	return all
}

func (s *Spec) checkAccounts() problem.List {
	var problems problem.List
	// Narrower than Gitea's rule: it folds case, and reserves some names and endings that have a dot.
	plain := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	name := func(at problem.Place, what, value string) {
		if !plain.MatchString(value) || len(value) > 30 {
			problems.Errorf(at, "the %s name %q is not valid: use up to 30 lower-case letters, digits and single dashes", what, value)
		}
	}
	for _, user := range s.Gitea.Users {
		name(user.At, "user", user.Name)
	}
	for _, account := range s.ArgoCD.Accounts {
		name(account.At, "account", account.Name)
	}
	for _, organization := range s.Gitea.Organizations {
		name(organization.At, "organization", organization.Name)
		for i := range organization.Teams {
			team := &organization.Teams[i]
			name(team.At, "team", team.Name)
			if team.Permission = cmp.Or(team.Permission, "read"); !slices.Contains([]string{"read", "write", "admin"}, team.Permission) {
				problems.Errorf(team.At, "permission %q is not one of read, write and admin", team.Permission)
			}
		}
	}
	for _, client := range s.Gitea.OAuthClients {
		if strings.TrimSpace(client.Name) == "" || len(client.Name) > 255 || len(client.RedirectURIs) == 0 {
			problems.Errorf(client.At, "an OAuth client needs a name of up to 255 bytes, and at least one redirect URI")
		}
		for _, uri := range client.RedirectURIs {
			if u, err := url.Parse(uri); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
				problems.Errorf(client.At, "the redirect URI %q is not a whole http or https URL", uri)
			}
		}
	}
	for _, secret := range s.Deliveries()[len(s.Secrets):] {
		problems.Add(secret.check())
	}
	return problems
}

func (d Delivery) check() (problems problem.List) {
	if len(validation.IsDNS1123Subdomain(d.Name)) > 0 {
		problems.Errorf(d.At, "the Secret name %q is not valid: use lower-case letters, digits, dots and dashes", d.Name)
	}
	if len(d.Namespaces) == 0 {
		problems.Errorf(d.At, "Secret %s needs at least one namespace", d.Name)
	}
	for _, namespace := range d.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			problems.Errorf(d.At, "the namespace %q is not valid: use up to 63 lower-case letters, digits and dashes", namespace)
		}
	}
	for _, fault := range metavalidation.ValidateLabels(d.Labels, field.NewPath("labels")) {
		problems.Errorf(d.At, "%q is not valid in a label of Secret %s", fault.BadValue, d.Name)
	}
	return problems
}
