//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const ownURL = "https://git.example.test/team/gitops"

// TestRepositoryWorkingCopy has what TestPlatform leaves out of --repo.
func TestRepositoryWorkingCopy(t *testing.T) {
	c := newCluster(t, "e2e-repository", "18472")
	c.create(t, "--core-only")
	t.Run("Example", c.testRepositoryExample)
	t.Run("Revisions", c.testRepositoryRevisions)
	t.Run("OwnArgoCD", c.testRepositoryOwnArgoCD)
	t.Run("NestedPackage", c.testNestedPackage)
	t.Run("TwoHundred", c.testTwoHundredApplications)
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	login := []string{"-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"}
	command := exec.Command("git", append(login, args...)...)
	command.Dir = dir
	return strings.TrimSpace(run(t, command).ok(t).stdout)
}

// newRepository commits some files in a clone of ownURL.
func newRepository(t *testing.T, name, archive string) string {
	t.Helper()
	dir := write(t, filepath.Join(t.TempDir(), name), archive)
	runGit(t, dir, "init", "-q", "-b", "main")
	runGit(t, dir, "remote", "add", "origin", "git@git.example.test:team/gitops.git")
	runGit(t, dir, "add", ".")
	runGit(t, dir, "commit", "-qm", "Start")
	return dir
}

// ownApp deploys a path of ownURL. Its metadata and source take more fields in flow style.
func ownApp(name, metadata, source, namespace string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, %s}
spec:
  project: default
  source: {repoURL: %q, %s}
  destination: {server: "https://kubernetes.default.svc", namespace: %s}
  syncPolicy: {automated: {prune: true}, syncOptions: [CreateNamespace=true]}
`, name, metadata, ownURL, source, namespace)
}

// syncs returns when each Application's last sync began.
func (c *cluster) syncs(t *testing.T) map[string]string {
	t.Helper()
	began := map[string]string{}
	for line := range strings.Lines(c.kubectl(t, "get", "applications", "-n", "argocd", "-o",
		`jsonpath={range .items[*]}{.metadata.name}={.status.operationState.startedAt}{"\n"}{end}`)) {
		name, at, _ := strings.Cut(strings.TrimSpace(line), "=")
		began[name] = at
	}
	return began
}

func (c *cluster) syncedSince(t *testing.T, before map[string]string) string {
	t.Helper()
	now := c.syncs(t)
	maps.DeleteFunc(now, func(name, at string) bool { return before[name] == at })
	return strings.Join(slices.Sorted(maps.Keys(now)), " ")
}

// testRepositoryExample follows docs/repositories.md.
func (c *cluster) testRepositoryExample(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gitops")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples", "gitops"))); err != nil {
		t.Fatal(err)
	}
	c.removeAfter(t, "gitops")
	made := c.create(t, "--config", filepath.Join(dir, "idpbuilder.yaml"))
	for name, state := range map[string]string{
		"root": "healthy", "shop": "healthy", "shop-staging": "healthy",
		"shop-production": "skipped", "ingress-nginx": "skipped",
	} {
		equal(t, "the state of "+name, made.app(t, name).State, state)
	}
	shows := func(text string) {
		t.Helper()
		eventually(t, "the shop says "+text, func() bool {
			return strings.Contains(c.kubectl(t, "exec", "-n", "shop", "deployment/shop", "--", "cat", "/www/index.html"), text)
		})
	}
	shows("The staging shop is open")
	equal(t, "the patched replicas", c.field(t, "shop", "deployment/shop", ".spec.replicas"), "1")
	equal(t, "the clusters that Argo CD knows", c.kubectl(t, "get", "secrets", "-n", "argocd", "-o", "name",
		"-l", "argocd.argoproj.io/secret-type=cluster"), "secret/idpbuilder-cluster")
	equal(t, "the skipped Application's status", c.field(t, "argocd", "application/ingress-nginx", ".status.sync"), "")
	status := c.idp(t, "status")
	t.Log(status)
	contains(t, status, "├─ ingress-nginx", "skipped: it would replace the platform's ingress",
		"└─ shop (set)", "   ├─ shop-staging", "   └─ shop-production", "skipped: it is for the cluster production")

	// The cluster remembers the working copy and the choices.
	dev := c.start(t, "dev", "--name", c.name, "--grace-period", "10s")
	dev.await(t, "Watching")
	before := c.syncs(t)
	write(t, dir, "-- shop/staging/index.html --\nThe shop has moved\n")
	t.Log(dev.await(t, " healthy after "))
	shows("The shop has moved")
	equal(t, "what an edit of the third level has synced", c.syncedSince(t, before), "shop-staging")

	// An untracked file, on the first level.
	write(t, dir, "-- platform/templates/notes.yaml --\n"+
		strings.ReplaceAll(ownApp("notes", "", "path: notes", "notes"), ownURL, "https://git.example.com/shop/gitops")+
		"-- notes/a.yaml --\n"+configMap("a", "one"))
	eventually(t, "the new Application runs", func() bool { return c.exists(t, "notes", "configmap/a") })
	dev.signal(t, os.Interrupt) // The pass may not be over.

	write(t, dir, "-- notes/b.yaml --\n"+deployment("b", shell("echo out of paper; exit 1"), ""))
	failure := c.try(t, "sync", "--name", c.name, "--grace-period", "5s").exits(t, 1).failure()
	t.Log(failure)
	contains(t, failure, "application root",
		"Application argocd/notes ("+filepath.Join(dir, "platform/templates/notes.yaml"),
		"Deployment notes/b ("+filepath.Join(dir, "notes/b.yaml")+":1)", "out of paper")

	// An editor empties a file before it writes it.
	whole, err := os.ReadFile(filepath.Join(dir, "root.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	write(t, dir, "-- root.yaml --\n")
	contains(t, c.try(t, "sync", "--name", c.name).exits(t, 2).failure(), "no longer holds the root root")
	write(t, dir, "-- root.yaml --\n"+string(whole))

	// A skipped Application, and a running one, leave the tree.
	for _, name := range []string{"notes/b.yaml", "platform/templates/ingress.yaml"} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	c.idp(t, "sync")
	equal(t, "the pruned Deployment", c.exists(t, "notes", "deployment/b"), false)
	equal(t, "the placeholder", c.exists(t, "argocd", "application/ingress-nginx"), false)
}

// testRepositoryRevisions has each kind of revision, a second repository, and skips that come and go.
func (c *cluster) testRepositoryRevisions(t *testing.T) {
	dir := newRepository(t, "pinned", "-- app/a.yaml --\n"+configMap("a", "first"))
	commit := runGit(t, dir, "rev-parse", "HEAD")
	write(t, dir, "-- app/a.yaml --\n"+configMap("a", "tagged"))
	runGit(t, dir, "commit", "-qam", "More")
	runGit(t, dir, "tag", "-a", "-m", "Release", "v1.2.0")
	other := newRepository(t, "other", "-- app/a.yaml --\n"+configMap("a", "other"))
	runGit(t, other, "remote", "set-url", "origin", "https://git.example.test/team/other.git")
	write(t, dir, "-- app/a.yaml --\n"+configMap("a", "working")+
		"-- root.yaml --\n"+ownApp("pins", "namespace: argocd", "path: apps", "argocd")+
		"-- apps/all.yaml --\n"+
		ownApp("branch", "", "path: app, targetRevision: env/qa", "branch")+
		ownApp("tag", "", "path: app, targetRevision: v1.2.0", "tag")+
		ownApp("range", "", "path: app, targetRevision: 1.*", "range")+
		ownApp("commit", "", "path: app, targetRevision: '"+commit+"'", "commit")+
		strings.Replace(ownApp("other", "", "path: app", "other"), "gitops", "other", 1)+`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams}
spec:
  generators: [{list: {elements: [{team: red}, {team: blue}]}}]
  template:
    metadata: {name: "team-{{team}}"}
    spec:
      project: default
      source: {repoURL: "`+ownURL+`", path: app}
      destination: {name: in-cluster, namespace: "{{team}}"}
      syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
`)
	untouched := runGit(t, dir, "status", "--porcelain") + runGit(t, dir, "for-each-ref")
	c.removeAfter(t, "pinned", "other")
	made := c.create(t, "--repo", dir, "--repo", other, "--skip", "*-blue")
	for namespace, value := range map[string]string{
		"branch": "working", "tag": "tagged", "range": "tagged", "commit": "first", "other": "other", "red": "working",
	} {
		equal(t, "the value in "+namespace, c.field(t, namespace, "configmap/a", ".data.value"), value)
	}
	equal(t, "the skipped Application", made.app(t, "team-blue").Message, "--skip *-blue")
	equal(t, "its namespace", c.exists(t, "", "namespace/blue"), false)
	equal(t, "the repository", runGit(t, dir, "status", "--porcelain")+runGit(t, dir, "for-each-ref"), untouched)

	write(t, dir, "-- app/a.yaml --\n"+configMap("a", "edited"))
	c.idp(t, "sync", "--skip", "*-red")
	for namespace, value := range map[string]string{
		"branch": "edited", "tag": "tagged", "blue": "edited", "red": "working",
	} {
		equal(t, "the later value in "+namespace, c.field(t, namespace, "configmap/a", ".data.value"), value)
	}
	// A run that names no repository needs neither its files nor its history.
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	equal(t, "the remembered tree", c.create(t).app(t, "commit").State, "healthy")
}

// testRepositoryOwnArgoCD manages an Argo CD in another namespace, whose settings the rest needs.
func (c *cluster) testRepositoryOwnArgoCD(t *testing.T) {
	dir := newRepository(t, "managed", "-- bootstrap/root.yaml --\n"+
		ownApp("top", "namespace: gitops", "path: apps", "gitops")+
		"-- apps/all.yaml --\n"+ownApp("argo", "", "path: argo", "gitops")+
		ownApp("wide", `annotations: {argocd.argoproj.io/sync-wave: "1"}`, "path: wide", "wide")+
		"-- argo/settings.yaml --\n"+`apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
data:
  url: https://argo.example.test
  kustomize.buildOptions: --load-restrictor LoadRestrictionsNone
`+ownApp("beside-argo", "", "path: hooked", "hooked")+
		"-- wide/kustomization.yaml --\nresources: [../shared.yaml]\n-- shared.yaml --\n"+configMap("a", "one")+
		"-- hooked/a.yaml --\n"+configMap("a", "one")+"-- hooked/hook.yaml --\n"+slowHook(0))
	logins := write(t, dir, `-- logins.yaml --
apiVersion: v1
kind: Secret
metadata: {name: private-charts, labels: {argocd.argoproj.io/secret-type: repo-creds}}
stringData: {url: "https://charts.example.test", username: reader, password: correct-horse}
`)
	c.removeAfter(t, "managed")
	made := c.create(t, "--repo", dir, "--repo-creds", filepath.Join(logins, "logins.yaml"))
	equal(t, "its Argo CD", made.app(t, "argo").Message, "it would replace the platform's Argo CD")
	equal(t, "what needs its settings", c.field(t, "wide", "configmap/a", ".data.value"), "one")
	equal(t, "what it would have made", c.field(t, "hooked", "configmap/a", ".data.value"), "one")
	equal(t, "Argo CD's address", c.field(t, "argocd", "configmap/argocd-cm", ".data.url"), c.url("argocd"))
	equal(t, "the login", c.exists(t, "argocd", "secret/private-charts"), true)
	published := c.url("gitea") + "/giteaAdmin/idpbuilder-" + c.name + "-managed/raw/branch/main/"
	equal(t, "the status of a published file", fetch(c.web(t), "GET", published+"shared.yaml", "").status, 200)
	equal(t, "the status of the login's file", fetch(c.web(t), "GET", published+"logins.yaml", "").status, 404)

	before := c.syncs(t)
	write(t, dir, "-- shared.yaml --\n"+configMap("a", "two"))
	c.idp(t, "sync", "--repo-creds=")
	equal(t, "what an edit beside a hook has synced", c.syncedSince(t, before), "wide")
	equal(t, "the dropped login", c.exists(t, "argocd", "secret/private-charts"), false)
	before = c.syncs(t)
	write(t, dir, "-- hooked/hook.yaml --\n"+slowHook(1))
	c.idp(t, "sync")
	equal(t, "what an edit of the hook has synced", c.syncedSince(t, before), "beside-argo")
}

// testNestedPackage has cnoe:// in a child, and the child's AppProject beside its parent.
func (c *cluster) testNestedPackage(t *testing.T) {
	child := strings.Replace(appYAML("kid", "../leaf", "path: ."), "project: default", "project: family", 1)
	dir := newPackage(t, "nested", "-- manifests/kid.yaml --\n"+child+"-- leaf/a.yaml --\n"+configMap("a", "one")+
		`-- project.yaml --
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: family}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: kid}]
  clusterResourceWhitelist: [{group: "", kind: Namespace}]
`)
	c.create(t, "-p", dir)
	write(t, dir, "-- leaf/a.yaml --\n"+configMap("a", "two"))
	c.create(t, "-p", dir)
	equal(t, "the child's value", c.field(t, "kid", "configmap/a", ".data.value"), "two")
	c.idp(t, "package", "remove", "nested")
	equal(t, "the removed package's AppProject", c.exists(t, "argocd", "appproject/family"), false)
}

func (c *cluster) testTwoHundredApplications(t *testing.T) {
	archive := `-- set.yaml --
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: many, namespace: argocd}
spec:
  generators: [{git: {repoURL: "` + ownURL + `", revision: HEAD, directories: [{path: "apps/*"}]}}]
  template:
    metadata: {name: "{{path.basename}}"}
    spec:
      project: default
      source: {repoURL: "` + ownURL + `", path: "{{path}}"}
      destination: {server: "https://kubernetes.default.svc", namespace: default}
      syncPolicy: {automated: {}}
`
	for i := range 200 {
		archive += fmt.Sprintf("-- apps/app-%d/a.yaml --\n%s", i, configMap(fmt.Sprint("app-", i), "one"))
	}
	dir := newRepository(t, "many", archive)
	c.removeAfter(t, "many")
	dev := c.start(t, "dev", "--name", c.name, "--repo", dir)
	dev.await(t, "Watching")
	for _, name := range []string{"app-7", "app-150", "app-42"} {
		before := c.syncs(t)
		equal(t, "the number of Applications", len(before), 200)
		write(t, dir, "-- apps/"+name+"/a.yaml --\n"+configMap(name, "two"))
		t.Log(dev.await(t, "201 Applications healthy after "))
		equal(t, "the saved value", c.field(t, "default", "configmap/"+name, ".data.value"), "two")
		equal(t, "what the save has synced", c.syncedSince(t, before), name)
	}
	equal(t, "the exit code after Ctrl-C", dev.signal(t, os.Interrupt), 0)
}
