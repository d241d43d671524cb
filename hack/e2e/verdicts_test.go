//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (c *cluster) testForeignCommit(t *testing.T) {
	dir := smallPackage(t, "shared")
	c.syncPackages(t, dir).ok(t)
	api, repository := c.giteaAPI(t), "/repos/"+c.repositoryPath("shared")
	eventually(t, "Gitea's API has taken in the first push", func() bool {
		return api("GET", repository+"/commits", "").status == 200
	})
	pushed := api("POST", repository+"/contents/notes.txt", `{"content": "aGk="}`).ok(t)
	hash := decode[struct{ Commit struct{ SHA string } }](t, pushed).Commit.SHA

	editFile(t, dir, "manifests/a.yaml", "first", "second")
	contains(t, c.syncPackages(t, dir).ok(t).stderr, "warning", hash[:7])
	editFile(t, dir, "manifests/a.yaml", "second", "third")
	omits(t, c.syncPackages(t, dir).ok(t).stderr, "warning")
}

// testForeignAccounts has a package ask for a team and an OAuth client that a user has made in Gitea.
func (c *cluster) testForeignAccounts(t *testing.T) {
	dir := smallPackage(t, "accounts")
	declare := func(t *testing.T, gitea string) result {
		return c.syncPackages(t, write(t, dir, packageYAML("accounts", "  gitea: {"+gitea+"}")))
	}
	const organization = "organizations: [{name: acme}]"
	declare(t, organization).ok(t)
	api := c.giteaAPI(t)
	for _, account := range []struct{ kind, name, createAt, readAt, own, declared string }{
		{
			kind: "Team", name: "reviewers", createAt: "/orgs/acme/teams", readAt: "/teams",
			own:      `{"name": "reviewers", "permission": "read", "units": ["repo.code"]}`,
			declared: "organizations: [{name: acme, teams: [{name: reviewers, permission: write}]}]",
		},
		{
			kind: "OAuthClient", name: "Wiki", createAt: "/user/applications/oauth2", readAt: "/user/applications/oauth2",
			own: `{"name": "Wiki", "redirect_uris": ["https://own.example.test/callback"]}`,
			declared: organization + `, oauthClients: [{name: Wiki, redirectURIs: ["${idp.url.wiki}/callback"],` +
				` secret: {name: client, namespaces: [accounts]}}]`,
		},
	} {
		t.Run(account.kind, func(t *testing.T) {
			made := decode[struct{ ID int }](t, api("POST", account.createAt, account.own).ok(t))
			path := fmt.Sprint(account.readAt, "/", made.ID)
			t.Cleanup(func() { api("DELETE", path, "") })
			before := api("GET", path, "").ok(t)

			// A team's name is taken. Clients are told apart by their IDs, so ours stands beside the user's.
			if declared := declare(t, account.declared); account.kind == "Team" {
				contains(t, declared.exits(t, 1).failure(), account.name)
			} else {
				declared.ok(t)
			}
			equal(t, "the user's own after the run", api("GET", path, "").body, before)
			declare(t, organization).ok(t)
			equal(t, "the user's own once the package no longer names it", api("GET", path, "").body, before)
		})
	}
}

func (c *cluster) testCrashAfterReadiness(t *testing.T) {
	// The probe itself starts the two seconds, however late the kubelet runs it.
	container := shell("until [ -e /dev/shm/probed ]; do sleep 0.1; done; sleep 2; exit 3") +
		", readinessProbe: {exec: {command: [touch, /dev/shm/probed]}, periodSeconds: 1}"
	dir := newPackage(t, "brief", "-- manifests/a.yaml --\n"+deployment("brief", container, ""))
	failed := c.attempt(t, "sync", "-p", dir, "--grace-period", "2s").exits(t, 1)
	contains(t, failed.failure(), "Pod brief/brief-", "code 3")
}

// testChangeNotRunning changes four Applications, of which only one goes on to run the change.
func (c *cluster) testChangeNotRunning(t *testing.T) {
	workload := deployment("main", shell("echo first; exec sleep 99999"), "")
	statefulSet := strings.NewReplacer("kind: Deployment", "kind: StatefulSet",
		"\nspec:\n", "\nspec:\n  serviceName: main\n  updateStrategy: {type: OnDelete}\n").Replace(workload)
	onDelete := newPackage(t, "on-delete", "-- manifests/a.yaml --\n"+statefulSet)
	held := newPackage(t, "held", "-- manifests/a.yaml --\n"+workload)
	byHand := smallPackage(t, "by-hand")
	dirs := []string{onDelete, held, byHand, smallPackage(t, "running")}
	c.syncPackages(t, dirs...).ok(t)

	for _, dir := range dirs {
		editFile(t, dir, "manifests/a.yaml", "first", "second")
	}
	editFile(t, held, "manifests/a.yaml", "\nspec:\n", "\nspec:\n  paused: true\n")
	editFile(t, byHand, "app.yaml", "automated: {}, ", "")
	said := c.syncPackages(t, dirs...).ok(t).stderr
	contains(t, said, "on-delete", "held", "by-hand")
	matchesPattern(t, said, `\b1 (of 4 Applications|Application) healthy`)

	again := decode[outcome](t, c.attempt(t, "sync", "-o", "json").ok(t).stdout)
	states := map[string]string{"on-delete": "paused", "held": "paused", "by-hand": "manual", "running": "healthy"}
	for name, want := range states {
		equal(t, "the state of "+name, again.app(t, name).State, want)
	}
}

// linkedPackage has a web server, and a link and an Ingress of the package's name that lead to a Service.
// The server's own Service is named web.
func linkedPackage(t *testing.T, name, backend, targetPort string) string {
	t.Helper()
	return newPackage(t, name, packageYAML(name, `  links: [{name: page, url: "${idp.url.`+name+`}/"}]`)+
		"-- manifests/all.yaml --\n"+webServer("web", "0")+"---\n"+service("web", "{port: 80, targetPort: "+targetPort+"}")+
		ingress(name, "ingressClassName: nginx,", "", "${idp.host."+name+"}", "/", backend, 80))
}

func (c *cluster) testDeadLinks(t *testing.T) {
	synced := c.syncPackages(t, linkedPackage(t, "misspelt", "wbe", "8080"),
		linkedPackage(t, "wrong-port", "web", "8081"), linkedPackage(t, "working", "web", "8080")).ok(t)
	omits(t, synced.stderr, c.url("working"))
	status := c.try(t, "status", "--name", c.name)
	for _, said := range []string{synced.stderr, status.stdout + status.stderr} {
		contains(t, said, "warning", c.url("misspelt"), "wbe", c.url("wrong-port"))
		matchesPattern(t, said, `targetPort|\b8081\b`)
	}
}

// testReplacedCorefile has a package ship a Corefile that lacks the platform's names, and that is never read again.
func (c *cluster) testReplacedCorefile(t *testing.T) {
	address := c.field(t, "ingress-nginx", "service/ingress-nginx-controller", ".spec.clusterIP")
	resolves := func() bool { return c.resolves(t, "gitea.cnoe.localtest.me", address) }
	equal(t, "the platform's names resolve at first", resolves(), true)
	dir := newPackage(t, "resolver", `-- manifests/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local
        health
        ready
    }
`)
	said := c.syncPackages(t, dir).stderr
	contains(t, said, "warning", "kube-system/coredns", "patches")
	matchesPattern(t, said, `\bdns\b`)

	// New pods read the file at once. The old ones would take a minute or two.
	c.kubectl(t, "delete", "pods", "-n", "kube-system", "-l", "k8s-app=kube-dns", "--now")
	c.kubectl(t, "rollout", "status", "-n", "kube-system", "deployment/coredns")
	equal(t, "the platform's names resolve with the package's Corefile", resolves(), false)
	matchesPattern(t, c.try(t, "status", "--name", c.name).expect(t, 1).stdout, `coredns\s+not healthy`)

	c.attempt(t, "package", "remove", "resolver").ok(t)
	eventually(t, "the platform's names resolve again", resolves)
	c.idp(t, "status")
}

// wavesPackage has the child Applications NAME-1 and NAME-2, in the sync waves of those numbers.
func (c *cluster) wavesPackage(t *testing.T, name, first, second string) string {
	t.Helper()
	var files strings.Builder
	for i, manifests := range []string{first, second} {
		child := fmt.Sprint(name, "-", i+1)
		metadata := fmt.Sprintf(`annotations: {argocd.argoproj.io/sync-wave: "%d"}`, i+1)
		fmt.Fprintf(&files, "-- manifests/%[1]s.yaml --\n%[2]s-- manifests/%[1]s/a.yaml --\n%[3]s",
			child, c.childApplication(name, child, metadata), manifests)
	}
	return newPackage(t, name, files.String())
}

func (c *cluster) testWavesOfChildren(t *testing.T) {
	t.Run("Kept", func(t *testing.T) {
		// Argo CD pauses for 2 s between waves in any case, so the first takes longer than that.
		c.syncPackages(t, c.wavesPackage(t, "ordered", webServer("web", "5"), configMap("a", "1"))).ok(t)
		ready := c.field(t, "ordered-1", "pods", `.items[0].status.conditions[?(@.type=="Ready")].lastTransitionTime`)
		if created := c.field(t, "argocd", "application/ordered-2", ".metadata.creationTimestamp"); created < ready {
			t.Errorf("the second wave was created at %s, and the first was ready only at %s", created, ready)
		}
	})
	t.Run("TurnedOff", func(t *testing.T) {
		patches := write(t, t.TempDir(), `-- patch.yaml --
target: {package: argocd, kind: ConfigMap, name: argocd-cm}
patch: [{op: remove, path: /data/resource.customizations.health.argoproj.io_Application}]
`)
		// The first wave needs what the second makes, so it can become healthy only if the second does not wait.
		first := deployment("web", shell("exec sleep 99999"), "volumes: [{name: late, configMap: {name: late}}]")
		first = strings.Replace(first, "name: main,", "name: main, volumeMounts: [{name: late, mountPath: /late}],", 1)
		second := "{apiVersion: v1, kind: ConfigMap, metadata: {name: late, namespace: unordered-1}}\n"
		dir := c.wavesPackage(t, "unordered", first, second)
		c.attempt(t, "sync", "-p", dir, "--patch", filepath.Join(patches, "patch.yaml")).ok(t)
	})
}

// testParkedSync has Argo CD hold a sync back until a person acts.
func (c *cluster) testParkedSync(t *testing.T) {
	c.apply(t, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: frozen, namespace: argocd},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}],
    clusterResourceWhitelist: [{group: "*", kind: "*"}]}}`)
	t.Cleanup(func() {
		c.removeAllPackages(t) // Argo CD cannot delete an Application whose project is gone
		c.kubectl(t, "delete", "-n", "argocd", "appproject/frozen")
	})
	frozen := smallPackage(t, "frozen")
	editFile(t, frozen, "app.yaml", "project: default", "project: frozen")
	guarded, dropGuarded := droppingPackage(t, "guarded", "prune: true", `apiVersion: v1
kind: ConfigMap
metadata: {name: guarded, annotations: {argocd.argoproj.io/sync-options: Prune=confirm}}
`)
	c.syncPackages(t, frozen, guarded).ok(t)

	t.Run("SyncWindow", func(t *testing.T) {
		setWindows := func(windows string) {
			c.kubectl(t, "patch", "-n", "argocd", "appproject/frozen", "--type=merge",
				"-p", `{"spec": {"syncWindows": `+windows+`}}`)
		}
		setWindows(`[{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}]`)
		t.Cleanup(func() { setWindows("null") })
		editFile(t, frozen, "manifests/a.yaml", "first", "second")
		contains(t, c.failsEarly(t, "sync", "-p", frozen), "frozen", "blocked by sync window")
		equal(t, "the value during the window", c.field(t, "frozen", "configmap/a", ".data.value"), "first")
	})
	t.Run("PruneConfirmation", func(t *testing.T) {
		t.Cleanup(func() { c.kubectl(t, "delete", "-n", "guarded", "configmap/guarded", "--ignore-not-found") })
		dropGuarded()
		contains(t, c.failsEarly(t, "sync", "-p", guarded), "guarded", "pruning confirmation")
		equal(t, "the object that nobody has confirmed", c.exists(t, "guarded", "configmap/guarded"), true)
	})
}
