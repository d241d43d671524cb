//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// browser is one user's client, with cookies.
type browser struct {
	*http.Client
	user, password string
}

// browser returns that of a user whom the sso package has made.
func (c *cluster) browser(t *testing.T, user string) *browser {
	t.Helper()
	b := &browser{Client: c.web(t), user: user}
	b.Jar, _ = cookiejar.New(nil)
	for _, shown := range decode[[]secret](t, c.idp(t, "get", "secrets", "-p", "sso", "-o", "json")) {
		if shown.Data["username"] == user {
			b.password = shown.Data["password"]
			return b
		}
	}
	t.Fatalf("get secrets does not show %s", user)
	return nil
}

// signIn follows redirects from an address and fills in Gitea's forms, and returns the page that it ends on.
func (b *browser) signIn(t *testing.T, address string) string {
	t.Helper()
	forms := regexp.MustCompile(`(?s)<form[^>]* action="([^"]*/(?:user/login|login/oauth/grant))"(.*?)</form>`)
	hidden := regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)
	at, err := url.Parse(address)
	current := fetch(b.Client, "GET", address, "")
	for step := 0; step < 20 && err == nil; step++ {
		if current.status/100 == 3 {
			if at, err = at.Parse(current.header.Get("Location")); err == nil {
				current = fetch(b.Client, "GET", at.String(), "")
			}
			continue
		}
		if current.status != 200 {
			t.Fatalf("%s%s: status %d: %.500s", at.Host, at.Path, current.status, current.body)
		}
		form := forms.FindStringSubmatch(current.body)
		if form == nil {
			return current.body
		}
		values := url.Values{"granted": {"true"}}
		if strings.HasSuffix(form[1], "/user/login") {
			values = url.Values{"user_name": {b.user}, "password": {b.password}}
		}
		for _, input := range hidden.FindAllStringSubmatch(form[2], -1) {
			values.Set(input[1], html.UnescapeString(input[2]))
		}
		if at, err = at.Parse(form[1]); err == nil {
			current = fetch(b.Client, "POST", at.String(), values.Encode(), "Content-Type", "application/x-www-form-urlencoded")
		}
	}
	t.Fatalf("signing in at %s does not end: %v", address, err)
	return ""
}

// send makes a JSON request with the browser's cookies.
func (b *browser) send(method, url, body string, headers ...string) page {
	return fetch(b.Client, method, url, body, append(headers, "Content-Type", "application/json")...)
}

// newDeveloper returns the browser of a new member of platform:developers, who has consented to no client.
func (c *cluster) newDeveloper(t *testing.T, name string) *browser {
	t.Helper()
	b := &browser{Client: c.web(t), user: name, password: rand.Text()}
	b.Jar, _ = cookiejar.New(nil)
	admin, token := &browser{Client: c.web(t)}, "token "+c.secret(t, "gitea").Token
	call := func(method, path, body string) string {
		return admin.send(method, c.url("gitea")+"/api/v1/"+path, body, "Authorization", token).ok(t)
	}
	call("POST", "admin/users", fmt.Sprintf(
		`{"username": %q, "email": "%[1]s@example.test", "password": %q, "must_change_password": false}`, name, b.password))
	t.Cleanup(func() { call("DELETE", "admin/users/"+name+"?purge=true", "") })
	teams := decode[struct{ Data []struct{ ID int } }](t, call("GET", "orgs/platform/teams/search?q=developers", ""))
	call("PUT", fmt.Sprintf("teams/%d/members/%s", teams.Data[0].ID, name), "")
	return b
}

// testSignInOrders signs in to the three services in every order, with one browser for each order.
// Gitea carries state from one client to the next only at a user's first consent, so each order has its own user.
func (c *cluster) testSignInOrders(t *testing.T) {
	signIn := map[string]func(*testing.T, *browser){
		"backstage": func(t *testing.T, b *browser) {
			equal(t, "Backstage's user", b.backstage(t, c.url("backstage")).identity, "user:default/"+b.user)
		},
		"argocd": func(t *testing.T, b *browser) {
			b.signIn(t, c.url("argocd")+"/auth/login")
			contains(t, b.send("GET", c.url("argocd")+"/api/v1/session/userinfo", "").ok(t), `"loggedIn":true`, b.user)
		},
		"workflows": func(t *testing.T, b *browser) {
			b.signIn(t, c.url("argo-workflows")+"/oauth2/redirect")
			contains(t, b.send("GET", c.url("argo-workflows")+"/api/v1/userinfo", "").ok(t), b.user)
		},
	}
	for _, order := range []string{
		"backstage-argocd-workflows", "backstage-workflows-argocd",
		"argocd-backstage-workflows", "argocd-workflows-backstage",
		"workflows-backstage-argocd", "workflows-argocd-backstage",
	} {
		t.Run(order, func(t *testing.T) {
			b := c.newDeveloper(t, order)
			for service := range strings.SplitSeq(order, "-") {
				signIn[service](t, b)
			}
		})
	}
}
