package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
)

const (
	// userMark is the login name of the users that we made. Only an administrator can set that field.
	userMark = "idpbuilder"
	// organizationMark is the description of the organizations that we made.
	organizationMark = "Made by idpbuilder"
)

// Refusal is an error that trying again does not mend.
type Refusal struct{ error }

// explain says what was being done, and marks the answers that will not change.
func explain(doing string, response *sdk.Response, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s in Gitea: %w", doing, err)
	if status(response)/100 == 4 && status(response) != http.StatusUnauthorized {
		return Refusal{err}
	}
	return err
}

// EnsureUser makes a user, or makes sure that one that we made can log in with the password.
func (c *Client) EnsureUser(ctx context.Context, name, password string) error {
	api, err := c.api(ctx, sdk.SetToken(c.Token))
	if err != nil {
		return err
	}
	user, response, err := api.GetUserInfo(name)
	switch {
	case status(response) == http.StatusNotFound:
		_, response, err = api.AdminCreateUser(sdk.CreateUserOption{Username: name, LoginName: userMark, Email: name + "@idpbuilder.invalid",
			Password: password, MustChangePassword: new(false)})
		return explain("making the user "+name, response, err)
	case err != nil:
		return explain("reading the user "+name, response, err)
	case user.LoginName != userMark:
		return Refusal{fmt.Errorf("the name %s is taken in Gitea by an account that no package made: rename or delete it there, or choose another name", name)}
	}
	own, err := c.api(ctx, sdk.SetBasicAuth(name, password))
	if err != nil {
		return err
	}
	if _, response, err = own.GetMyUserInfo(); status(response)/100 == 4 {
		response, err = api.AdminEditUser(name, sdk.EditUserOption{LoginName: userMark, Password: password, MustChangePassword: new(false), ProhibitLogin: new(false)})
	}
	return explain("setting the password of "+name, response, err)
}

// EnsureOrganization makes an organization and its teams. Teams and members that others have added stay.
func (c *Client) EnsureOrganization(ctx context.Context, wanted spec.Organization) error {
	api, err := c.api(ctx, sdk.SetToken(c.Token))
	if err != nil {
		return err
	}
	_, response, err := api.GetOrg(wanted.Name)
	if status(response) == http.StatusNotFound {
		_, response, err = api.CreateOrg(sdk.CreateOrgOption{Name: wanted.Name, Description: organizationMark, Visibility: sdk.VisibleTypePublic})
	}
	if err != nil {
		return explain("making the organization "+wanted.Name, response, err)
	}
	for _, team := range wanted.Teams {
		if err := ensureTeam(api, wanted.Name, team); err != nil {
			return err
		}
	}
	return nil
}

func ensureTeam(api *sdk.Client, organization string, wanted spec.Team) error {
	team, err := findTeam(api, organization, wanted.Name)
	if err != nil {
		return err
	}
	units := map[string]string{}
	for _, unit := range []sdk.RepoUnitType{sdk.RepoUnitCode, sdk.RepoUnitIssues, sdk.RepoUnitPulls, sdk.RepoUnitWiki,
		sdk.RepoUnitReleases, sdk.RepoUnitProjects, sdk.RepoUnitPackages, sdk.RepoUnitActions} {
		units[string(unit)] = wanted.Permission
	}
	var response *sdk.Response
	permission := sdk.AccessMode(wanted.Permission)
	switch {
	case team == nil:
		team, response, err = api.CreateTeam(organization, sdk.CreateTeamOption{Name: wanted.Name, Permission: permission, UnitsMap: units,
			CanCreateOrgRepo: wanted.CreateRepositories, IncludesAllRepositories: true})
	case team.UnitsMap[string(sdk.RepoUnitCode)] != wanted.Permission || team.CanCreateOrgRepo != wanted.CreateRepositories || !team.IncludesAllRepositories:
		response, err = api.EditTeam(team.ID, sdk.EditTeamOption{Name: wanted.Name, Permission: permission, UnitsMap: units,
			CanCreateOrgRepo: &wanted.CreateRepositories, IncludesAllRepositories: new(true)})
	}
	if err != nil {
		return explain("making the team "+organization+"/"+wanted.Name, response, err)
	}
	for _, member := range wanted.Members {
		if response, err := api.AddTeamMember(team.ID, member.Value); err != nil {
			return explain("adding "+member.Value+" to "+organization+"/"+wanted.Name, response, err)
		}
	}
	return nil
}

// OAuthCredentials identify a client to Gitea.
type OAuthCredentials struct {
	ID     string
	Secret string
}

// EnsureOAuthClient returns known if Gitea has that client as wanted, and otherwise a new client's credentials.
func (c *Client) EnsureOAuthClient(ctx context.Context, wanted spec.OAuthClient, known OAuthCredentials) (OAuthCredentials, error) {
	api, err := c.api(ctx, sdk.SetToken(c.Token))
	if err != nil {
		return known, err
	}
	client, err := findOAuthClient(api, wanted.Name)
	if err != nil || client != nil && client.ClientID == known.ID && slices.Equal(client.RedirectURIs, wanted.RedirectURIs) {
		return known, err
	}
	// An update would change the secret and keep the ID, and after a crash nothing would show that ours is stale.
	if client != nil {
		if response, err := api.DeleteOauth2(client.ID); err != nil {
			return known, explain("replacing the OAuth client "+wanted.Name, response, err)
		}
	}
	client, response, err := api.CreateOauth2(sdk.CreateOauth2Option{Name: wanted.Name, RedirectURIs: wanted.RedirectURIs, ConfidentialClient: true})
	if err != nil {
		return known, explain("making the OAuth client "+wanted.Name, response, err)
	}
	return OAuthCredentials{client.ClientID, client.ClientSecret}, nil
}

func findTeam(api *sdk.Client, organization, name string) (*sdk.Team, error) {
	return find("the teams of "+organization, func(team *sdk.Team) bool { return team.Name == name }, func(page sdk.ListOptions) ([]*sdk.Team, *sdk.Response, error) {
		return api.ListOrgTeams(organization, sdk.ListTeamsOptions{ListOptions: page})
	})
}

func findOAuthClient(api *sdk.Client, name string) (*sdk.Oauth2, error) {
	return find("the OAuth clients", func(client *sdk.Oauth2) bool { return client.Name == name }, func(page sdk.ListOptions) ([]*sdk.Oauth2, *sdk.Response, error) {
		return api.ListOauth2(sdk.ListOauth2Option{ListOptions: page})
	})
}

// find pages through a list. It returns nil when nothing matches, or when the list's owner is gone.
func find[T any](what string, match func(*T) bool, list func(sdk.ListOptions) ([]*T, *sdk.Response, error)) (*T, error) {
	for page := 1; ; page++ {
		items, response, err := list(sdk.ListOptions{Page: page, PageSize: 50})
		if status(response) == http.StatusNotFound {
			return nil, nil
		}
		if err != nil || len(items) == 0 {
			return nil, explain("listing "+what, response, err)
		}
		if i := slices.IndexFunc(items, match); i >= 0 {
			return items[i], nil
		}
	}
}
