//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// zonePackage serves a zone with one address, patches argocd-cm and adds to Argo CD's policy.
func (c *cluster) zonePackage(t *testing.T, name, address string) string {
	t.Helper()
	corefile := fmt.Sprintf(".:5353 {\n template IN A {\n  answer \"{{ .Name }} 5 IN A %s\"\n }\n}\n", address)
	server := deployment("dns", fmt.Sprintf("image: %q, args: [-conf, /conf/value], "+
		"readinessProbe: {tcpSocket: {port: 5353}, periodSeconds: 1}, "+
		"volumeMounts: [{name: conf, mountPath: /conf}]",
		c.field(t, "kube-system", "deployment/coredns", ".spec.template.spec.containers[0].image")),
		"volumes: [{name: conf, configMap: {name: conf}}]")
	return newPackage(t, name, "-- manifests/all.yaml --\n"+configMap("conf", corefile)+"---\n"+server+"---\n"+
		service("dns", "{port: 53, targetPort: 5353, protocol: UDP}")+packageYAML(name, strings.ReplaceAll(`
  values: {text: standard}
  dns: [{zone: NAME.test, service: {namespace: NAME, name: dns}}]
  extends: [{point: argocd/rbac-policy, value: "g, NAME, role:readonly"}]
  patches:
    - target: {package: argocd, kind: ConfigMap, name: argocd-cm}
      patch: |
        data: {help.NAME: "${values.text}"}`, "NAME", name)))
}

func (c *cluster) resolves(t *testing.T, name, address string) bool {
	t.Helper()
	return strings.Contains(c.inPod(t, busybox, "nslookup -type=a "+name+".").stdout, "Address: "+address+"\n")
}

func (c *cluster) testCompose(t *testing.T) {
	shared := func() string {
		return c.field(t, "argocd", "configmap/argocd-cm", ".data") +
			c.field(t, "argocd", "configmap/argocd-rbac-cm", ".data") +
			c.field(t, "kube-system", "configmap/coredns", ".data") +
			c.field(t, "kube-system", "configmap/coredns-conf-packages", ".data")
	}
	before := shared()
	c.apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns-conf-custom, namespace: kube-system},
  data: {custom.conf: "hosts {\n 192.0.2.30 mine.test\n fallthrough\n}\n"}}`)
	red, blue := c.zonePackage(t, "red", "192.0.2.10"), c.zonePackage(t, "blue", "192.0.2.20")
	holds := func(when, name, address string, want bool) {
		t.Helper()
		equal(t, when+": "+name+"'s zone", c.resolves(t, "www."+name+".test", address), want)
		equal(t, when+": "+name+"'s patch", c.field(t, "argocd", "configmap/argocd-cm", `.data.help\.`+name) != "", want)
		equal(t, when+": "+name+"'s policy", strings.Contains(shared(), "g, "+name+", role:readonly"), want)
		equal(t, when+": the user's rule", c.resolves(t, "mine.test", "192.0.2.30"), true)
	}

	c.create(t, "-p", red, "-p", blue, "--set", "red.text=a: [b")
	holds("together", "red", "192.0.2.10", true)
	holds("together", "blue", "192.0.2.20", true)
	together := shared()
	c.create(t, "-p", blue, "-p", red)
	equal(t, "the shared objects in the other order", shared(), together)

	if err := os.RemoveAll(red); err != nil {
		t.Fatal(err)
	}
	c.kubectl(t, "delete", "-n", "red", "service/dns")
	patch := filepath.Join(write(t, t.TempDir(),
		"-- p.yaml --\n{kind: ConfigMap, metadata: {name: argocd-cm}, data: {help.user: mine}}\n"), "p.yaml")
	c.create(t, "-p", blue, "--patch", patch)
	holds("with red's directory gone and its Service made anew", "red", "192.0.2.10", true)
	equal(t, "the remembered value", c.field(t, "argocd", "configmap/argocd-cm", `.data.help\.red`), "a: [b")

	c.idp(t, "package", "remove", "red")
	holds("after red's removal", "red", "192.0.2.10", false)
	holds("after red's removal", "blue", "192.0.2.20", true)
	equal(t, "the remembered patch", c.field(t, "argocd", "configmap/argocd-cm", `.data.help\.user`), "mine")

	c.create(t, "--prune", "-p", "examples/hello", "--patch=")
	equal(t, "the shared objects after both are gone", shared(), before)
}

func (c *cluster) testRequirements(t *testing.T) {
	const group = "ordered.example.com"
	base := newPackage(t, "base", "-- manifests/crd.yaml --\n"+widgetCRD(group)+
		"-- manifests/hook.yaml --\n"+slowHook(3)+packageYAML("base", "  description: a CRD"))
	user := newPackage(t, "user", "-- manifests/widget.yaml --\n"+widget(group)+packageYAML("user", `
  requires: [base]
  secrets: [{name: login, namespaces: [user, elsewhere], generate: [password]}]`))
	c.removeAfter(t, "user", "base")
	c.create(t, "-p", user, "-p", base)
	equal(t, "the first sync", c.field(t, "argocd", "application/user",
		".status.operationState.phase}/{.status.operationState.retryCount}/{.status.history[*].id"),
		"Succeeded//0")
	equal(t, "failed syncs", c.kubectl(t, "get", "events", "-n", "argocd",
		"--field-selector", "involvedObject.name=user,type=Warning", "-o", "name"), "")
	contains(t, c.try(t, "package", "remove", "base", "--name", c.name).exits(t, 2).failure(), "user requires it")

	password := c.secret(t, "user").Data["password"]
	c.kubectl(t, "delete", "-n", "user", "secret/login")
	c.create(t)
	equal(t, "the generated password is kept",
		len(password) > 15 && c.secret(t, "user").Data["password"] == password, true)
	equal(t, "both namespaces have one password",
		c.field(t, "user", "secret/login", ".data") == c.field(t, "elsewhere", "secret/login", ".data"), true)
}

func (c *cluster) testRemoval(t *testing.T) {
	dir := newPackage(t, "store",
		"-- manifests/all.yaml --\n{apiVersion: v1, kind: Namespace, metadata: {name: store}}\n---\n"+
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, "+
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}\n---\n"+
			deployment("store", shell("echo run >>/data/runs; exec sleep 999")+
				", volumeMounts: [{name: data, mountPath: /data}]",
				"volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")+
			"-- extra.yaml --\n"+appYAML("extra", "extra", "path: .")+"-- extra/a.yaml --\n"+configMap("a", "1"))
	client := c.web(t)
	repository := func(name string) int {
		return fetch(client, "GET", c.url("gitea")+"/api/v1/repos/giteaAdmin/idpbuilder-e2e-"+name, "").status
	}
	c.create(t, "-p", dir)
	equal(t, "the status of the repository", repository("extra-extra"), 200)

	if err := os.Remove(filepath.Join(dir, "extra.yaml")); err != nil {
		t.Fatal(err)
	}
	c.create(t, "-p", dir)
	equal(t, "the deleted Application", c.exists(t, "argocd", "application/extra"), false)
	equal(t, "its resource", c.exists(t, "extra", "configmap/a"), false)
	equal(t, "the status of its repository", repository("extra-extra"), 404)

	c.idp(t, "package", "remove", "store")
	equal(t, "the removed Deployment", c.exists(t, "store", "deployment/store"), false)
	equal(t, "the marks left on the claim",
		strings.Contains(c.field(t, "store", "pvc/data", ".metadata.annotations"), "keep"), false)
	c.create(t, "-p", dir)
	equal(t, "the volume's content",
		c.kubectl(t, "exec", "-n", "store", "deployment/store", "--", "cat", "/data/runs"), "run\nrun")
	c.idp(t, "package", "remove", "store", "--delete-volumes")
	eventually(t, "the volume is gone", func() bool { return !c.exists(t, "store", "pvc/data") })
	if list := c.idp(t, "package", "list"); strings.Contains(list, dir) {
		t.Errorf("the package is still listed:\n%s", list)
	}
}

// testOverwriting has a package that deploys its own copies of shared objects, as CNOE's do, and a hook.
func (c *cluster) testOverwriting(t *testing.T) {
	files := func(rule, hook string) string {
		return "-- manifests/argocd.yaml --\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, " +
			"data: {help.theirs: x, timeout.reconciliation: 99s}}\n" +
			"-- manifests/dns.yaml --\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns-conf-custom, namespace: kube-system}, " +
			"data: {custom.conf: '" + rule + "'}}\n" +
			"-- manifests/hook.yaml --\n" +
			"{apiVersion: v1, kind: ConfigMap, " +
			"metadata: {name: hook, annotations: {argocd.argoproj.io/hook: PostSync}}, data: {value: " + hook + "}}\n"
	}
	before := c.field(t, "argocd", "configmap/argocd-cm", ".data")
	dir := newPackage(t, "theirs", files("no-such-plugin", "one"))
	contains(t, c.try(t, c.createArgs("-p", dir, "--grace-period", "4s")...).exits(t, 1).failure(),
		"coredns is not healthy", "no-such-plugin")
	c.create(t, "-p", write(t, dir, files("# fixed", "one")))
	c.create(t, "-p", write(t, dir, files("# fixed", "two")))
	equal(t, "the value of a hook that alone had changed", c.field(t, "theirs", "configmap/hook", ".data.value"), "two")

	killed := c.start(t, "package", "remove", "theirs", "--name", c.name)
	killed.await(t, "coredns: started")
	killed.signal(t, os.Kill)
	c.idp(t, "package", "remove", "theirs")
	equal(t, "argocd-cm after the removal", c.field(t, "argocd", "configmap/argocd-cm", ".data"), before)
}
