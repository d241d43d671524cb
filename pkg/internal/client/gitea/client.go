// Package gitea publishes directories to the platform's Gitea.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	sdk "code.gitea.io/sdk/gitea"
)

const tokenName = "idpbuilder"

// Client acts as Gitea's administrator.
type Client struct {
	// URL is where Gitea answers, with no trailing slash.
	URL   string
	User  string
	Token string
	// clones holds a *clone for each repository and branch that was published.
	clones sync.Map
}

func (c *Client) api(ctx context.Context, options ...sdk.ClientOption) (*sdk.Client, error) {
	// With no version given, the SDK would ask the server for it each time.
	return sdk.NewClient(c.URL, append(options, sdk.SetContext(ctx), sdk.SetGiteaVersion(""))...)
}

func status(response *sdk.Response) int {
	if response == nil || response.Response == nil {
		return 0
	}
	return response.StatusCode
}

// Login keeps the client's token if Gitea accepts it, and otherwise makes a new one with the password.
func (c *Client) Login(ctx context.Context, password string) error {
	if c.Token != "" {
		api, err := c.api(ctx, sdk.SetToken(c.Token))
		if err != nil {
			return err
		}
		if _, response, err := api.GetMyUserInfo(); status(response) != http.StatusUnauthorized {
			return err
		}
	}
	api, err := c.api(ctx, sdk.SetBasicAuth(c.User, password))
	if err != nil {
		return err
	}
	// Gitea shows a token only once, and refuses a second of the same name.
	if response, err := api.DeleteAccessToken(tokenName); err != nil && status(response) != http.StatusNotFound {
		return fmt.Errorf("logging in to Gitea as %s: %w", c.User, err)
	}
	token, _, err := api.CreateAccessToken(sdk.CreateAccessTokenOption{Name: tokenName, Scopes: []sdk.AccessTokenScope{sdk.AccessTokenScopeAll}})
	if err != nil {
		return fmt.Errorf("making a token for %s in Gitea: %w", c.User, err)
	}
	c.Token = token.Token
	return nil
}

// Delete deletes a repository, if it exists.
func (c *Client) Delete(ctx context.Context, name string) error {
	api, err := c.api(ctx, sdk.SetToken(c.Token))
	if err != nil {
		return err
	}
	if response, err := api.DeleteRepo(c.User, name); err != nil && status(response) != http.StatusNotFound {
		return fmt.Errorf("deleting the repository %s: %w", name, err)
	}
	return nil
}

func (c *Client) create(ctx context.Context, name, branch string) error {
	api, err := c.api(ctx, sdk.SetToken(c.Token))
	if err != nil {
		return err
	}
	_, response, err := api.CreateRepo(sdk.CreateRepoOption{Name: name, DefaultBranch: branch,
		Description: "Published by idpbuilder, which overwrites changes made here"})
	if status(response) == http.StatusConflict {
		return nil
	}
	return err
}
