package gitea

import (
	"context"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"
)

// Remove takes away what a package had, if it exists. A user or an organization that holds repositories
// or images stays unless withData is set, and the note then says so.
func (c *Client) Remove(ctx context.Context, ref Ref, withData bool) (note string, err error) {
	api, err := c.api(ctx, sdk.SetToken(c.Token))
	if err != nil {
		return "", err
	}
	var response *sdk.Response
	switch ref.Kind {
	case kindMember:
		var team *sdk.Team
		if team, err = findTeam(api, ref.Organization, ref.Team); team != nil {
			response, err = api.RemoveTeamMember(team.ID, ref.Name)
		}
	case kindTeam:
		var team *sdk.Team
		if team, err = findTeam(api, ref.Organization, ref.Name); team != nil {
			response, err = api.DeleteTeam(team.ID)
		}
	case kindOAuthClient:
		var client *sdk.Oauth2
		if client, err = findOAuthClient(api, ref.Name); client != nil {
			response, err = api.DeleteOauth2(client.ID)
		}
	case kindUser:
		note, response, err = removeUser(api, ref.Name, withData)
	case kindOrganization:
		note, response, err = removeOrganization(api, ref.Name, withData)
	}
	if status(response) == http.StatusNotFound {
		return "", nil
	}
	return note, explain("removing the "+ref.Kind+" "+ref.Name, response, err)
}

func removeUser(api *sdk.Client, name string, withData bool) (string, *sdk.Response, error) {
	user, response, err := api.GetUserInfo(name)
	if err != nil || user.LoginName != userMark {
		return "", response, err
	}
	if empty, response, err := vacate(api, name, withData); err != nil {
		return "", response, err
	} else if empty {
		if response, err := leaveOrganizations(api, name); err != nil {
			return "", response, err
		}
		response, err := api.AdminDeleteUser(name)
		return "", response, err
	}
	response, err = api.AdminEditUser(name, sdk.EditUserOption{LoginName: userMark, ProhibitLogin: new(true)})
	return "the Gitea user " + name + " has repositories or images, so it stays, but can no longer log in", response, err
}

func leaveOrganizations(api *sdk.Client, user string) (*sdk.Response, error) {
	for {
		organizations, response, err := api.ListUserOrgs(user, sdk.ListOrgsOptions{})
		if err != nil || len(organizations) == 0 {
			return response, err
		}
		for _, organization := range organizations {
			if response, err := api.DeleteOrgMembership(organization.Name, user); err != nil {
				return response, err
			}
		}
	}
}

func removeOrganization(api *sdk.Client, name string, withData bool) (string, *sdk.Response, error) {
	organization, response, err := api.GetOrg(name)
	if err != nil || organization.Description != organizationMark {
		return "", response, err
	}
	empty, response, err := vacate(api, name, withData)
	if err != nil || !empty {
		return "the Gitea organization " + name + " has repositories or images, so it stays", response, err
	}
	response, err = api.DeleteOrg(name)
	return "", response, err
}

// vacate reports whether an owner has no repository and no package, after deleting them if it may.
func vacate(api *sdk.Client, owner string, mayDelete bool) (empty bool, _ *sdk.Response, _ error) {
	for {
		repositories, response, err := api.ListUserRepos(owner, sdk.ListReposOptions{})
		if err != nil {
			return false, response, err
		}
		packages, response, err := api.ListPackages(owner, sdk.ListPackagesOptions{})
		if empty = len(repositories)+len(packages) == 0; err != nil || empty || !mayDelete {
			return empty, response, err
		}
		for _, repository := range repositories {
			if response, err := api.DeleteRepo(owner, repository.Name); err != nil {
				return false, response, err
			}
		}
		for _, one := range packages {
			if response, err := api.DeletePackage(owner, one.Type, one.Name, one.Version); err != nil {
				return false, response, err
			}
		}
	}
}
