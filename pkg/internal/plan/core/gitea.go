package core

import (
	"fmt"
	"net/url"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const giteaPlatformINI = `
[server]
ROOT_URL = %s/
DOMAIN = %s
LFS_JWT_SECRET = %s

[security]
SECRET_KEY = %s
INTERNAL_TOKEN = %s

[oauth2]
JWT_SECRET = %s
`

// webhookOptions returns a file of curl's options that reaches Argo CD's webhook, whatever the host resolves to.
func webhookOptions(p settings.Platform) string {
	p.ExternalURL = ""
	return fmt.Sprintf("url = %s/api/webhook\nconnect-to = \"::%s.%s.svc:\"\n",
		p.URL(ArgoCD), ingressName, NamespaceOf(Ingress))
}

// gitea adds Gitea's passwords, its settings that name the platform, and its routes.
func (b *builder) gitea(p settings.Platform, c credentials.Credentials) {
	root, err := url.Parse(p.URL(Gitea))
	if err != nil {
		b.err = fmt.Errorf("forming Gitea's URL: %w", err)
		return
	}
	b.addNamespace()
	b.addCA(b.namespace, c)
	b.addSecret(b.named("gitea-credential"), map[string]string{"username": GiteaUser, "password": c.GiteaPassword})
	// Gitea's own secrets come from the credentials, so that sessions and tokens outlast its pod.
	files := map[string]string{
		"platform.ini": fmt.Sprintf(giteaPlatformINI, root, root.Hostname(),
			c.GiteaLFSSecret, c.GiteaSecretKey, c.GiteaInternalToken, c.GiteaOAuthSecret),
		"ssh-host-key":   string(c.GiteaSSHHostKey),
		"argocd-webhook": webhookOptions(p),
	}
	if len(c.GiteaSigningKey) > 0 {
		files["signing-key"] = string(c.GiteaSigningKey)
	}
	if p.Exposed {
		closeGitea(files, c)
	} else {
		b.set("ConfigMap", "front-door-page", "", "data", "show-health")
	}
	b.letFrontDoorRead(fields{
		"apiGroups": []string{""}, "resources": []string{"configmaps"}, "resourceNames": []string{frontDoor},
	})
	b.addSecret(b.named("my-gitea-platform"), files)

	routes := []route{{name: "my-gitea-custom", path: "/"}}
	if p.PathRouting {
		// A registry must be at /v2. An image's name may start with gitea/, as its URL does.
		routes = []route{
			{name: "my-gitea-path", path: p.PathOf(Gitea), rewrite: "/$2"},
			{name: "my-gitea-path-oci-root", path: "/v2", rewrite: "/v2/$2"},
			{name: "my-gitea-path-oci-repo", path: "/v2" + p.PathOf(Gitea), rewrite: "/v2/$2"},
		}
	}
	for _, r := range routes {
		r.service, r.port, r.annotations = "my-gitea-http", 3000, map[string]string{"proxy-body-size": "1024m"}
		b.addIngress(hostsOf(Gitea, p), r)
	}
}
