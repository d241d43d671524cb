package integration

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"

	"github.com/idpbuilder/idpbuilder/hack/testplatform"
)

// secret returns one value of a Secret, which must have it.
func (p platform) secret(t *testing.T, name, key string) string {
	t.Helper()
	encoded := p.Field(t, "Secret "+name, "{.data."+strings.ReplaceAll(key, ".", `\.`)+"}")
	value, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(value) == 0 {
		t.Fatalf("the Secret %s has no %s: %v", name, key, err)
	}
	return string(value)
}

// gitea logs in with the name and the password in a Secret.
func (p platform) gitea(t *testing.T, secret string) *sdk.Client {
	t.Helper()
	login := sdk.SetBasicAuth(p.secret(t, secret, "username"), p.secret(t, secret, "password"))
	client, err := sdk.NewClient("http://"+p.Gitea.Address, login)
	must(t, err)
	return client
}

const (
	administrator = "giteaAdmin"
	adminSecret   = "gitea/gitea-credential"
)

// repository returns the name of the repository that an Application deploys.
func (p platform) repository(t *testing.T, app string) string {
	t.Helper()
	address, err := url.Parse(p.Field(t, "Application argocd/"+app, "{.spec.source.repoURL}"))
	must(t, err)
	return strings.TrimSuffix(strings.TrimPrefix(address.Path, "/"+administrator+"/"), ".git")
}

// state returns what a run that changes nothing must leave as it is: the cluster, and an Application's branch.
func (p platform) state(t *testing.T, app string) map[string]any {
	t.Helper()
	refs, _, err := p.gitea(t, adminSecret).GetRepoRefs(administrator, p.repository(t, app), "heads/main")
	must(t, err)
	state := p.Versions(t)
	state["commit"] = refs[0].Object.SHA
	return state
}

func (p platform) testCreateAndEdit(t *testing.T) {
	dir := newPackage(t, "shop", deployment("web"))
	omits(t, p.run(t, 0, "create", "-p", dir).stderr, "warning")
	equal(t, "the ready replicas", p.Field(t, "Deployment shop/main", "{.status.readyReplicas}"), "1")
	contains(t, p.run(t, 0, "status").stdout, "shop", "healthy")

	before := p.state(t, "shop")
	p.run(t, 0, "create", "-p", dir)
	equal(t, "what an unchanged run has written", cmp.Diff(before, p.state(t, "shop")), "")

	edit(t, dir, "manifests/a.yaml", "first", "second")
	dropMore(t, dir)
	p.sync(t, dir)
	equal(t, "the edited value", p.Field(t, "ConfigMap shop/a", "{.data.value}"), "second")
	equal(t, "the Deployment that has left the source", p.Exists(t, "Deployment shop/main"), false)

	p.Patch(t, "ConfigMap shop/a", `{"data": {"value": "drifted"}}`)
	testplatform.Eventually(t, "Argo CD has seen the drift", func() bool {
		return p.Field(t, "Application argocd/shop", "{.status.sync.status}") == "OutOfSync"
	})
	p.sync(t, dir)
	equal(t, "the value after drift", p.Field(t, "ConfigMap shop/a", "{.data.value}"), "second")

	repository := p.repository(t, "shop")
	p.run(t, 0, "package", "remove", "shop")
	equal(t, "the removed package's object", p.Exists(t, "ConfigMap shop/a"), false)
	_, response, _ := p.gitea(t, adminSecret).GetRepo(administrator, repository)
	equal(t, "the status of its repository", response.StatusCode, http.StatusNotFound)
}

// testCoreDrift edits an object of the core that the runs before have left as it was.
func (p platform) testCoreDrift(t *testing.T) {
	const settings, field = "ConfigMap argocd/argocd-cm", `{.data.timeout\.reconciliation}`
	before := p.Field(t, settings, field)
	p.run(t, 0, "create")
	p.Patch(t, settings, `{"data": {"timeout.reconciliation": "1h"}}`)
	p.run(t, 0, "create")
	equal(t, "the setting", p.Field(t, settings, field), before)
}

// testDirectoriesWithoutExec has a kubelet that runs no program in Gitea's pod.
func (p platform) testDirectoriesWithoutExec(t *testing.T) {
	args := []string{"sync", "-l", "debug", "-p", newPackage(t, "one", service(80, 80))}
	contains(t, p.run(t, 0, args...).stderr, "pushing each directory by itself")
	omits(t, p.run(t, 0, args...).stderr, "pushing each directory by itself") // It is not new, and not one of many.
	for _, name := range []string{"two", "three"} {
		args = append(args, "-p", newPackage(t, name, service(80, 80)))
	}
	contains(t, p.run(t, 0, args...).stderr, "pushing each directory by itself", "3 Applications healthy")
}

// testRequirements has a package require one that cannot start, and then mends that one.
func (p platform) testRequirements(t *testing.T) {
	base := newPackage(t, "base", deployment(testplatform.MissingImage))
	top := declare(t, newPackage(t, "top"), "requires: [base]")
	contains(t, p.run(t, 1, "sync", "-p", top+","+base, impatient).failure(), "application base")
	equal(t, "the Application that has to wait", p.Exists(t, "Application argocd/top"), false)

	edit(t, base, "manifests/more.yaml", testplatform.MissingImage, "web")
	p.sync(t, base, top)
	equal(t, "its object in the end", p.Exists(t, "ConfigMap top/a"), true)
}

func (p platform) testZonesAndAccounts(t *testing.T) {
	dir := declare(t, newPackage(t, "office", deployment("dns"), service(53, 8080)), `
  dns: [{zone: office.test, service: {namespace: office, name: main, port: 53}}],
  argocd: {accounts: [{name: clerk, secret: {name: argocd, namespaces: [office]}}]},
  gitea: {
    users: [{name: clerk, secret: {name: gitea, namespaces: [office]}}],
    organizations: [{name: office, teams: [{name: clerks, members: [clerk]}]}],
    oauthClients: [{name: Office, redirectURIs: ["${idp.url.office}/back"], secret: {name: sso, namespaces: [office]}}]
  }`)
	p.sync(t, dir)
	zones := func() string { return p.Field(t, "ConfigMap kube-system/coredns-conf-packages", "{.data}") }
	contains(t, zones(), "office.test:53", "forward . "+p.Field(t, "Service office/main", "{.spec.clusterIP}")+":53")

	teams, _, err := p.gitea(t, "office/gitea").ListMyTeams(&sdk.ListTeamsOptions{})
	if must(t, err); len(teams) != 1 || teams[0].Name != "clerks" {
		t.Errorf("the user's teams are %v, want only clerks", teams)
	}
	admin := p.gitea(t, adminSecret)
	clients, _, err := admin.ListOauth2(sdk.ListOauth2Option{})
	if must(t, err); len(clients) != 1 || clients[0].ClientID != p.secret(t, "office/sso", "client-id") {
		t.Errorf("Gitea's OAuth clients are %v, want only that of the Secret", clients)
	}
	hash := p.secret(t, "argocd/argocd-secret", "accounts.clerk.password")
	must(t, bcrypt.CompareHashAndPassword([]byte(hash), []byte(p.secret(t, "office/argocd", "password"))))

	before := p.state(t, "office")
	p.sync(t, dir)
	equal(t, "what an unchanged run has written", cmp.Diff(before, p.state(t, "office")), "")

	p.run(t, 0, "package", "remove", "office")
	omits(t, zones(), "office.test")
	omits(t, p.Field(t, "ConfigMap argocd/argocd-cm", "{.data}"), "accounts.clerk")
	equal(t, "the user's Secret", p.Exists(t, "Secret office/gitea"), false)
	_, response, _ := admin.GetUserInfo("clerk")
	equal(t, "the status of the user", response.StatusCode, http.StatusNotFound)
	clients, _, err = admin.ListOauth2(sdk.ListOauth2Option{})
	must(t, err)
	equal(t, "the number of OAuth clients", len(clients), 0)
}

func (p platform) testUninstall(t *testing.T) {
	p.sync(t, newPackage(t, "last", database("")))
	data := p.data(t, "last/data")
	p.run(t, 0, "delete")
	p.awaitDeleted(t, data)
	for _, name := range []string{"argocd", "gitea", "ingress-nginx", "idpbuilder"} {
		equal(t, "the namespace "+name, p.Exists(t, "Namespace "+name), false)
	}
	equal(t, "the package's Deployment", p.Exists(t, "Deployment last/main"), false)
	equal(t, "the Corefile", p.Field(t, "ConfigMap kube-system/coredns", "{.data.Corefile}"), testplatform.Corefile)
	equal(t, "CoreDNS's volumes", p.Field(t, "Deployment kube-system/coredns", "{..volumes[*].name}"), "config")
	contains(t, p.run(t, 1, "status").failure(), "has no platform")
}
