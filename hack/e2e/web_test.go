//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// url returns a service's address with the default host and routing.
func (c *cluster) url(service string) string {
	return "https://" + service + ".cnoe.localtest.me:" + c.port
}

// web returns a client that trusts only the platform's CA, follows no redirect, and finds every host on loopback.
func (c *cluster) web(t *testing.T) *http.Client {
	t.Helper()
	ca, err := base64.StdEncoding.DecodeString(c.field(t, "default", "secret/idpbuilder-cert", `.data.ca\.crt`))
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(ca) {
		t.Fatalf("no CA in Secret idpbuilder-cert: %v", err)
	}
	return &http.Client{
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				_, port, _ := net.SplitHostPort(address)
				return (&net.Dialer{}).DialContext(ctx, network, "127.0.0.1:"+port)
			}},
	}
}

type page struct {
	status int
	header http.Header
	body   string
}

// fetch makes a request with headers given as name and value.
// One that fails has the status 0, and the error as its body.
func fetch(client *http.Client, method, url, body string, headers ...string) page {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return page{body: err.Error()}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		return page{body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return page{body: err.Error()}
	}
	return page{response.StatusCode, response.Header, string(text)}
}

func (p page) ok(t *testing.T) string {
	t.Helper()
	if p.status/100 != 2 {
		t.Fatalf("status %d: %.500s", p.status, p.body)
	}
	return p.body
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

type secret struct {
	IsCore                                     bool
	Name, Namespace, Username, Password, Token string
	Data                                       map[string]string
}

func (c *cluster) secret(t *testing.T, pkg string) secret {
	t.Helper()
	secrets := decode[[]secret](t, c.idp(t, "get", "secrets", "-p", pkg, "-o", "json"))
	if len(secrets) == 0 {
		t.Fatalf("package %s shows no secret", pkg)
	}
	return secrets[0]
}

// argoLogin returns the Authorization header of a session.
func argoLogin(t *testing.T, client *http.Client, url, user, password string) string {
	t.Helper()
	body := fetch(client, "POST", url+"/api/v1/session", `{"username":"`+user+`","password":"`+password+`"}`,
		"Content-Type", "application/json").ok(t)
	return "Bearer " + decode[struct{ Token string }](t, body).Token
}

// checkLogins logs in to Argo CD and Gitea with what get secrets shows.
func (c *cluster) checkLogins(t *testing.T, argoURL, giteaURL string) {
	t.Helper()
	client, argo, gitea := c.web(t), c.secret(t, "argocd"), c.secret(t, "gitea")
	session := argoLogin(t, client, argoURL, argo.Username, argo.Password)
	contains(t, fetch(client, "GET", argoURL+"/api/v1/session/userinfo", "", "Authorization", session).ok(t),
		`"loggedIn":true`)
	for _, authorization := range []string{basic(gitea.Username, gitea.Password), "token " + gitea.Token} {
		contains(t, fetch(client, "GET", giteaURL+"/api/v1/user", "", "Authorization", authorization).ok(t),
			`"login":"giteaAdmin"`)
	}
	equal(t, "the status for a wrong password",
		fetch(client, "GET", giteaURL+"/api/v1/user", "", "Authorization", basic(gitea.Username, "wrong")).status, 401)
}
