package core

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// secretValue returns the text under a key of a component's Secret.
func secretValue(t *testing.T, component string, p settings.Platform, name, key string) string {
	t.Helper()
	secret := find(t, objectsOf(t, component, p), "Secret", name)
	text, err := base64.StdEncoding.DecodeString(yamldoc.String(secret.Node, "data", key))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGiteaIsClosedOnlyWhereItIsExposed(t *testing.T) {
	for _, exposed := range []bool{false, true} {
		p := settings.Default()
		p.Exposed = exposed
		ini := secretValue(t, Gitea, p, "my-gitea-platform", "platform.ini")
		for _, setting := range []string{"DISABLE_REGISTRATION = true", "REQUIRE_SIGNIN_VIEW = true"} {
			if strings.Contains(ini, setting) != exposed {
				t.Errorf("exposed is %v, which does not go with %q in:\n%s", exposed, setting, ini)
			}
		}
		if has := strings.Contains(string(encode(t, objectsOf(t, ArgoCD, p)...)), "repo-creds"); has != exposed {
			t.Errorf("exposed is %v, and whether Argo CD has a login is %v", exposed, has)
		}
	}
}

func TestArgoCDHasTheLoginThatGiteaMakes(t *testing.T) {
	p := proxied()
	p.Exposed = true
	for name, address := range map[string]string{
		"idpbuilder-gitea-internal": GiteaInternalURL + "/giteaAdmin/a.git",
		"idpbuilder-gitea-external": "https://proxy.test:9443/gitea/giteaAdmin/a.git",
	} {
		if prefix := secretValue(t, ArgoCD, p, name, "url"); prefix == "" || !strings.HasPrefix(address, prefix) {
			t.Errorf("%s is for %q, which does not cover %s", name, prefix, address)
		}
		for _, key := range []string{"username", "password"} {
			want := secretValue(t, Gitea, p, "my-gitea-platform", "reader-"+key)
			if got := secretValue(t, ArgoCD, p, name, key); got == "" || got != want {
				t.Errorf("the %s of %s is %q, want %q", key, name, got, want)
			}
		}
	}
}
