//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const seedImage = "e2e-seeded:1.0"

// seededPackage has a server whose page is on a volume, and one from an image that no registry has.
func seededPackage(t *testing.T) string {
	t.Helper()
	return newPackage(t, "seeded", `-- manifests/claim.yaml --
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
-- manifests/db.yaml --
`+deployment("db", shell("exec httpd -f -p 8080 -h /data")+", volumeMounts: [{name: data, mountPath: /data}]",
		"volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")+
		"-- manifests/service.yaml --\n"+service("db", "{port: 80, targetPort: 8080}")+
		"-- manifests/own.yaml --\n"+deployment("own", `image: "`+seedImage+`", command: [/bin/sleep, "86400"]`, ""))
}

func (c *cluster) seed(t *testing.T, text string) {
	t.Helper()
	c.kubectl(t, "exec", "-n", "seeded", "deployment/db", "--", "sh", "-c", "echo "+text+" >/data/index.html")
}

// checkSeeded asks at once, so it also shows that the command before it did not end on a stale verdict.
func (c *cluster) checkSeeded(t *testing.T, want string, login secret) {
	t.Helper()
	equal(t, "the volume's page, by its DNS name",
		c.kubectl(t, "exec", "-n", "seeded", "deployment/db", "--", "wget", "-qO-", "http://db.seeded/"), want)
	c.kubectl(t, "exec", "-n", "seeded", "deployment/own", "--", "/bin/sleep", "0")
	contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")
	equal(t, "Gitea's password", c.secret(t, "gitea").Password, login.Password)
	c.checkLogins(t, c.url("argocd"), c.url("gitea"))
	absent := c.onNode(t, "", "crictl", "pull", "gitea.cnoe.localtest.me:"+c.port+"/giteaadmin/absent:1")
	contains(t, absent.exits(t, 1).stderr, "not found") // which only the registry itself says
	c.idp(t, "status")
}

// TestSnapshots has a worker, and a directory of this machine mounted among the node's state.
func TestSnapshots(t *testing.T) {
	c, dir := newCluster(t, "e2e-snapshots", "18993"), t.TempDir()
	store, file := filepath.Join(dir, "store"), filepath.Join(dir, "a cache.zip")
	c.env = append(c.env, "IDPBUILDER_SNAPSHOTS="+store)
	docker := func(args ...string) string {
		return strings.TrimSpace(run(t, exec.Command(engine(), args...)).ok(t).stdout)
	}
	write(t, dir, "-- mine/notes --\nbefore\n-- kind.yaml --\n"+fmt.Sprintf(`kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    extraMounts:
      - {hostPath: %[1]q, containerPath: /var/lib/kubelet/mine}
      - {hostPath: %[1]q, containerPath: /var/mine}
      - {hostPath: %[1]q, containerPath: /etc/kubernetes/mine}
      - {hostPath: %[1]q, containerPath: /mnt/mine}
  - role: worker
`, filepath.Join(dir, "mine")))
	c.create(t, "--core-only", "--kind-config", filepath.Join(dir, "kind.yaml"), "-p", "examples/hello")
	docker("pull", busybox)
	docker("tag", busybox, seedImage)
	c.idp(t, "load", seedImage)
	docker("rmi", seedImage)
	seeded := seededPackage(t)
	c.create(t, "-p", seeded)
	c.seed(t, "first")
	login, node := c.secret(t, "gitea"), c.name+"-control-plane"
	address := func() string {
		return docker("inspect", "-f", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", node)
	}

	t.Run("StopAndStartAtAnotherAddress", func(t *testing.T) {
		before := address()
		c.idp(t, "stop")
		equal(t, "the running nodes", docker("ps", "-q", "--filter", "label=io.x-k8s.kind.cluster="+c.name), "")
		contains(t, c.idp(t, "get", "clusters", "-o", "json"), `"Status": "stopped"`, `"ExternalPort": `+c.port)
		contains(t, c.try(t, "status", "--name", c.name).exits(t, 1).failure(), "idpbuilder start")
		contains(t, c.try(t, "stop", c.name).ok(t).stderr, "stopped already")
		for range 2 {
			defer docker("rm", "-f", docker("run", "-d", "--network", "kind", busybox, "sleep", "600"))
		}
		t.Log(c.try(t, "start", c.name).ok(t).stderr)
		if address() == before {
			t.Fatalf("the node has its address %s again, so this proves nothing", before)
		}
		c.checkSeeded(t, "first", login)
	})

	t.Run("Save", func(t *testing.T) {
		equal(t, "the name", c.idp(t, "snapshot", "save", "first"), "first\n")
		info, err := os.Stat(filepath.Join(store, "first.snapshot"))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "its mode", info.Mode(), 0o600)
		c.seed(t, "second")
		c.idp(t, "snapshot", "save", file)
		contains(t, c.try(t, "snapshot", "list").ok(t).stdout, "first", c.name, "hello,seeded")
	})

	t.Run("KilledSave", func(t *testing.T) {
		paused := func() bool {
			return strings.Contains(c.onNode(t, "", "ctr", "-n", "k8s.io", "tasks", "list").stdout, "PAUSED")
		}
		saving := c.start(t, "snapshot", "save", "first", "--force", "--name", c.name)
		eventually(t, "the pods are paused", paused)
		equal(t, "the exit code", saving.signal(t, os.Kill), -1)
		eventually(t, "the pods run again", func() bool { return !paused() })
		c.seed(t, "third")
	})

	t.Run("FullDisk", func(t *testing.T) {
		if !onTestbed() {
			t.Skip("it mounts a small disk, which takes root")
		}
		small := t.TempDir()
		run(t, exec.Command("mount", "-t", "tmpfs", "-o", "size=520m", "tmpfs", small)).ok(t)
		defer func() { run(t, exec.Command("umount", small)).ok(t) }()
		earlier := filepath.Join(write(t, small, "-- a.zip --\nearlier\n"), "a.zip")
		contains(t, c.try(t, "snapshot", "save", "--force", earlier, "--name", c.name).exits(t, 1).failure(), "MB free")
		equal(t, "the disk", run(t, exec.Command("grep", "-r", "", small)).ok(t).stdout, earlier+":earlier\n")
	})

	t.Run("KilledRestore", func(t *testing.T) {
		restoring := c.start(t, "snapshot", "restore", "first")
		eventually(t, "it is being unpacked", func() bool {
			return c.onNode(t, "", "test", "-e", "/var/idpbuilder-staged").code == 0
		})
		equal(t, "the exit code", restoring.signal(t, os.Kill), -1) // The next part finds the cluster as it was.
	})

	t.Run("Truncated", func(t *testing.T) {
		whole, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		whole[len(whole)/2]++
		for want, content := range map[string][]byte{"cut short": whole[:len(whole)/2], "is damaged": whole} {
			if err := os.WriteFile(file+".bad", content, 0o600); err != nil {
				t.Fatal(err)
			}
			contains(t, c.try(t, "snapshot", "restore", file+".bad").exits(t, 2).failure(), want)
		}
		c.checkSeeded(t, "third", login)
	})

	t.Run("RestoreInPlace", func(t *testing.T) {
		id := docker("inspect", "-f", "{{.Id}}", node)
		c.kubectl(t, "create", "namespace", "later")
		write(t, dir, "-- mine/notes --\nafter\n")
		c.idp(t, "stop")
		t.Log(c.try(t, "snapshot", "restore", "first").ok(t).stderr)
		c.checkSeeded(t, "first", login)
		equal(t, "the later namespace", c.exists(t, "default", "namespace/later"), false)
		equal(t, "the node's container", docker("inspect", "-f", "{{.Id}}", node), id)
		for _, mount := range []string{"/var/lib/kubelet", "/var", "/etc/kubernetes", "/mnt"} {
			equal(t, "the user's file in "+mount, c.onNode(t, "", "cat", mount+"/mine/notes").stdout, "after\n")
		}
		equal(t, "what is left", c.onNode(t, "", "find", "/var", "-maxdepth", "1", "-name", "idpbuilder-*").stdout, "")
	})

	t.Run("CreateFromSnapshot", func(t *testing.T) {
		from := []string{"create", "--from-snapshot", file, "-p", seeded}
		contains(t, c.try(t, from...).exits(t, 2).failure(), "--recreate")
		contains(t, c.try(t, append(from, "--recreate", "--port", "1")...).exits(t, 2).failure(), "cannot change")
		c.checkSeeded(t, "first", login)

		c.idp(t, "delete")
		write(t, seeded, "-- manifests/new.yaml --\n"+configMap("new", "edited"))
		said := c.try(t, from...).ok(t).stderr
		t.Log(said)
		contains(t, said, "application hello: healthy") // which the run does not name
		c.checkSeeded(t, "second", login)
		equal(t, "the edit", c.field(t, "seeded", "configmap/new", ".data.value"), "edited")

		c.seed(t, "kept")
		contains(t, c.try(t, from...).ok(t).stderr, "is kept as it is")
		c.checkSeeded(t, "kept", login)
	})

	t.Run("StartAfterAPowerCut", func(t *testing.T) {
		docker("kill", node, c.name+"-worker")
		t.Log(c.try(t, "start", c.name).ok(t).stderr)
		c.checkSeeded(t, "kept", login)
	})

	t.Run("Rehearsal", func(t *testing.T) {
		rehearse := []string{"test", "--core-only", "-p", "examples/hello", "--from", "HEAD", "--from-snapshot", "first"}
		contains(t, c.try(t, rehearse...).exits(t, 2).failure(), c.name+" exists")
		c.idp(t, "delete")
		done := c.try(t, rehearse...).ok(t)
		contains(t, done.stderr, "restore: done")
		contains(t, done.stdout, "upgrade to the working copy", "Job hello/greets", "0 failed")
		equal(t, "the nodes that are left", docker("ps", "-aq", "--filter", "label=io.x-k8s.kind.cluster="+c.name), "")
	})
}
