package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
	"github.com/idpbuilder/idpbuilder/hack/testplatform"
)

// testForeignCommit pushes with git. Gitea's API knows of a first push only once its queue has worked it off.
func (p platform) testForeignCommit(t *testing.T) {
	dir, clone := newPackage(t, "shared"), t.TempDir()
	p.sync(t, dir)
	git := func(args ...string) string {
		t.Helper()
		setting := []string{"-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.test"}
		out, err := exec.Command("git", append(setting, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args[0], err, out)
		}
		return string(out)
	}
	remote := url.URL{
		Scheme: "http", User: url.UserPassword(administrator, p.secret(t, adminSecret, "password")),
		Host: p.Gitea.Address, Path: administrator + "/" + p.repository(t, "shared"),
	}
	git("clone", remote.String(), ".")
	edit(t, clone, "a.yaml", "first", "theirs")
	git("commit", "--all", "--message", "Change a")
	git("push")

	contains(t, p.sync(t, dir), "warning", git("rev-parse", "HEAD")[:7])
	omits(t, p.sync(t, dir), "warning")
}

// testRejectedChange makes a change that only the API server can know to be wrong, and takes it back.
func (p platform) testRejectedChange(t *testing.T) {
	dir := newPackage(t, "sealed")
	edit(t, dir, "manifests/a.yaml", " data:", " immutable: true, data:")
	p.sync(t, dir)
	edit(t, dir, "manifests/a.yaml", "first", "second")
	contains(t, p.run(t, 1, "sync", "-p", dir, impatient).failure(), "ConfigMap sealed/a: cannot be applied", "immutable")
	edit(t, dir, "manifests/a.yaml", "second", "first")
	p.sync(t, dir)
}

func (p platform) testCrashAfterReadiness(t *testing.T) {
	dir := newPackage(t, "brief", deployment(testplatform.CrashingImage))
	contains(t, p.run(t, 1, "sync", "-p", dir, impatient).failure(), "Pod brief/main-", "code 3")
}

// testChangeNotRunning changes four Applications, of which only one goes on to run the change.
func (p platform) testChangeNotRunning(t *testing.T) {
	onDelete := newPackage(t, "on-delete", workload("StatefulSet", "web:1", "updateStrategy: {type: OnDelete}", ""))
	held, byHand := newPackage(t, "held", deployment("web:1")), newPackage(t, "by-hand", deployment("web:1"))
	dirs := []string{onDelete, held, byHand, newPackage(t, "running", deployment("web:1"))}
	p.sync(t, dirs...)

	for _, dir := range dirs {
		edit(t, dir, "manifests/more.yaml", "web:1", "web:2")
	}
	edit(t, held, "manifests/more.yaml", "spec: {", "spec: {paused: true, ")
	edit(t, byHand, "app.yaml", "automated: {}, ", "")
	contains(t, p.sync(t, dirs...), " 1 Application healthy", "OnDelete", "is paused", "manual sync")

	var outcome struct {
		Applications []struct{ Name, State string }
	}
	must(t, json.Unmarshal([]byte(p.run(t, 0, "sync", "-o", "json").stdout), &outcome))
	contains(t, fmt.Sprint(outcome), "{on-delete paused}", "{held paused}", "{by-hand manual}", "{running healthy}")
}

// linkedPackage has the Service main, and a link and an Ingress of the package's name that lead to a Service.
func linkedPackage(t *testing.T, name, backend string, targetPort int) string {
	t.Helper()
	ingress := fmt.Sprintf(`apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: page}
spec:
  ingressClassName: nginx
  rules:
    - host: ${idp.host.%s}
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}]}
`, name, backend)
	dir := newPackage(t, name, deployment("web"), service(80, targetPort), ingress)
	return declare(t, dir, `links: [{name: page, url: "${idp.url.`+name+`}/"}]`)
}

func (p platform) testDeadLinks(t *testing.T) {
	synced := p.sync(t, linkedPackage(t, "misspelt", "mian", 8080),
		linkedPackage(t, "wrong-port", "main", 8081), linkedPackage(t, "working", "main", 8080))
	status := p.run(t, 0, "status")
	for _, said := range []string{synced, status.stdout + status.stderr} {
		contains(t, said, "answers 503", "Service mian, which does not exist", "answers 502", "targetPort 8081")
		omits(t, said, "Ingress working/page")
	}
}

// testReplacedCoreObject has a package ship its own copy of the rules that give pods the platform's names.
func (p platform) testReplacedCoreObject(t *testing.T) {
	rules := func() string { return p.Field(t, "ConfigMap kube-system/coredns-conf-default", "{.data}") }
	dir := newPackage(t, "ruler", `apiVersion: v1
kind: ConfigMap
metadata: {name: coredns-conf-default, namespace: kube-system}
data: {own.conf: "log"}
`)
	before := rules()
	contains(t, p.sync(t, dir), "warning", "kube-system/coredns-conf-default", "`dns`", "`patches`")
	contains(t, rules(), "own.conf")
	p.run(t, 0, "package", "remove", "ruler")
	equal(t, "the rules once the package is removed", rules(), before)
}

// testReplacedCorefile has a package ship a Corefile. The cluster's own could never be put back.
func (p platform) testReplacedCorefile(t *testing.T) {
	corefile := func() string { return p.Field(t, "ConfigMap kube-system/coredns", "{.data.Corefile}") }
	dir := newPackage(t, "resolver", `apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data: {Corefile: ".:53 {\n    log\n}\n"}
`)
	before := corefile()
	contains(t, p.run(t, 2, "sync", "-p", dir).failure(), "more.yaml:1", "kube-system/coredns", "`dns`")
	equal(t, "the Corefile", corefile(), before)
}

// testParkedSync has Argo CD hold a sync back until a person acts. The grace period would outlast the timeout.
func (p platform) testParkedSync(t *testing.T) {
	p.Apply(t, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: frozen, namespace: argocd},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}}`)
	frozen := newPackage(t, "frozen")
	edit(t, frozen, "app.yaml", "project: default", "project: frozen")
	guarded := newPackage(t, "guarded", `apiVersion: v1
kind: ConfigMap
metadata: {name: guarded, annotations: {argocd.argoproj.io/sync-options: Prune=confirm}}
`)
	p.sync(t, frozen, guarded)

	p.Patch(t, "AppProject argocd/frozen",
		`{"spec": {"syncWindows": [{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}]}}`)
	edit(t, frozen, "manifests/a.yaml", "first", "second")
	dropMore(t, guarded)
	failure := p.run(t, 1, "sync", "-p", frozen+","+guarded, "--grace-period=10m").failure()
	contains(t, failure, "blocked by sync window", "pruning confirmation")
	equal(t, "the value during the window", p.Field(t, "ConfigMap frozen/a", "{.data.value}"), "first")
	equal(t, "the object that nobody has confirmed", p.Exists(t, "ConfigMap guarded/guarded"), true)

	// Argo CD would not delete that object with its Application either.
	p.Patch(t, "ConfigMap guarded/guarded", `{"metadata": {"annotations": {"argocd.argoproj.io/sync-options": null}}}`)
	p.Patch(t, "AppProject argocd/frozen", `{"spec": {"syncWindows": null}}`)
	p.sync(t, frozen, guarded)
	equal(t, "the value after the window", p.Field(t, "ConfigMap frozen/a", "{.data.value}"), "second")
}

func (p platform) testRefusedRequests(t *testing.T) {
	dir := write(t, newPackage(t, "blind"), "-- set.yaml --\n"+fixture.ApplicationSet("blind", "{name: generated}")+
		"-- tenant/all.yaml --\n"+deployment("web"))
	for _, refusal := range []struct{ name, path, query, want string }{
		{"Watch", "/v1alpha1/applications", "watch=true", "watching applications"},
		{"Read", "/argocd/applications/generated", "", "reading Application argocd/generated"},
		{"List", "/argocd/applications", "", "listing the Applications of ApplicationSet argocd/blind"},
	} {
		t.Run(refusal.name, func(t *testing.T) {
			if refusal.name == "Watch" { // an informer lists again after each refusal, which would show it all in the end
				p.ArgoCD.Pause(t)
			}
			p.Proxy.Refuse(t, func(r *http.Request) bool {
				return r.Method == http.MethodGet &&
					strings.HasSuffix(r.URL.Path, refusal.path) && strings.Contains(r.URL.RawQuery, refusal.query)
			})
			contains(t, p.run(t, 1, "sync", "-p", dir, impatient).failure(), refusal.want, testplatform.Refusal)
		})
	}
}

// testGeneratedProgress looks at the rows of a set and of the Application that it makes.
func (p platform) testGeneratedProgress(t *testing.T) {
	dir := write(t, newPackage(t, "teams"), "-- set.yaml --\n"+fixture.ApplicationSet("tenants", "{name: blue}")+
		"-- tenant/all.yaml --\n"+deployment("web"))
	said := p.run(t, 0, "create", "-p", dir, "--log-level=debug").stderr
	equal(t, "how often it is called healthy", strings.Count(said, "application blue: healthy"), 1)
	for line := range strings.Lines(said) {
		if strings.Contains(line, "applicationset tenants") {
			omits(t, line, "blue")
		}
	}
}
