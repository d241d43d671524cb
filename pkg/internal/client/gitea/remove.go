package gitea

import (
	"cmp"
	"context"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"
)

// Remove takes away what a package had, if it exists and we made it. clientIDs are those of our OAuth clients.
// A user or an organization that holds other people's work stays unless withData is set, and the note then says so.
func (c *Client) Remove(ctx context.Context, ref Ref, clientIDs []string, withData bool) (note string, err error) {
	api := c.api(ctx)
	var response *sdk.Response
	switch ref.Kind {
	case kindMember, kindTeam:
		var team *sdk.Team
		team, err = findTeam(api, ref.Organization, named(cmp.Or(ref.Team, ref.Name)))
		switch {
		case team == nil || !marked(team.Description):
			return "", err
		case ref.Kind == kindMember:
			response, err = api.RemoveTeamMember(team.ID, ref.Name)
		default:
			response, err = api.DeleteTeam(team.ID)
		}
	case kindOAuthClient:
		var client *sdk.Oauth2
		if client, err = findOAuthClient(api, ref.Name, clientIDs); client != nil {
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
