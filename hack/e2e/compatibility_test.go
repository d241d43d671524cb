//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// testNames checks the names and the JSON that CNOE's packages and scripts rely on.
func (c *cluster) testNames(t *testing.T) {
	for _, fact := range [][4]string{
		{"argocd", "deployment/argocd-server", ".status.readyReplicas", "1"},
		{"argocd", "configmap/argocd-cm", `.data.accounts\.developer`, "apiKey, login"},
		{"argocd", "configmap/argocd-cm", `.data.application\.resourceTrackingMethod`, "annotation"},
		{"argocd", "configmap/argocd-cm", `.data.resource\.exclusions`, "ProviderConfigUsage"},
		{"argocd", "configmap/argocd-tls-certs-cm", `.data.cnoe\.localtest\.me`, "BEGIN CERTIFICATE"},
		{"argocd", "configmap/argocd-tls-certs-cm", `.data.gitea\.cnoe\.localtest\.me`, "BEGIN CERTIFICATE"},
		{"argocd", "secret/argocd-server-tls", ".type", "kubernetes.io/tls"},
		{"argocd", "application/hello", `.metadata.labels.cnoe\.io/package-name}/{.metadata.labels.cnoe\.io/package-type`,
			"hello/custom"},
		{"gitea", "deployment/my-gitea", ".status.readyReplicas", "1"},
		{"gitea", "service/my-gitea-http", ".spec.ports[0].port}:{.spec.ports[0].nodePort", "3000:32223"},
		{"gitea", "service/my-gitea-ssh", ".spec.ports[0].nodePort", "32222"},
		{"ingress-nginx", "secret/idpbuilder-cert", ".type", "kubernetes.io/tls"},
		{"ingress-nginx", "service/ingress-nginx-controller",
			".spec.ports[?(@.port==80)].port} {.spec.ports[?(@.port==443)].port} " +
				"{.spec.ports[?(@.port==18443)].port",
			"80 443 18443"},
		{"default", "ingressclass/nginx", ".metadata.name", "nginx"},
		{"kube-system", "configmap/coredns-conf-default", `.data.default\.conf`, "ingress-nginx-controller"},
		{"kube-system", "configmap/coredns-conf-custom", ".data", "custom.conf"},
		{"default", "node/e2e-control-plane", ".metadata.labels.ingress-ready", "true"},
	} {
		contains(t, c.field(t, fact[0], fact[1], fact[2]), fact[3])
	}
	workloads := c.kubectl(t, "get", "deployments,daemonsets,statefulsets", "-n", "ingress-nginx", "-o", "name")
	for name := range strings.FieldsSeq(workloads) {
		contains(t, name, "/ingress-nginx")
	}

	client := c.web(t)
	developer := argoLogin(t, client, c.url("argocd"), "developer", c.secret(t, "argocd").Password)
	for permission, answer := range map[string]string{"applications/sync/*%2F*": "yes", "clusters/create/*": "no"} {
		contains(t, fetch(client, "GET", c.url("argocd")+"/api/v1/account/can-i/"+permission, "",
			"Authorization", developer).ok(t), answer)
	}
	contains(t, fetch(client, "GET", c.url("gitea")+"/api/v1/repos/giteaAdmin/idpbuilder-e2e-hello-manifests", "").ok(t),
		`"private":false`, `"default_branch":"main"`)

	keys := func(args ...string) string {
		rows := decode[[]map[string]any](t, c.idp(t, append(args, "-o", "json")...))
		return strings.Join(slices.Sorted(maps.Keys(rows[0])), " ")
	}
	equal(t, "a secret's fields", keys("get", "secrets", "-p", "gitea"),
		"IsCore data name namespace password token username")
	equal(t, "a package's fields", keys("get", "packages"), "ArgocdRepository GitRepository Name Namespace Status Type")
	equal(t, "a cluster's fields", keys("get", "clusters"), "ExternalPort KubePort Name Nodes TlsCheck URLKubeApi")
	gitea := c.secret(t, "gitea")
	equal(t, "data.token is token", gitea.Token != "" && gitea.Data["token"] == gitea.Token, true)
	var rows []string
	for _, row := range decode[[]map[string]string](t, c.idp(t, "get", "packages", "-o", "json")) {
		rows = append(rows, row["Name"]+" "+row["Type"]+" "+row["Status"]+" "+row["GitRepository"])
	}
	equal(t, "the packages", strings.Join(rows, "|"),
		"argocd core true |gitea core true |nginx core true |hello custom true "+
			c.url("gitea")+"/giteaAdmin/idpbuilder-e2e-hello-manifests")
	contains(t, c.idp(t, "get", "clusters", "-o", "yaml", "--kubeconfig", strings.TrimPrefix(c.env[0], "KUBECONFIG=")),
		"ExternalPort: 18443", "KubePort: 6443", "Name: e2e-control-plane")

	c.apply(t, "{apiVersion: v1, kind: Secret, metadata: {name: shown, namespace: default, "+
		"labels: {cnoe.io/cli-secret: 'true', cnoe.io/package-name: shop}}, stringData: {pin: '1234'}}")
	contains(t, c.idp(t, "get", "secrets"), "argocd-initial-admin-secret", "gitea-credential", "pin=1234")
	equal(t, "a labelled Secret's data", c.secret(t, "shop").Data["pin"], "1234")
}

func ingress(name, class, annotations, host, path, backend string, port int) string {
	annotations = strings.ReplaceAll(annotations, "@", "nginx.ingress.kubernetes.io/")
	return fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, annotations: {%s}}, spec: {%s
  rules: [{host: %q, http: {paths: [{path: %q, pathType: ImplementationSpecific,
    backend: {service: {name: %s, port: {number: %d}}}}]}}]}}
`, name, annotations, class, host, path, backend, port)
}

func (c *cluster) testIngress(t *testing.T) {
	const class, domain = "ingressClassName: nginx,", ".cnoe.localtest.me"
	const echo = `mkdir -p /www/cgi-bin; ` +
		`printf '#!/bin/sh\ncat >/dev/null\necho\n` +
		`echo "uri=$REQUEST_URI proto=$HTTP_X_FORWARDED_PROTO length=$CONTENT_LENGTH"\n' >/www/cgi-bin/echo
chmod +x /www/cgi-bin/echo; exec httpd -f -p 8080 -h /www`
	t.Cleanup(func() { c.kubectl(t, "delete", "ingress", "-n", "default", "--all") })
	c.removeAfter(t, "routes")
	c.create(t, "-p", newPackage(t, "routes", "-- manifests/all.yaml --\n"+
		service("echo", "{port: 80, targetPort: 8080}")+"---\n"+
		deployment("echo", shell(echo)+", readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}", "")+
		ingress("classless", "", "", "classless"+domain, "/", "echo", 80)+
		ingress("localhost", class, "", "localhost", "/cgi-bin", "echo", 80)+
		ingress("rewrite", class, "@rewrite-target: /$2", "rewrite"+domain, "/app(/|$)(.*)", "echo", 80)+
		ingress("regex", class, "@use-regex: 'true'", "regex"+domain, "/cgi-bin/e[a-z]+", "echo", 80)+
		ingress("plain", class, "@ssl-redirect: 'false'", "plain"+domain, "/", "echo", 80)+
		ingress("forced", class, "@force-ssl-redirect: 'true'", "forced"+domain, "/", "echo", 80)+
		ingress("large", class, "@proxy-body-size: 8m", "large"+domain, "/", "echo", 80)))
	// The API server is a back end that speaks only TLS, with a certificate of its own.
	c.apply(t, ingress("secure", class, "@backend-protocol: HTTPS", "secure"+domain, "/", "kubernetes", 443)+
		ingress("through", class, "@ssl-passthrough: 'true'", "through"+domain, "/", "kubernetes", 443))

	client := c.web(t)
	for url, want := range map[string]string{
		c.url("classless") + "/cgi-bin/echo":   "uri=/cgi-bin/echo proto=https",
		c.url("rewrite") + "/app/cgi-bin/echo": "uri=/cgi-bin/echo ",
		c.url("regex") + "/cgi-bin/echo":       "uri=/cgi-bin/echo ",
		c.url("secure") + "/version":           "gitVersion",
		c.url("through") + "/version":          "certificate is valid for e2e-control-plane",
	} {
		eventually(t, url+" gives "+want, func() bool { return strings.Contains(fetch(client, "GET", url, "").body, want) })
	}
	equal(t, "the status of a path that the pattern does not match",
		fetch(client, "GET", c.url("regex")+"/cgi-bin/9", "").status, 404)
	contains(t, fetch(client, "GET", c.url("classless")+"/cgi-bin/echo", "", "X-Forwarded-Proto", "wss").ok(t),
		"proto=wss")
	body := strings.Repeat("x", 2<<20)
	contains(t, fetch(client, "POST", c.url("large")+"/cgi-bin/echo", body).ok(t), "length=2097152")
	const curl = "curl -sk -o /dev/null -w '%{http_code} ' "
	equal(t, "the statuses for localhost, no redirect, a forced redirect and a body past the limit", c.inPod(t, curlImage,
		curl+"--connect-to ::ingress-nginx-controller.ingress-nginx:443 https://localhost/cgi-bin/echo\n"+
			curl+"http://plain"+domain+"/cgi-bin/echo\n"+curl+"http://forced"+domain+"/cgi-bin/echo\n"+
			"head -c 2000000 /dev/zero | "+curl+"--data-binary @- https://classless"+domain+"/cgi-bin/echo").ok(t).stdout,
		"200 200 308 413 ")
	c.checkLostPodIsPassedOver(t, c.url("classless")+"/cgi-bin/echo")
}

// checkLostPodIsPassedOver gives the Service echo an endpoint that drops every packet, like a pod that has just gone.
func (c *cluster) checkLostPodIsPassedOver(t *testing.T, url string) {
	const lost = "10.244.255.1"
	c.onNode(t, "", "ip", "route", "replace", "blackhole", lost).ok(t)
	t.Cleanup(func() { c.kubectl(t, "delete", "-n", "routes", "endpointslice/lost") })
	c.apply(t, `{"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
		"metadata": {"name": "lost", "namespace": "routes", "labels": {"kubernetes.io/service-name": "echo"}},
		"ports": [{"name": "", "port": 8080}], "endpoints": [{"addresses": ["`+lost+`"]}]}`)
	client := c.web(t)
	client.Timeout = 30 * time.Second // Traefik's own default is a minute.
	eventually(t, "a request has met the lost pod", func() bool {
		began := time.Now()
		contains(t, fetch(client, "GET", url, "").ok(t), "uri=")
		return time.Since(began) > 4*time.Second
	})
}
