//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const paymentsKey = "pk live/4242&secret"

// team is a cluster with a copy of examples/shop.
type team struct {
	*cluster
	dir string
}

// TestTeam does what docs/team.md does.
func TestTeam(t *testing.T) {
	need(t, "python", "redis")
	p := team{newCluster(t, "e2e-team", "19543"), filepath.Join(t.TempDir(), "the shop")}
	if err := os.CopyFS(p.dir, os.DirFS(filepath.Join(root, "examples/shop"))); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"Dev", p.testDev},
		{"FrontDoor", p.testFrontDoor},
		{"Secrets", p.testSecrets},
		{"Remembered", p.testRemembered},
		{"Reset", p.testReset},
		{"Load", p.testLoad},
		{"Repository", p.testRepository},
		{"Push", p.testPush},
		{"PathRouting", p.testPathRouting},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (p team) edit(t *testing.T, file, from, to string) {
	t.Helper()
	name := filepath.Join(p.dir, file)
	text, err := os.ReadFile(name)
	if err == nil && strings.Contains(string(text), from) {
		err = os.WriteFile(name, []byte(strings.ReplaceAll(string(text), from, to)), 0o644)
	} else if err == nil {
		err = fmt.Errorf("%s has no %q", file, from)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// answers waits for the ingress, which learns of a change of pods a moment after Kubernetes does.
func (p team) answers(t *testing.T, url string, parts ...string) (body string) {
	t.Helper()
	client := p.web(t)
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		body = fetch(client, "GET", url, "").body
		if lacks := func(part string) bool { return !strings.Contains(body, part) }; !slices.ContainsFunc(parts, lacks) {
			return body
		} else if time.Now().After(deadline) {
			t.Fatalf("%s answers without %q:\n%s", url, parts, body)
		}
	}
}

func (p team) bothSay(t *testing.T, greeting string, more ...string) {
	t.Helper()
	for _, env := range []string{"staging", "production"} {
		p.answers(t, p.url("shop-"+env), append(more, greeting+" in "+env, "stock: 12,")...)
	}
}

func (p team) pods(t *testing.T) string {
	t.Helper()
	return p.kubectl(t, "get", "pods", "-n", "shop-staging", "-l", "app=web", "-o", "name")
}

func (p team) sync(t *testing.T, env string, args ...string) result {
	t.Helper()
	command := p.command(append([]string{"sync", "--name", p.name, "-p", p.dir}, args...)...)
	command.Env = append(command.Env, env)
	return run(t, command)
}

func (p team) testDev(t *testing.T) {
	forecast := p.try(t, p.createArgs("--core-only", "-p", p.dir, "--dry-run")...).ok(t).stdout
	contains(t, strings.Join(strings.Fields(forecast), " "),
		"add cluster e2e-team", "add image shop-web", "add Secret shop-staging/database", "add Deployment shop-staging/web")
	equal(t, "the clusters after a dry run", strings.Contains(p.try(t, "get", "clusters").ok(t).stdout, p.name), false)

	dev := p.start(t, "dev", "--name", p.name, "--port", p.port, "--core-only", "-p", p.dir, "--logs")
	dev.await(t, "Watching")
	p.bothSay(t, "Welcome to the shop", "payments: sandbox")

	p.edit(t, "web/server.py", "Welcome to the shop", "Open again")
	p.edit(t, "web/server.py", "listening on 8080", "listening anew")
	said := dev.await(t, " healthy after ")
	p.bothSay(t, "Open again")
	contains(t, said, "[shop-staging web-", "[shop-production migration-", "listening anew", "the schema is at 2, from 2")

	eventually(t, "one pod is left", func() bool { return !strings.Contains(p.pods(t), "\n") })
	before := p.pods(t)
	p.edit(t, "web/Dockerfile", "COPY *.py", "COPY missing.txt *.py")
	contains(t, dev.await(t, "The cluster is still running"), "the build of the image shop-web failed", "missing.txt")
	equal(t, "the pods after a failed build", p.pods(t), before)
	p.edit(t, "web/Dockerfile", "missing.txt ", "")
	dev.await(t, " healthy after ")
	equal(t, "the pods after a build of the same source", p.pods(t), before)
	dev.signal(t, os.Interrupt)

	steps := decode[outcome](t, p.sync(t, "A=", "-o", "json").ok(t).stdout).Steps
	equal(t, "whether an unchanged image is built", strings.Contains(fmt.Sprint(steps), "build"), false)
	p.test(t, 0, "-p", p.dir).passes(t, "Job shop-staging/shows-its-stock")
	contains(t, p.idp(t, "logs", "shop-staging", "--follow=false"), "/web] GET / 200", "/migrate] the schema", "/redis] ")
}

func (p team) testSecrets(t *testing.T) {
	password := func(env string) string { return strings.TrimSpace(p.idp(t, "get", "secrets", "shop-"+env+"/database")) }
	equal(t, "whether the environments share a password", password("staging") == password("production"), false)
	equal(t, "the URL", p.idp(t, "get", "secrets", "shop-staging/database", "url"),
		"redis://default:"+password("staging")+"@database.shop-staging:6379\n")
	contains(t, p.try(t, "get", "secrets", "database", "--name", p.name).exits(t, 2).failure(), "differs by namespace")

	p.edit(t, "web/server.py", `print("listening anew")`, `print("paying with", os.environ["PAYMENTS_KEY"])`)
	p.sync(t, "A=").ok(t)
	supplied := p.sync(t, "SHOP_PAYMENTS_KEY="+paymentsKey, "-l", "debug").ok(t)
	p.bothSay(t, "Open again", "payments: live")
	kept := p.sync(t, "SHOP_PAYMENTS_KEY=").ok(t)
	contains(t, kept.stderr, "kept from earlier runs: $SHOP_PAYMENTS_KEY")
	p.bothSay(t, "Open again", "payments: live")

	logs := p.idp(t, "logs", "shop", "--follow=false")
	contains(t, logs, "paying with [secret]")
	contains(t, p.try(t, "get", "secrets", "payments", "--name", p.name).exits(t, 2).failure(), "never prints")
	stored := p.kubectl(t, "get", "secrets", "-n", "idpbuilder", "-o",
		`go-template={{range .items}}{{range .data}}{{base64decode .}}{{end}}{{end}}`)
	for what, text := range map[string]string{
		"progress": supplied.stderr, "logs": logs, "get secrets": p.idp(t, "get", "secrets", "-o", "json"),
		"get config": p.idp(t, "get", "config"), "the record": stored,
	} {
		equal(t, "whether the value is in "+what, strings.Contains(text, "4242"), false)
	}
}

// testFrontDoor is of a platform with no portal. The browser suite has one with it.
func (p team) testFrontDoor(t *testing.T) {
	host := "https://cnoe.localtest.me:" + p.port
	contains(t, fetch(p.web(t), "GET", host, "").header.Get("Location"), "/_idp/")
	p.answers(t, host+"/_idp/", "<title>", "page.js")
	p.answers(t, host+"/_idp/links.json", "Argo CD", p.url("shop-staging"))
	p.answers(t, host+"/_idp/applications.json", "shop-production", "Healthy")
}

func (p team) testRemembered(t *testing.T) {
	const one = "shop.environments=[{env: staging}]"
	forecast := p.sync(t, "A=", "--set", one, "--set", "shop.currency=CHF", "--dry-run").ok(t).stdout
	contains(t, strings.Join(strings.Fields(forecast), " "), "add value shop.currency",
		"remove Secret shop-production/database", "remove Application shop-production",
		"change Deployment shop-staging/web")
	p.answers(t, p.url("shop-production"), "priced in EUR")

	p.sync(t, "A=", "--set", "shop.currency=CHF").ok(t)
	contains(t, p.sync(t, "A=").ok(t).stderr, "kept from earlier runs: shop.currency", "--unset shop.currency")
	config := p.idp(t, "get", "config")
	contains(t, config, "port: 19543 # --port", "core-only: true", `currency: "CHF" # --set`)
	contains(t, config, "$SHOP_PAYMENTS_KEY for shop")
	saved := write(t, t.TempDir(), "-- c.yaml --\n"+config) + "/c.yaml"
	again := p.try(t, "create", "--dry-run", "--config", saved).ok(t)
	equal(t, "what the printed flags would change", again.stdout, "")

	p.sync(t, "A=", "--unset", "shop.currency").ok(t)
	p.bothSay(t, "Open again", "priced in EUR")

	kubeconfig := write(t, t.TempDir(), "-- config --\n"+p.idp(t, "get", "kubeconfig")) + "/config"
	contains(t, p.try(t, "get", "packages", "--kubeconfig", kubeconfig).ok(t).stdout, "shop-staging")
}

func (p team) testReset(t *testing.T) {
	visits := func() (count int) {
		_, rest, _ := strings.Cut(p.answers(t, p.url("shop-staging"), "stock: 12,"), "visits: ")
		_, _ = fmt.Sscan(rest, &count) // A page without the number fails the comparisons.
		return count
	}
	before := visits()
	// The second edit has Kubernetes delete the claim with the StatefulSet, were reset to let it.
	p.edit(t, "envs/base/database.yaml", "serviceName: database",
		"serviceName: database\n  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")
	p.sync(t, "A=").ok(t)
	p.edit(t, "envs/base/database.yaml", "serviceName: database", "serviceName: renamed")
	contains(t, p.sync(t, "A=").exits(t, 1).failure(), "StatefulSet shop-", "`idpbuilder reset shop-")

	claim := p.field(t, "shop-staging", "pvc/data-database-0", ".metadata.uid")
	p.idp(t, "reset", "shop")
	equal(t, "the new field", p.field(t, "shop-production", "statefulset/database", ".spec.serviceName"), "renamed")
	equal(t, "the claim", p.field(t, "shop-staging", "pvc/data-database-0", ".metadata.uid"), claim)
	equal(t, "whether the visits go on after a reset", visits() > before, true)

	p.idp(t, "reset", "shop-staging", "--delete-volumes")
	equal(t, "whether the visits start again without the volume", visits() < before, true)
	eventually(t, "the old volume is gone", func() bool { return !p.exists(t, "default", "pv/pvc-"+claim) })
	p.idp(t, "status")
}

// imageOf is a Dockerfile for a container that prints a word.
func imageOf(word string) string {
	return fmt.Sprintf("FROM %s\nCMD [\"sh\", \"-c\", \"echo %s; exec sleep 9999\"]\n", busybox, word)
}

func (p team) testLoad(t *testing.T) {
	build := func(word string) {
		dir := write(t, t.TempDir(), "-- Dockerfile --\n"+imageOf(word))
		run(t, exec.Command(engine(), "build", "--tag", "e2e-loaded:dev", dir)).ok(t)
	}
	build("first")
	pkg := newPackage(t, "loaded", "-- manifests/a.yaml --\n"+deployment("a", "image: 'e2e-loaded:dev'", ""))
	p.removeAfter(t, "loaded")
	contains(t, p.try(t, p.createArgs("-p", pkg, "--grace-period", "1s")...).exits(t, 1).failure(),
		"has this image: `idpbuilder load e2e-loaded:dev`")
	logs := func() string { return p.kubectl(t, "logs", "-n", "loaded", "deployment/a") }
	p.idp(t, "load", "e2e-loaded:dev")
	equal(t, "the output", logs(), "first")
	build("second")
	p.idp(t, "load", "e2e-loaded:dev")
	equal(t, "the output after a rebuild", logs(), "second")
	again := p.try(t, "load", "e2e-loaded:dev", "--name", p.name).ok(t)
	equal(t, "whether the same image restarts anything", strings.Contains(again.stderr, "restarting"), false)
}

// testRepository has a command build an image for a chart, in a repository that knows nothing of idpbuilder.
func (p team) testRepository(t *testing.T) {
	application := strings.NewReplacer("cnoe://x", "https://git.example/acme/tool", "path: .", "path: chart")
	dir := write(t, filepath.Join(t.TempDir(), "tool"), `-- idpbuilder.yaml --
repo: .
repo-url: https://git.example/acme/tool
images:
  - name: ghcr.io/acme/tool
    context: src
    command: [sh, -c, '"$ENGINE" build --tag "$IMAGE" .']
-- root.yaml --
`+application.Replace(appYAML("tool", "x", "path: ."))+`-- chart/Chart.yaml --
{apiVersion: v2, name: tool, version: 1.0.0, appVersion: 2.0.0}
-- chart/values.yaml --
image: {registry: ghcr.io, repository: acme/tool}
-- chart/templates/tool.yaml --
`+deployment("tool", `image: "{{ .Values.image.registry }}/{{ .Values.image.repository }}:{{ .Chart.AppVersion }}", `+
		`imagePullPolicy: Always`, ""))
	p.removeAfter(t, "tool")
	for _, word := range []string{"one", "two", "three"} {
		write(t, dir, "-- src/Dockerfile --\n"+imageOf(word))
		p.idp(t, "sync", "--config", filepath.Join(dir, "idpbuilder.yaml"))
		equal(t, "the output", p.kubectl(t, "logs", "-n", "tool", "deployment/tool"), word)
	}
	if tags := strings.Count(p.onNode(t, "", "crictl", "images").ok(t).stdout, "acme/tool  "); tags > 3 {
		t.Errorf("the node has %d names for the image, and earlier builds should be gone", tags)
	}
	contains(t, p.idp(t, "get", "config"), `name: "ghcr.io/acme/tool"`, "repo-url:")
}

// testPush has the nodes pull what is built, as those of an existing cluster must.
func (p team) testPush(t *testing.T) {
	if engine() != "docker" || runtime.GOOS != "linux" {
		t.Skip("only Docker on Linux reaches the platform's registry with no set-up")
	}
	registry, gitea := "gitea.cnoe.localtest.me:"+p.port, p.secret(t, "gitea")
	image := registry + "/giteaadmin/pushed"
	pkg := newPackage(t, "pushed", "-- src/Dockerfile --\n"+imageOf("pulled")+
		"-- package.yaml --\n{apiVersion: idpbuilder.dev/v1alpha1, kind: Package, metadata: {name: pushed}, "+
		"spec: {images: [{name: '"+image+"', context: src}]}}\n"+
		"-- manifests/a.yaml --\n"+deployment("a", "image: '"+image+"'", ""))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	contains(t, p.try(t, p.createArgs("-p", pkg, "--push-images")...).exits(t, 1).stderr, "the push of the image")

	login := exec.Command("docker", "login", "--username", gitea.Username, "--password-stdin", registry)
	login.Stdin = strings.NewReader(gitea.Password)
	run(t, login).ok(t)
	p.removeAfter(t, "pushed")
	p.create(t, "-p", pkg, "--push-images")
	equal(t, "the output", p.kubectl(t, "logs", "-n", "pushed", "deployment/a"), "pulled")
	contains(t, p.kubectl(t, "get", "events", "-n", "pushed"), "Successfully pulled image")
}

func (p team) testPathRouting(t *testing.T) {
	p.create(t, "--use-path-routing")

	for _, env := range []string{"staging", "production"} {
		p.answers(t, "https://cnoe.localtest.me:"+p.port+"/shop-"+env, "Open again in "+env)
	}
	contains(t, fetch(p.web(t), "GET", "https://cnoe.localtest.me:"+p.port, "").header.Get("Location"), "/_idp/")
}
