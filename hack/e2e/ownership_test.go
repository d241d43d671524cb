//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// TestClustersGiteaOwnership starts from a cluster of 60b084f, which put no mark on teams, or of E2E_RELEASED_BINARY.
func TestClustersGiteaOwnership(t *testing.T) {
	c := newCluster(t, "e2e-ownership", "19743")
	asking := func(teams, clients string) string {
		return newPackage(t, "shop", "-- manifests/a.yaml --\n"+configMap("a", "1")+"-- manifests/.env --\nTOKEN=a\n"+
			packageYAML("shop", "  gitea: {organizations: [{name: acme, teams: ["+teams+"]}], oauthClients: ["+clients+"]}"))
	}
	client := func(name string) string {
		return "{name: " + name + ", redirectURIs: ['https://a.test/'], secret: {name: " + name + ", namespaces: [shop]}}"
	}
	c.createWith(t, latestRelease(), "--core-only", "-p", asking("{name: ours}", client("ours")))

	api := c.giteaAPI(t)
	const repository, clients = "/repos/giteaAdmin/idpbuilder-e2e-ownership-shop-manifests", "/user/applications/oauth2"
	api("POST", "/orgs/acme/teams", `{"name": "theirs", "permission": "read", "units": ["repo.code"]}`).ok(t)
	theirClient := decode[map[string]any](t,
		api("POST", clients, `{"name": "theirs", "redirect_uris": ["https://b.test/"]}`).ok(t))["client_id"].(string)
	api("POST", repository+"/contents/by-hand.txt", `{"message": "Add a note", "content": "YQ=="}`).ok(t)
	ourClient := c.field(t, "shop", "secret/ours", ".data.client-id")

	// The record lists the name after the first try, which must not make it ours at the second.
	both := client("ours") + ", " + client("theirs")
	clashing := asking("{name: ours, permission: write}, {name: theirs, permission: admin}", both)
	for range 2 {
		contains(t, c.try(t, c.createArgs("--upgrade", "-p", clashing)...).exits(t, 1).failure(), "acme/theirs is taken")
	}
	mended := c.try(t, c.createArgs("-p", asking("{name: ours, permission: write}", both))...).ok(t)
	contains(t, mended.stderr, `"Add a note" by giteaAdmin`)
	contains(t, api("GET", "/orgs/acme/teams/search?q=ours", "").ok(t), `"repo.code":"write"`)
	equal(t, "our client's ID", c.field(t, "shop", "secret/ours", ".data.client-id"), ourClient)
	equal(t, "the status for the .env file", api("GET", repository+"/raw/.env", "").status, 404)

	removed := c.try(t, "package", "remove", "shop", "--name", c.name).ok(t)
	contains(t, removed.stderr, "no package made its team theirs")
	teams, left := api("GET", "/orgs/acme/teams", "").ok(t), api("GET", clients, "").ok(t)
	contains(t, teams+left, `"name":"theirs"`, theirClient)
	equal(t, "our team is left", strings.Contains(teams, `"name":"ours"`), false)
	equal(t, "the clients that are left", strings.Count(left, "client_id"), 1)
}
