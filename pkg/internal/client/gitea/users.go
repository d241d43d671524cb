package gitea

import (
	"context"
	"fmt"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"
)

// userMark is the login name of the users that we made. Only an administrator can set that field.
const userMark = "idpbuilder"

// EnsureUser makes a user, or makes sure that one that we made can log in with the password.
func (c *Client) EnsureUser(ctx context.Context, name, password string) error {
	api := c.api(ctx)
	user, response, err := api.GetUserInfo(name)
	switch {
	case status(response) == http.StatusNotFound:
		_, response, err = api.AdminCreateUser(sdk.CreateUserOption{
			Username: name, LoginName: userMark, Email: name + "@idpbuilder.invalid",
			Password: password, MustChangePassword: new(false),
		})
		return explain("making the user "+name, response, err)
	case err != nil:
		return explain("reading the user "+name, response, err)
	case user.LoginName != userMark:
		return taken("an account", name)
	}
	if _, response, err = c.apiAs(ctx, sdk.SetBasicAuth(name, password)).GetMyUserInfo(); status(response)/100 == 4 {
		response, err = api.AdminEditUser(name, sdk.EditUserOption{
			LoginName: userMark, Password: password, MustChangePassword: new(false), ProhibitLogin: new(false),
		})
	}
	return explain("setting the password of "+name, response, err)
}

func taken(by, name string) error {
	return Refusal{fmt.Errorf("the name %s is taken in Gitea by %s that no package made: "+
		"rename or delete it there, or choose another name", name, by)}
}

func removeUser(api *sdk.Client, name string, withData bool) (note string, _ *sdk.Response, _ error) {
	user, response, err := api.GetUserInfo(name)
	if err != nil || user.LoginName != userMark {
		return "", response, err
	}
	empty, response, err := vacate(api, name, withData)
	if err != nil {
		return "", response, err
	}
	if !empty {
		response, err = api.AdminEditUser(name, sdk.EditUserOption{LoginName: userMark, ProhibitLogin: new(true)})
		return "the Gitea user " + name + " has repositories or images, so it stays, but can no longer log in", response, err
	}
	// Gitea deletes no user who is still a member of an organization.
	if response, err := leaveOrganizations(api, name); err != nil {
		return "", response, err
	}
	response, err = api.AdminDeleteUser(name)
	return "", response, err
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
