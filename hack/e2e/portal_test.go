//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestPortal follows the reference implementation through one cluster's life.
func TestPortal(t *testing.T) {
	need(t, "argo-workflows", "backstage", "crossplane", "external-secrets", "metrics-server")
	c := newCluster(t, "e2e-portal", "21443")
	if !t.Run("Create", c.testBareCreate) {
		return
	}
	t.Run("Rerun", c.testRerunKeepsLogins)
	t.Run("Architecture", c.testArchitecture)
	t.Run("SignInOrders", c.testSignInOrders)
	t.Run("TerraformIsClosed", c.testTerraformIsClosed)
	t.Run("ArgoCD", func(t *testing.T) { c.checkArgoCDRights(t, c.url("argocd")) })
	t.Run("Workflows", func(t *testing.T) { c.checkWorkflows(t, c.url("argo-workflows")) })
	t.Run("Service", func(t *testing.T) { c.checkService(t, c.url, c.url("backstage"), "shop") })
	t.Run("ExternalSecret", c.testExternalSecret)
	t.Run("Top", func(t *testing.T) {
		usage := regexp.MustCompile(`control-plane +\d+m .* \d+Mi`)
		eventually(t, "kubectl top nodes answers", func() bool {
			return usage.MatchString(c.onNode(t, "", "kubectl", "top", "nodes").stdout)
		})
	})
	t.Run("Bucket", c.testAppWithBucket)
	t.Run("PathRouting", c.testPortalElsewhere)
	t.Run("WithoutSSO", c.testWithoutSSO)
	t.Run("TestAsGuest", func(t *testing.T) {
		c.test(t, 0, "--only", "backstage").passes(t, "Job backstage/serves-its-catalog")
	})
	t.Run("Exposed", func(t *testing.T) { // after sso, which closes the sign-up too
		c.checkGiteaIsClosed(t, c.pathURL("gitea"), "platform/moved")
		c.checkRegistryWithLogin(t, "idp.test:"+c.port)
	})
	t.Run("WithoutBackstage", c.testWithoutBackstage)
}

func (c *cluster) testBareCreate(t *testing.T) {
	done := c.try(t, c.createArgs()...).ok(t)
	t.Log(done.stderr, done.stdout)
	client := c.web(t)
	contains(t, done.stdout, c.url("argocd")) // whose stand-in has no page
	for _, name := range []string{"gitea", "backstage", "argo-workflows"} {
		link := regexp.MustCompile(regexp.QuoteMeta(c.url(name)) + `\S*`).FindString(done.stdout)
		equal(t, "the status of the link to "+name, fetch(client, "GET", link, "", "Accept", "text/html").status, 200)
	}
	for _, name := range []string{
		"argo-workflows", "backstage", "crossplane", "external-secrets", "external-secrets-store", "metrics-server",
	} {
		equal(t, name, c.applicationState(t, name), "Synced Healthy")
	}
}

func (c *cluster) applicationState(t *testing.T, name string) string {
	t.Helper()
	return c.field(t, "argocd", "application/"+name, ".status.sync.status} {.status.health.status")
}

func (c *cluster) testRerunKeepsLogins(t *testing.T) {
	versions := func() string {
		const columns = "custom-columns=:.metadata.name,:.metadata.resourceVersion"
		return c.kubectl(t, "get", "secrets", "--all-namespaces", "-o", columns) +
			c.field(t, "argocd", "configmap/argocd-cm", ".metadata.resourceVersion")
	}
	before := versions()
	c.create(t)
	equal(t, "the Secrets' versions", versions(), before)
}

func (c *cluster) testArchitecture(t *testing.T) {
	refused := c.try(t, c.createArgs("--set", "backstage.architectures=[s390x]")...).exits(t, 2)
	contains(t, refused.failure(), "backstage runs only on s390x, and the nodes are on amd64",
		"package remove backstage", "Nothing was changed")
}

func (c *cluster) checkArgoCDRights(t *testing.T, argo string) {
	const change = `{"patchType":"merge","patch":"{\"spec\":{\"revisionHistoryLimit\":10}}"}`
	const project = `{"upsert":true,"project":{"metadata":{"name":"made-by-hand"}}}`
	app := argo + "/api/v1/applications/metrics-server"

	developer := c.browser(t, "developer")
	developer.signIn(t, argo+"/auth/login")
	session := developer.send("GET", argo+"/api/v1/session/userinfo", "").ok(t)
	contains(t, session, `"loggedIn":true`, `"platform:developers"`)
	developer.send("POST", app+"/sync", "{}").ok(t)
	eventually(t, "the developer's sync succeeds", func() bool {
		const outcome = ".status.operationState.phase} {.status.operationState.operation.initiatedBy.username"
		return c.field(t, "argocd", "application/metrics-server", outcome) == "Succeeded developer@idpbuilder.invalid"
	})
	equal(t, "the status of a change to the app", developer.send("PATCH", app, change).status, 403)
	equal(t, "the status of its deletion", developer.send("DELETE", app, "").status, 403)
	equal(t, "the status of a new project", developer.send("POST", argo+"/api/v1/projects", project).status, 403)

	admin := c.browser(t, "platform-admin")
	admin.signIn(t, argo+"/auth/login")
	admin.send("PATCH", app, change).ok(t)
	admin.send("POST", argo+"/api/v1/projects", project).ok(t)
}

func (c *cluster) checkWorkflows(t *testing.T, server string) {
	const workflow = `{"workflow":{"metadata":{"generateName":"hello-"},"spec":{"entrypoint":"main",
		"templates":[{"name":"main","outputs":{"parameters":[{"name":"sum","valueFrom":{"path":"/tmp/sum"}}]},
		"container":{"image":"` + busybox + `","command":["sh","-c","expr 40 + 2 >/tmp/sum"]}}]}}}`
	api := server + "/api/v1/workflows/"
	developer := c.browser(t, "developer")
	equal(t, "the status with no login", developer.send("GET", api+"workflows", "").status, 401)
	developer.signIn(t, server+"/oauth2/redirect")
	session := developer.send("GET", server+"/api/v1/userinfo", "").ok(t)
	contains(t, session, `"platform:developers"`, `"serviceAccountName":"developer"`)
	submitted := developer.send("POST", api+"workflows", workflow).ok(t)
	name := decode[struct{ Metadata struct{ Name string } }](t, submitted).Metadata.Name
	var body, phase string
	eventually(t, "the workflow ends", func() bool {
		body = developer.send("GET", api+"workflows/"+name, "").ok(t)
		phase = decode[struct{ Status struct{ Phase string } }](t, body).Status.Phase
		return phase == "Succeeded" || phase == "Failed" || phase == "Error"
	})
	equal(t, "the workflow's phase", phase, "Succeeded")
	contains(t, body, `"value":"42"`)
	contains(t, developer.send("GET", api+"workflows", "").ok(t), name)
	equal(t, "the status in another namespace", developer.send("POST", api+"argo", workflow).status, 403)

	admin := c.browser(t, "platform-admin")
	admin.signIn(t, server+"/oauth2/redirect")
	admin.send("GET", api+"argo", "").ok(t)
}

func (c *cluster) checkService(t *testing.T, url func(string) string, backstage, name string) {
	developer := c.browser(t, "developer")
	status := func(path string) int { return developer.send("GET", backstage+path, "").status }
	equal(t, "the catalog's status with no login", status("/api/catalog/entities"), 401)
	equal(t, "the status of the guest's sign-in", status("/api/auth/guest/refresh"), 404)
	portal := developer.backstage(t, backstage)
	equal(t, "the user", portal.identity, "user:default/developer")

	page := url("app-"+name) + "/"
	contains(t, portal.scaffold(t, "service", `{"name":"`+name+`"}`), page, "component:default/"+name)
	repository := fetch(c.web(t), "GET", url("gitea")+"/api/v1/repos/platform/"+name, "",
		"Authorization", basic(developer.user, developer.password))
	contains(t, repository.ok(t), `"empty":false`, `"push":true`)
	eventually(t, "its Application is healthy", func() bool {
		return c.applicationState(t, "app-"+name) == "Synced Healthy"
	})
	eventually(t, "its page answers", func() bool {
		return strings.TrimSpace(developer.send("GET", page, "").body) == "Hello from "+name
	})
	eventually(t, "the catalog has it", func() bool { return portal.entity("component", name).status == 200 })
	contains(t, portal.entity("component", name).body, page, "group:default/developers")
}

func (c *cluster) testExternalSecret(t *testing.T) {
	c.apply(t, `---
{apiVersion: v1, kind: Secret, metadata: {name: database, namespace: secret-store}, stringData: {password: sesame}}
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: copy, namespace: default},
 spec: {secretStoreRef: {kind: ClusterSecretStore, name: in-cluster}, dataFrom: [{extract: {key: database}}]}}`)
	c.kubectl(t, "wait", "-n", "default", "--for=condition=Ready", "--timeout=2m", "externalsecret/copy")
	equal(t, "the copy, in base64", c.field(t, "default", "secret/copy", ".data.password"), "c2VzYW1l")
}

func (c *cluster) testAppWithBucket(t *testing.T) {
	if onTestbed() && os.Getenv("TESTBED_CRDS") == "" {
		t.Fatal("on the testbed this needs TESTBED_CRDS: see docs/testing.md")
	}
	need(t, "provider-aws", "localstack")
	portal := c.browser(t, "developer").backstage(t, c.url("backstage"))
	equal(t, "the template's status without its package", portal.entity("template", "app-with-bucket").status, 404)
	c.create(t, "-p", "builtin:provider-aws")
	portal.awaitProviderConfigs(t, "default")
	c.create(t, "-p", "builtin:localstack")
	portal.awaitProviderConfigs(t, "default,localstack")

	for _, choice := range []string{"default", "localstack"} {
		// The API server holds the Bucket, and what Crossplane composes of it, to their CRDs.
		name := "on-" + choice
		portal.scaffold(t, "app-with-bucket", `{"name":"`+name+`","providerConfig":"`+choice+`","region":"eu-west-1"}`)
		equal(t, "the managed resource", c.composedBucket(t, "app-"+name), name+" eu-west-1 ClusterProviderConfig/"+choice)
		equal(t, "its ProviderConfig", c.exists(t, "default", "clusterproviderconfigs.aws.m.upbound.io/"+choice), true)
		eventually(t, "its page answers", func() bool {
			return strings.Contains(portal.send("GET", c.url("app-"+name), "").body, "whose bucket is "+name)
		})
		// With no credentials, a real provider would hold the bucket's deletion up.
		c.kubectl(t, "delete", "-n", "argocd", "application/app-"+name, "--wait=false")
		eventually(t, "the app is gone", func() bool {
			for _, bucket := range strings.Fields(c.kubectl(t, "get", "-n", "app-"+name, managedBuckets, "-o", "name")) {
				c.onNode(t, "", "kubectl", "patch", "-n", "app-"+name, bucket,
					"--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
			}
			return !c.exists(t, "argocd", "application/app-"+name)
		})
	}

	c.idp(t, "package", "remove", "localstack")
	portal.awaitProviderConfigs(t, "default")
	refused := portal.startTask("app-with-bucket", `{"name":"late","providerConfig":"localstack","region":"eu-west-1"}`)
	equal(t, "the status for a choice that is gone", refused.status, 400)
	c.idp(t, "package", "remove", "provider-aws")
	eventually(t, "the template is gone", func() bool {
		return portal.entity("template", "app-with-bucket").status == 404
	})
}

func (c *cluster) pathURL(service string) string {
	return strings.TrimSuffix("https://idp.test:"+c.port+"/"+service, "/")
}

// testPortalElsewhere moves the platform to another host and routing mode, and so to another CA and other OAuth
// clients. Its external URL says that other machines reach it, so from here on Gitea wants a login of everyone.
func (c *cluster) testPortalElsewhere(t *testing.T) {
	done := c.try(t, c.createArgs("--host", "idp.test", "--use-path-routing", "--external-url", c.pathURL(""))...).ok(t)
	contains(t, done.stdout, c.pathURL("")+"\n", c.pathURL("argo-workflows"))
	c.checkArgoCDRights(t, c.pathURL("argocd"))
	c.checkWorkflows(t, c.pathURL("argo-workflows"))
	c.checkService(t, c.pathURL, c.pathURL(""), "moved")
}

// giteaStatus returns the status with which Gitea's API answers its administrator.
func (c *cluster) giteaStatus(t *testing.T, path string) int {
	t.Helper()
	token := "token " + c.secret(t, "gitea").Token
	return fetch(c.web(t), "GET", c.pathURL("gitea")+"/api/v1/"+path, "", "Authorization", token).status
}

func (c *cluster) testWithoutSSO(t *testing.T) {
	c.idp(t, "package", "remove", "sso")
	equal(t, "the status of the user", c.giteaStatus(t, "users/developer"), 404)
	equal(t, "the status of the organization, which Backstage shares", c.giteaStatus(t, "orgs/platform"), 200)
	equal(t, "the client's Secret", c.exists(t, "argocd", "secret/sso-argocd"), false)
	equal(t, "Argo CD's setting", c.field(t, "argocd", "configmap/argocd-cm", `.data.oidc\.config`), "")

	guest := &portal{browser: &browser{Client: c.web(t)}, url: c.pathURL("")}
	session := guest.send("GET", guest.url+"/api/auth/guest/refresh", "", "X-Requested-With", "XMLHttpRequest")
	guest.token = decode[backstageSession](t, session.ok(t)).BackstageIdentity.Token
	guest.scaffold(t, "service", `{"name":"by-guest"}`)
	guest.entity("component", "moved").ok(t) // the catalog outlives the pod

	token := c.kubectl(t, "create", "token", "-n", "argo", "developer")
	workflows := c.pathURL("argo-workflows") + "/api/v1/workflows/workflows"
	guest.send("GET", workflows, "", "Authorization", "Bearer "+token).ok(t)
}

func (c *cluster) testWithoutBackstage(t *testing.T) {
	removed := c.try(t, "package", "remove", "backstage", "--name", c.name).ok(t)
	contains(t, removed.stderr, "the Gitea organization platform has repositories")
	equal(t, "the status of its user", c.giteaStatus(t, "users/backstage"), 404)
	equal(t, "the status of a service's repository", c.giteaStatus(t, "repos/platform/moved"), 200)
	equal(t, "its account in Argo CD", c.field(t, "argocd", "configmap/argocd-cm", `.data.accounts\.backstage`), "")
	contains(t, fetch(c.web(t), "GET", c.pathURL("app-moved")+"/", "").ok(t), "Hello from moved")

	c.create(t, "-p", "builtin:sso")
	c.checkArgoCDRights(t, c.pathURL("argocd"))
}
