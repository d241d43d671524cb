//go:build e2e

package e2e

import (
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
