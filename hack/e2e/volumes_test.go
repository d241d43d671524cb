//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
)

// writeID gives a volume content that no other has, once. The packages of fixture.Become do the same.
const writeID = "[ -f /d/id ] || cat /proc/sys/kernel/random/uuid >/d/id; exec sleep 99999"

// dataClaim is the claim named data, with annotations in flow style.
func dataClaim(annotations string) string {
	return "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, annotations: {" + annotations + "}}\n" +
		fixture.ClaimSpec + "\n"
}

// dataWriter is the Deployment db, which writes to the claim named data.
func dataWriter() string {
	return deployment("db", shell(writeID)+", volumeMounts: [{name: data, mountPath: /d}]",
		"volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
}

// dataStatefulSet is the StatefulSet db, which writes to the claim data-db-0. It takes one more line of spec.
func dataStatefulSet(spec string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  %s
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: main, %s, volumeMounts: [{name: data, mountPath: /d}]}]
  volumeClaimTemplates: [{metadata: {name: data}, %s}]
`, spec, shell(writeID), fixture.ClaimSpec)
}

// storedData is a bound claim, and what has been written to it.
type storedData struct{ namespace, claim, uid, volume, file, content string }

// String returns the claim's name as idpbuilder prints it.
func (d storedData) String() string { return d.namespace + "/" + d.claim }

// awaitData waits until a claim is bound and written to. It reads on the node, which works when no pod is left.
func (c *cluster) awaitData(t *testing.T, namespace, claim string) storedData {
	t.Helper()
	data := storedData{namespace: namespace, claim: claim}
	eventually(t, "the claim "+data.String()+" is bound", func() bool {
		data.uid, data.volume, _ = strings.Cut(c.field(t, namespace, "pvc/"+claim, ".metadata.uid} {.spec.volumeName"), " ")
		return data.volume != ""
	})
	data.file = c.field(t, namespace, "pv/"+data.volume, ".spec.hostPath.path}{.spec.local.path") + "/id"
	eventually(t, "the claim "+data.String()+" has data", func() bool {
		data.content = c.onNode(t, "", "cat", data.file).stdout
		return data.content != ""
	})
	return data
}

// checkKept requires the same claim with the same data, and that neither it nor its namespace is being deleted.
func (c *cluster) checkKept(t *testing.T, data storedData) {
	t.Helper()
	claim := c.kubectl(t, "get", "-n", data.namespace, "pvc/"+data.claim, "--ignore-not-found",
		"-o", "jsonpath={.metadata.uid} {.status.phase} {.metadata.deletionTimestamp}")
	if want := data.uid + " Bound"; claim != want {
		t.Errorf("the UID, phase and time of deletion of the claim %s are %q, want %q", data, claim, want)
		return
	}
	equal(t, "the namespace of "+data.String(), c.field(t, "", "namespace/"+data.namespace, ".status.phase"), "Active")
	equal(t, "the data in "+data.String(), c.onNode(t, "", "cat", data.file).stdout, data.content)
}

// awaitDeleted waits until a claim is gone, and its volume too.
func (c *cluster) awaitDeleted(t *testing.T, data storedData) {
	t.Helper()
	// Kubernetes takes its time over the volume, but a claim that is not yet marked will never go.
	if c.kubectl(t, "get", "-n", data.namespace, "pvc/"+data.claim, "--ignore-not-found",
		"-o", "jsonpath={.metadata.uid}{.metadata.deletionTimestamp}") == data.uid {
		t.Errorf("the claim %s was not deleted", data)
		return
	}
	eventually(t, "the volume of "+data.String()+" is gone", func() bool { return !c.exists(t, "", "pv/"+data.volume) })
}

// editedPackage has the state before an edit, until that puts the state after in its place.
func editedPackage(t *testing.T, name string) (dir string, edit func()) {
	t.Helper()
	dir = fixture.Become(t, filepath.Join(t.TempDir(), name), "before")
	return dir, func() { fixture.Become(t, dir, "after") }
}

// droppingPackage has manifests that its edit deletes, beside a ConfigMap that keeps the Application from being empty.
func droppingPackage(t *testing.T, name, automated, manifests string) (dir string, edit func()) {
	t.Helper()
	dir = write(t, smallPackage(t, name), "-- manifests/dropped.yaml --\n"+manifests)
	editFile(t, dir, "app.yaml", "automated: {}", "automated: {"+automated+"}")
	return dir, func() { deleteFile(t, dir, "manifests/dropped.yaml") }
}

// testEditsLoseNoData makes every edit in one run, each in a package of its own.
func (c *cluster) testEditsLoseNoData(t *testing.T) {
	var dirs []string
	var edits []func()
	add := func(dir string, edit func()) { dirs, edits = append(dirs, dir), append(edits, edit) }
	for _, name := range []string{"nsdb", "pvcrm", "setdb", "pkgrename"} {
		add(editedPackage(t, name))
	}
	const prunes = "prune: true, selfHeal: true"
	database := dataClaim("") + "---\n" + dataWriter()
	add(droppingPackage(t, "dropped", "", fixture.Namespace("dropped")+"---\n"+database))
	add(droppingPackage(t, "pruned", prunes, database))
	add(droppingPackage(t, "options", prunes,
		dataClaim("argocd.argoproj.io/sync-options: ServerSideApply=true")+"---\n"+dataWriter()))
	child := c.childApplication("parent", "child", "finalizers: [resources-finalizer.argocd.argoproj.io]")
	parentDir, dropChild := droppingPackage(t, "parent", prunes, child)
	add(write(t, parentDir, "-- manifests/child/all.yaml --\n"+database), dropChild)
	owner := dataStatefulSet("persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")
	ownerDir, dropOwner := droppingPackage(t, "owned", "", owner)
	add(ownerDir, dropOwner)
	c.syncPackages(t, dirs...).ok(t)

	cases, data := fixture.Edits(), map[string]storedData{}
	for _, edit := range cases {
		data[edit.Namespace] = c.awaitData(t, edit.Namespace, "data")
	}
	owned := c.awaitData(t, "owned", "data-db-0")
	passwords := func() string {
		return c.field(t, "db", "secret/db-admin", ".data.password") + c.field(t, "db", "secret/bot", ".data.password")
	}
	passwordsBefore := passwords()

	for _, edit := range edits {
		edit()
	}
	said := c.syncPackages(t, dirs...).expect(t, 0).stderr
	t.Log(said)
	contains(t, said, "--delete-volumes")

	eventually(t, "Kubernetes has done with the StatefulSet's claim", func() bool {
		return c.kubectl(t, "get", "-n", "owned", "pvc/"+owned.claim, "--ignore-not-found",
			"-o", "jsonpath={.metadata.ownerReferences}{.metadata.deletionTimestamp}") == ""
	})
	// Argo CD goes on pruning and healing after a run. This second run gives it the time, and has it compare again.
	write(t, ownerDir, "-- manifests/dropped.yaml --\n"+owner)
	c.syncPackages(t, dirs...).expect(t, 0)

	for _, edit := range cases {
		t.Run(edit.Name, func(t *testing.T) {
			c.checkKept(t, data[edit.Namespace])
			if edit.Orphaned {
				contains(t, said, data[edit.Namespace].String())
				eventually(t, "the rest is pruned", func() bool { return !c.exists(t, edit.Namespace, "deployment/db") })
			}
		})
	}
	t.Run("UnprunedObjectsAreNamed", func(t *testing.T) {
		equal(t, "the Deployment", c.exists(t, "pvcrm", "deployment/db"), true)
		contains(t, said, "pvcrm/db", "pvcrm/data")
	})
	t.Run("PasswordsAfterRename", func(t *testing.T) {
		equal(t, "the passwords are the same", passwords() == passwordsBefore, true)
	})
	t.Run("ClaimDeletedByKubernetes", func(t *testing.T) {
		matchesPattern(t, said, owned.String()+"|"+owned.volume)
		equal(t, "the data in the new claim", c.awaitData(t, "owned", owned.claim).content, owned.content)
	})
	t.Run("DeletedOnRequest", func(t *testing.T) {
		c.attempt(t, "sync", "--delete-volumes").ok(t)
		for _, edit := range cases {
			if edit.Orphaned {
				c.awaitDeleted(t, data[edit.Namespace])
			}
		}
		// These are still in use.
		c.checkKept(t, data["setdb"])
		c.checkKept(t, data["db"])
	})
}

// testEmptiedApplication moves an Application's only manifest to a folder that it does not read.
func (c *cluster) testEmptiedApplication(t *testing.T) {
	dir, edit := editedPackage(t, "subdir")
	c.syncPackages(t, dir).ok(t)
	data, api := c.awaitData(t, "subdir", "data"), c.giteaAPI(t)
	branch := "/repos/giteaAdmin/idpbuilder-" + c.name + "-subdir-m/git/refs/heads/main"
	state := func() string {
		return c.field(t, "idpbuilder", "configmap/record", ".metadata.resourceVersion") + " " +
			c.kubectl(t, "get", "deployments", "-n", "subdir", "-o", "name") + " " +
			api("GET", branch, "").ok(t)
	}
	before := state()

	edit()
	contains(t, c.syncPackages(t, dir).expect(t, 2).failure(), "subdir", "allowEmpty")
	equal(t, "the record, the Deployment and the commit after the refusal", state(), before)
	c.checkKept(t, data)

	editFile(t, dir, "a.yaml", "prune: false", "prune: true, allowEmpty: true")
	contains(t, c.syncPackages(t, dir).ok(t).stderr, data.String(), "--delete-volumes")
	equal(t, "the Deployment, with allowEmpty", c.exists(t, "subdir", "deployment/db"), false)
	c.checkKept(t, data)
}

// testVolumesOfRemovedPackage has, beside a plain claim, two that no running pod and no Application leads to.
func (c *cluster) testVolumesOfRemovedPackage(t *testing.T) {
	dir := newPackage(t, "ledger", "-- manifests/set.yaml --\n"+dataStatefulSet("replicas: 1")+
		"-- tenant/all.yaml --\n"+dataClaim("")+"---\n"+dataWriter()+
		"-- tenants.yaml --\n"+fixture.ApplicationSet("tenants", "{name: staying}, {name: leaving}"))
	c.syncPackages(t, dir).ok(t)
	claims := []storedData{
		c.awaitData(t, "staying", "data"), c.awaitData(t, "leaving", "data"), c.awaitData(t, "ledger", "data-db-0"),
	}
	editFile(t, dir, "tenants.yaml", ", {name: leaving}", "")
	editFile(t, dir, "manifests/set.yaml", "replicas: 1", "replicas: 0")
	contains(t, c.syncPackages(t, dir).ok(t).stderr, "leaving/data", "--delete-volumes")

	said := c.attempt(t, "package", "remove", "ledger").ok(t).stderr
	contains(t, said, "--delete-volumes")
	for _, data := range claims {
		contains(t, said, data.String())
		c.checkKept(t, data)
	}
	c.attempt(t, "package", "remove", "ledger", "--delete-volumes").ok(t)
	for _, data := range claims {
		c.awaitDeleted(t, data)
	}
}

// testStalledController removes a package while Argo CD can see neither a new claim nor a mark that protects it.
func (c *cluster) testStalledController(t *testing.T) {
	dir := write(t, smallPackage(t, "stalled"), "-- manifests/namespace.yaml --\n"+fixture.Namespace("stalled"))
	c.syncPackages(t, dir).ok(t)

	// A run would undo a change of replicas. A frozen container stays as it is, and so does its cache.
	_, id, _ := strings.Cut(
		c.field(t, "argocd", "pod/argocd-application-controller-0", ".status.containerStatuses[0].containerID"), "://")
	task := func(verb string) result { return c.onNode(t, "", "ctr", "-n", "k8s.io", "tasks", verb, id) }
	task("pause").ok(t)
	t.Cleanup(func() { task("resume") }) // in case the test ends before it has

	c.onNode(t, dataClaim("")+"---\n"+dataWriter(), "kubectl", "apply", "-n", "stalled", "-f", "-").ok(t)
	data := c.awaitData(t, "stalled", "data")
	t.Log(c.attempt(t, "package", "remove", "stalled", "--timeout", "10s").stderr)

	task("resume").ok(t)
	eventually(t, "Argo CD has done any deletion that it was asked for", func() bool {
		return c.kubectl(t, "get", "-n", "argocd", "application/stalled", "--ignore-not-found",
			"-o", "jsonpath={.metadata.deletionTimestamp}") == ""
	})
	c.checkKept(t, data)
	c.attempt(t, "package", "remove", "stalled").ok(t)
	c.checkKept(t, data)
}
