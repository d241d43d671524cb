package gitea

import "github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"

// The kinds of Ref.
const (
	kindMember       = "member"
	kindTeam         = "team"
	kindOAuthClient  = "oauthClient"
	kindUser         = "user"
	kindOrganization = "organization"
)

// Ref names something that a package has in Gitea. Its JSON form is part of the record.
type Ref struct {
	Kind         string `json:"kind"`
	Organization string `json:"organization,omitempty"`
	Team         string `json:"team,omitempty"`
	Name         string `json:"name"`
}

// Refs lists what a package asks for, in an order in which it can be removed.
func Refs(wanted spec.Gitea) []Ref {
	var refs []Ref
	for _, organization := range wanted.Organizations {
		for _, team := range organization.Teams {
			for _, member := range team.Members {
				refs = append(refs, Ref{kindMember, organization.Name, team.Name, member.Value})
			}
			refs = append(refs, Ref{Kind: kindTeam, Organization: organization.Name, Name: team.Name})
		}
		refs = append(refs, Ref{Kind: kindOrganization, Name: organization.Name})
	}
	for _, client := range wanted.OAuthClients {
		refs = append(refs, Ref{Kind: kindOAuthClient, Name: client.Name})
	}
	for _, user := range wanted.Users {
		refs = append(refs, Ref{Kind: kindUser, Name: user.Name})
	}
	return refs
}

// Teams returns the teams among refs. The result is never nil.
func Teams(refs []Ref) []Ref {
	teams := []Ref{}
	for _, ref := range refs {
		if ref.Kind == kindTeam {
			teams = append(teams, ref)
		}
	}
	return teams
}
