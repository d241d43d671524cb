package gitea

import (
	"context"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
)

// OAuthCredentials identify a client to Gitea.
type OAuthCredentials struct {
	ID     string
	Secret string
}

// EnsureOAuthClient returns known if Gitea has that client as wanted, and otherwise a new client's credentials.
// A client has no field for a mark, so ours are those with known's ID or one of clientIDs.
// Gitea lets clients share a name, so anyone else's is left beside ours.
func (c *Client) EnsureOAuthClient(
	ctx context.Context, wanted spec.OAuthClient, known OAuthCredentials, clientIDs []string,
) (OAuthCredentials, error) {
	api := c.api(ctx)
	client, err := findOAuthClient(api, wanted.Name, append([]string{known.ID}, clientIDs...))
	if err != nil {
		return known, err
	}
	if client != nil {
		if client.ClientID == known.ID && slices.Equal(client.RedirectURIs, wanted.RedirectURIs) {
			return known, nil
		}
		// An update would change the secret and keep the ID, and after a crash nothing would show that ours is stale.
		if response, err := api.DeleteOauth2(client.ID); err != nil {
			return known, explain("replacing the OAuth client "+wanted.Name, response, err)
		}
	}
	client, response, err := api.CreateOauth2(sdk.CreateOauth2Option{
		Name: wanted.Name, RedirectURIs: wanted.RedirectURIs, ConfidentialClient: true,
	})
	if err != nil {
		return known, explain("making the OAuth client "+wanted.Name, response, err)
	}
	return OAuthCredentials{client.ClientID, client.ClientSecret}, nil
}

func findOAuthClient(api *sdk.Client, name string, clientIDs []string) (*sdk.Oauth2, error) {
	ours := func(client *sdk.Oauth2) bool {
		return client.Name == name && slices.Contains(clientIDs, client.ClientID)
	}
	return find("the OAuth clients", ours, func(page sdk.ListOptions) ([]*sdk.Oauth2, *sdk.Response, error) {
		return api.ListOauth2(sdk.ListOauth2Option{ListOptions: page})
	})
}
