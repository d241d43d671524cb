//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

// TestClustersTakeover has this binary take over a cluster from the last release, or from E2E_RELEASED_BINARY.
func TestClustersTakeover(t *testing.T) {
	c := newCluster(t, "e2e-takeover", "19343")
	// The package's name server runs the cluster's own image of CoreDNS, so the cluster comes first.
	c.createWith(t, latestRelease(), "--core-only")
	const address = "192.0.2.10"
	dir := write(t, c.zonePackage(t, "shop", address),
		"-- manifests/db.yaml --\n"+dataClaim("")+"---\n"+dataWriter()+"-- manifests/a.yaml --\n"+configMap("a", "first"))
	editFile(t, dir, "package.yaml", "\nspec:\n", `
spec:
  secrets: [{name: admin, namespaces: [shop], generate: [password]}]
  gitea:
    users: [{name: shop-bot, secret: {name: bot, namespaces: [shop]}}]
    organizations: [{name: acme, teams: [{name: bots, permission: read, members: [shop-bot]}]}]
    oauthClients:
      - {name: Shop, redirectURIs: ["${idp.url.shop}/callback"], secret: {name: client, namespaces: [shop]}}
`)
	c.createWith(t, latestRelease(), "-p", dir)
	api := c.giteaAPI(t)
	api("POST", "/user/repos", `{"name": "by-hand", "auto_init": true}`).ok(t)
	data, before := c.awaitData(t, "shop", "data"), c.identities(t)
	checkWhole := func(when string) {
		t.Helper()
		for what, now := range c.identities(t) {
			equal(t, when+": no change in "+what, now == before[what], true)
		}
		c.checkKept(t, data)
		equal(t, when+": the zone resolves", c.resolves(t, "www.shop.test", address), true)
	}

	taken := decode[outcome](t, c.idp(t, "create", "--timeout", "10m", "-o", "json"))
	equal(t, "the stored package's state", taken.app(t, "shop").State, "healthy")
	checkWhole("after the takeover")
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
	c.idp(t, "status")

	// The team and the claim were made by the release, with none of the marks that this binary may give them.
	editFile(t, dir, "manifests/a.yaml", "first", "second")
	editFile(t, dir, "package.yaml", "permission: read", "permission: write")
	deleteFile(t, dir, "manifests/db.yaml")
	contains(t, c.attempt(t, "sync").ok(t).stderr, data.String())
	equal(t, "the edited value", c.field(t, "shop", "configmap/a", ".data.value"), "second")
	contains(t, api("GET", "/orgs/acme/teams/search?q=bots", "").ok(t), `"repo.code":"write"`)
	checkWhole("after an edit")

	c.attempt(t, "package", "remove", "shop").ok(t)
	c.checkKept(t, data)
	equal(t, "the removed package's object", c.exists(t, "shop", "configmap/a"), false)
	eventually(t, "the zone is gone", func() bool { return !c.resolves(t, "www.shop.test", address) })
	for _, path := range []string{"/repos/" + c.repositoryPath("shop"), "/orgs/acme", "/users/shop-bot"} {
		equal(t, "the status of "+path, api("GET", path, "").status, 404)
	}
	omits(t, api("GET", "/user/applications/oauth2", "").ok(t), `"Shop"`)
	contains(t, api("GET", "/repos/giteaAdmin/by-hand/raw/README.md", "").ok(t), "by-hand")
	c.attempt(t, "package", "remove", "shop", "--delete-volumes").ok(t)
	c.awaitDeleted(t, data)
}

// identities returns, by description, what would differ if a part of the takeover's platform had been made anew.
func (c *cluster) identities(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{
		"Argo CD's password": c.secret(t, "argocd").Password,
		"Gitea's password":   c.secret(t, "gitea").Password,
		"the CA":             c.idp(t, "get", "ca"),
		"the Application":    c.field(t, "argocd", "application/shop", ".metadata.uid"),
	}
	for _, name := range []string{"admin", "bot", "client"} {
		found["the Secret "+name] = c.field(t, "shop", "secret/"+name, ".data")
	}
	type entry struct {
		ID       int
		Name     string
		ClientID string `json:"client_id"`
	}
	api := c.giteaAPI(t)
	lists := []string{"/admin/users", "/orgs", "/orgs/acme/teams", "/user/applications/oauth2", "/user/repos"}
	for _, list := range lists {
		found["Gitea's "+list] = fmt.Sprint(decode[[]entry](t, api("GET", list, "").ok(t)))
	}
	return found
}
