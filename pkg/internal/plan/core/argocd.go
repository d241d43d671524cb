package core

import (
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// argoCD adds Argo CD's passwords, its trust in the platform's CA, and its route.
func (b *builder) argoCD(p settings.Platform, c credentials.Credentials) {
	b.addNamespace()
	b.addKeyPair("argocd-server-tls", c)
	b.addSecret(b.named("argocd-initial-admin-secret"), map[string]string{"password": c.ArgoCDPassword})
	b.addSecret(b.named("argocd-redis"), map[string]string{"auth": c.RedisPassword})
	// Were these left to Argo CD, it would make up a password of its own at its first start.
	b.set("Secret", "argocd-secret", secretData(map[string]string{
		"admin.password":                   c.ArgoCDPasswordHash,
		"admin.passwordMtime":              c.ArgoCDPasswordTime,
		"accounts.developer.password":      c.ArgoCDPasswordHash,
		"accounts.developer.passwordMtime": c.ArgoCDPasswordTime,
		"server.secretkey":                 c.ArgoCDServerKey,
	}), "data")
	if p.Exposed {
		b.addGiteaLogins(p, c)
	} else {
		b.letFrontDoorRead(fields{"apiGroups": []string{"argoproj.io"}, "resources": []string{"applications"}})
	}
	b.argoNetwork(c.Network)
	b.set("ConfigMap", "argocd-cm", p.URL(ArgoCD), "data", "url")

	trusted := fields{}
	for _, host := range credentials.Hosts(p) {
		if !strings.Contains(host, ":") { // An IPv6 address cannot be a ConfigMap's key.
			trusted[host], trusted[Gitea+"."+host] = string(c.CACert), string(c.CACert)
		}
	}
	b.set("ConfigMap", "argocd-tls-certs-cm", trusted, "data")

	// TLS ends at the ingress. Were it passed through, a browser would still send this host's
	// requests over the HTTP/2 connection that it has to another host of the same certificate.
	r := route{name: "argocd-server-ingress", path: p.PathOf(ArgoCD), service: "argocd-server", port: 443}
	// A server with TLS marks its session cookie as secure, which a browser then keeps from an http URL.
	if p.PathRouting || strings.HasPrefix(p.URL(ArgoCD), "http:") {
		b.set("ConfigMap", "argocd-cmd-params-cm", "true", "data", "server.insecure")
		r.port = 80
	} else {
		r.annotations = map[string]string{"backend-protocol": "HTTPS"}
	}
	if p.PathRouting {
		b.set("ConfigMap", "argocd-cmd-params-cm", r.path, "data", "server.basehref")
		r.name, r.rewrite = "argocd-server-ingress-http", "/$2"
	}
	b.addIngress(hostsOf(ArgoCD, p), r)
}
