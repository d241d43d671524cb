//go:build e2e

package e2e

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// portal is a session with Backstage's API.
type portal struct {
	*browser
	url, token, identity string
}

type backstageSession struct {
	BackstageIdentity struct {
		Token    string
		Identity struct{ UserEntityRef string }
	}
}

// backstage signs in as its web interface does, whose pop-up ends on a page that holds the session.
func (b *browser) backstage(t *testing.T, address string) *portal {
	t.Helper()
	query := url.Values{"env": {"development"}, "flow": {"popup"}, "scope": {"openid profile email groups"}}
	last := b.signIn(t, address+"/api/auth/keycloak-oidc/start?"+query.Encode())
	encoded := regexp.MustCompile(`authResponse = decodeURIComponent\('([^']*)'\)`).FindStringSubmatch(last)
	if encoded == nil {
		t.Fatalf("no session in: %.500s", last)
	}
	text, _ := url.PathUnescape(encoded[1])
	session := decode[struct{ Response backstageSession }](t, text).Response.BackstageIdentity
	if session.Token == "" {
		t.Fatalf("Backstage refused the login: %s", text)
	}
	return &portal{b, address, session.Token, session.Identity.UserEntityRef}
}

func (p *portal) call(method, path, body string) page {
	return p.send(method, p.url+"/api/"+path, body, "Authorization", "Bearer "+p.token)
}

func (p *portal) entity(kind, name string) page {
	return p.call("GET", "catalog/entities/by-name/"+kind+"/default/"+name, "")
}

func (p *portal) startTask(template, values string) page {
	return p.call("POST", "scaffolder/v2/tasks", `{"templateRef":"template:default/`+template+`","values":`+values+`}`)
}

// scaffold runs a template to its end, and returns the task's log, which ends with its output.
func (p *portal) scaffold(t *testing.T, template, values string) string {
	t.Helper()
	eventually(t, "the catalog has the template "+template, func() bool {
		return p.entity("template", template).status == 200
	})
	task := "scaffolder/v2/tasks/" + decode[struct{ ID string }](t, p.startTask(template, values).ok(t)).ID
	var status string
	eventually(t, "the task ends", func() bool {
		status = decode[struct{ Status string }](t, p.call("GET", task, "").ok(t)).Status
		return status != "open" && status != "processing"
	})
	log := p.call("GET", task+"/events", "").ok(t)
	if status != "completed" {
		t.Fatalf("the task is %s: %s", status, log)
	}
	return log
}

// awaitProviderConfigs waits until the dropdown of app-with-bucket has exactly these choices, with commas between.
func (p *portal) awaitProviderConfigs(t *testing.T, want string) {
	t.Helper()
	type form struct {
		Steps []struct {
			Schema struct {
				Properties map[string]struct{ Enum []string }
			}
		}
	}
	eventually(t, "the dropdown has "+want, func() bool {
		answer := p.call("GET", "scaffolder/v2/templates/default/template/app-with-bucket/parameter-schema", "")
		return answer.status == 200 &&
			strings.Join(decode[form](t, answer.body).Steps[1].Schema.Properties["providerConfig"].Enum, ",") == want
	})
}

// testTerraformIsClosed asks the image's Terraform back end for a directory of its pod, as a user who has signed in.
func (c *cluster) testTerraformIsClosed(t *testing.T) {
	const service, body = "http://backstage.backstage.svc:7007", `{"FileLocation": "/config"}`
	p := c.browser(t, "developer").backstage(t, c.url("backstage"))
	fromPod := func(target, flags string) string {
		return c.inPod(t, curlImage, fmt.Sprintf(
			`curl -sS -w ' %%{http_code}' -H 'Authorization: Bearer %s' %s --request-target '%s' %s`,
			p.token, flags, target, service)).ok(t).stdout
	}
	// The same request reaches another plugin.
	contains(t, fromPod("/api/catalog/entities?limit=1", ""), " 200")
	equal(t, "the status of its health check", p.call("GET", "terraform/health", "").status, 404)

	for _, prefix := range []string{
		"/api/terraform", "/API/Terraform", "/api/%74erraform", "/api%2Fterraform", "//api//terraform",
		"/api/catalog/../terraform", `/api\terraform`,
	} {
		path := prefix + "/getLocalFileList"
		post := "-H 'Content-Type: application/json' -d '" + body + "'"
		for way, answer := range map[string]string{
			"through the ingress":        p.send("POST", p.url+path, body, "Authorization", "Bearer "+p.token).body,
			"from a pod":                 fromPod(path, post),
			"from a pod, by a whole URL": fromPod(service+path, post),
		} {
			if strings.Contains(answer, "app-config.yaml") {
				t.Errorf("%s lists the directory %s: %s", path, way, answer)
			}
		}
	}
}
