//go:build e2e

package e2e

import (
	"net/url"
	"strings"
	"testing"
)

// checkGiteaIsClosed is for a platform that other machines can reach. The repository is a public one.
func (c *cluster) checkGiteaIsClosed(t *testing.T, gitea, repository string) {
	t.Helper()
	client, admin := c.web(t), c.secret(t, "gitea")
	for _, path := range []string{
		"/" + repository,
		"/" + repository + ".git/info/refs?service=git-upload-pack",
		"/api/v1/repos/" + repository,
	} {
		if status := fetch(client, "GET", gitea+path, "").status; status != 303 && status != 401 && status != 403 {
			t.Errorf("with no login, %s has the status %d", path, status)
		}
	}
	known := fetch(client, "GET", gitea+"/api/v1/repos/"+repository, "", "Authorization", "token "+admin.Token)
	contains(t, known.ok(t), `"private":false`)

	const password = "a-visitor's-password"
	form := url.Values{
		"user_name": {"visitor"}, "email": {"visitor@example.test"}, "password": {password}, "retype": {password},
	}
	signUp := fetch(client, "POST", gitea+"/user/sign_up", form.Encode(),
		"Content-Type", "application/x-www-form-urlencoded")
	equal(t, "the status of a sign-up", signUp.status, 403)
}

// checkRegistryWithLogin gives pods a login for Gitea's registry, as the manual says to, and runs an image from it.
func (c *cluster) checkRegistryWithLogin(t *testing.T, host string) {
	t.Helper()
	admin := c.secret(t, "gitea")
	c.kubectl(t, "create", "secret", "docker-registry", "gitea", "-n", "default",
		"--docker-server", host, "--docker-username", admin.Username, "--docker-password", admin.Password)
	c.kubectl(t, "patch", "-n", "default", "serviceaccount/default", "-p", `{"imagePullSecrets": [{"name": "gitea"}]}`)
	c.checkRegistry(t, host)

	// A client with no login first asks for an anonymous token.
	client := c.web(t)
	var bearer string
	if token := fetch(client, "GET", "https://"+host+"/v2/token", ""); token.status == 200 {
		bearer = "Bearer " + decode[struct{ Token string }](t, token.body).Token
	}
	manifest := "https://" + host + "/v2/" + strings.ToLower(admin.Username) + "/greeter/manifests/1"
	equal(t, "the status of a pull with no login", fetch(client, "GET", manifest, "", "Authorization", bearer).status, 401)
}
