// Package gitea publishes directories to the platform's Gitea, and keeps the accounts that packages ask for there.
// It changes and deletes only what it made.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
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

// Refusal is an error that trying again does not mend.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Login keeps the client's token if Gitea accepts it, and otherwise makes a new one with the password.
func (c *Client) Login(ctx context.Context, password string) error {
	if c.Token != "" {
		if _, response, err := c.api(ctx).GetMyUserInfo(); status(response) != http.StatusUnauthorized {
			return err
		}
	}
	api := c.apiAs(ctx, sdk.SetBasicAuth(c.User, password))
	// Gitea shows a token only once, and refuses a second of the same name.
	if response, err := api.DeleteAccessToken(tokenName); err != nil && status(response) != http.StatusNotFound {
		return fmt.Errorf("logging in to Gitea as %s: %w", c.User, err)
	}
	token, _, err := api.CreateAccessToken(sdk.CreateAccessTokenOption{
		Name:   tokenName,
		Scopes: []sdk.AccessTokenScope{sdk.AccessTokenScopeAll},
	})
	if err != nil {
		return fmt.Errorf("making a token for %s in Gitea: %w", c.User, err)
	}
	c.Token = token.Token
	return nil
}

func (c *Client) api(ctx context.Context) *sdk.Client { return c.apiAs(ctx, sdk.SetToken(c.Token)) }

func (c *Client) apiAs(ctx context.Context, login sdk.ClientOption) *sdk.Client {
	// The empty version keeps the SDK from asking the server for it, which is the only step that could fail.
	api, _ := sdk.NewClient(c.URL, login, sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return api
}

func status(response *sdk.Response) int {
	if response == nil || response.Response == nil {
		return 0
	}
	return response.StatusCode
}

// explain says what was being done, and marks the answers that will not change. A new login may mend a 401.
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

// find pages through a list. It returns nil when nothing matches, or when the list's owner is gone.
func find[T any](
	what string, match func(*T) bool, list func(sdk.ListOptions) ([]*T, *sdk.Response, error),
) (*T, error) {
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
