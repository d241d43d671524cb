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
	Users         []Account      `json:"users,omitempty"`
	Organizations []Organization `json:"organizations,omitempty"`
	OAuthClients  []OAuthClient  `json:"oauthClients,omitempty"`
}

// ArgoCD is what a package asks for in the platform's Argo CD.
type ArgoCD struct {
	Accounts []Account `json:"accounts,omitempty"`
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
	Members            []Name `json:"members,omitempty"`
}

// OAuthClient is a program that logs users in through Gitea.
type OAuthClient struct {
	Located
	Name         string   `json:"name"`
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
	// Narrower than Gitea's rule, which folds case and reserves some names and endings that have a dot.
	plain := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	name := func(at problem.Place, what, value string, reserved ...string) {
		if !plain.MatchString(value) || len(value) > 30 {
			problems.Errorf(at,
				"the %s name %q is not valid: use up to 30 lower-case letters, digits and single dashes", what, value)
		} else if slices.Contains(reserved, value) {
			problems.Errorf(at, "the %s name %q is reserved by Gitea: choose another", what, value)
		}
	}
	for _, user := range s.Gitea.Users {
		name(user.At, "user", user.Name, ReservedGiteaNames()...)
	}
	for _, account := range s.ArgoCD.Accounts {
		name(account.At, "account", account.Name)
	}
	for _, organization := range s.Gitea.Organizations {
		name(organization.At, "organization", organization.Name, ReservedGiteaNames()...)
		for i := range organization.Teams {
			team := &organization.Teams[i]
			name(team.At, "team", team.Name, "new")
			team.Permission = cmp.Or(team.Permission, "read")
			if !slices.Contains([]string{"read", "write", "admin"}, team.Permission) {
				problems.Errorf(team.At, "permission %q is not one of read, write and admin", team.Permission)
			}
		}
	}
	for _, client := range s.Gitea.OAuthClients {
		problems.Add(client.check())
	}
	for _, secret := range s.Deliveries()[len(s.Secrets):] { // generated Secrets have a check of their own
		problems.Add(secret.check())
	}
	return problems
}

// ReservedGiteaNames returns the otherwise valid names that Gitea 1.25 gives no user or organization.
func ReservedGiteaNames() []string {
	return strings.Fields(`api assets attachments avatar avatars captcha explore ghost gitea-actions issues login
		metrics milestones notifications org pulls repo repo-avatars user v2`)
}

func (c OAuthClient) check() (problems problem.List) {
	if strings.TrimSpace(c.Name) == "" || len(c.Name) > 255 || len(c.RedirectURIs) == 0 {
		problems.Errorf(c.At, "an OAuth client needs a name of up to 255 bytes, and at least one redirect URI")
	}
	for _, uri := range c.RedirectURIs {
		if u, err := url.Parse(uri); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			problems.Errorf(c.At, "the redirect URI %q is not a whole http or https URL", uri)
		}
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
