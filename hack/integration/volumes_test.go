package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
	"github.com/idpbuilder/idpbuilder/hack/testplatform"
)

// database is the claim data, with more metadata in flow style, and the Deployment main that mounts it.
func database(metadata string) string {
	return "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, " + metadata + "}\n" + fixture.ClaimSpec +
		"\n---\n" + workload("Deployment", "db", "", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
}

// statefulDatabase is the StatefulSet main, which makes the claim data-main-0. It takes one more field of spec.
func statefulDatabase(spec string) string {
	const templates = "volumeClaimTemplates: [{metadata: {name: data}, " + fixture.ClaimSpec + "}]"
	return workload("StatefulSet", "db", spec+", "+templates, "")
}

// data is a bound claim, and the volume that stands for its content.
type data struct{ claim, uid, volume string }

// data waits until a claim, given as NAMESPACE/NAME, is bound.
func (p platform) data(t *testing.T, claim string) data {
	t.Helper()
	found := data{claim: claim}
	testplatform.Eventually(t, "the claim "+claim+" is bound", func() bool {
		fields := p.Field(t, "PersistentVolumeClaim "+claim, "{.metadata.uid} {.spec.volumeName}")
		found.uid, found.volume, _ = strings.Cut(fields, " ")
		return found.volume != ""
	})
	return found
}

// checkKept requires the same claim with the same volume, and that neither it nor its namespace is being deleted.
func (p platform) checkKept(t *testing.T, d data) {
	t.Helper()
	claim := p.Field(t, "PersistentVolumeClaim "+d.claim, "{.metadata.uid} {.status.phase}{.metadata.deletionTimestamp}")
	equal(t, "the UID and phase of the claim "+d.claim, claim, d.uid+" Bound")
	namespace, _, _ := strings.Cut(d.claim, "/")
	equal(t, "the namespace of "+d.claim, p.Field(t, "Namespace "+namespace, "{.status.phase}"), "Active")
}

// awaitDeleted requires that a claim is gone, and waits until Kubernetes has deleted its volume.
func (p platform) awaitDeleted(t *testing.T, d data) {
	t.Helper()
	if p.Exists(t, "PersistentVolumeClaim "+d.claim) {
		t.Errorf("the claim %s was not deleted", d.claim)
		return
	}
	p.awaitGone(t, "PersistentVolume "+d.volume)
}

// child is an Application for the folder of its name in its parent's manifests. Its resources go when it does.
func (p platform) child(t *testing.T, parent, name string) string {
	t.Helper()
	cluster := "cluster-" + p.Field(t, "Namespace kube-system", "{.metadata.uid}")[:8]
	repository := administrator + "/idpbuilder-" + cluster + "-" + parent + "-manifests.git"
	return strings.NewReplacer(
		"cnoe://manifests", "http://my-gitea-http.gitea.svc.cluster.local:3000/"+repository, "path: .", "path: "+name,
		"namespace: argocd", "namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]",
	).Replace(application(name))
}

// testEditsLoseNoData makes every edit in one run, each in a package of its own.
func (p platform) testEditsLoseNoData(t *testing.T) {
	var edited []string
	for _, name := range []string{"nsdb", "pvcrm", "setdb", "pkgrename"} {
		edited = append(edited, fixture.Become(t, filepath.Join(t.TempDir(), name), "before"))
	}
	owner := statefulDatabase("persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")
	ownerDir := newPackage(t, "owned", owner)
	pruning := []string{
		newPackage(t, "pruned", database("")),
		write(t, newPackage(t, "parent", p.child(t, "parent", "child")), "-- manifests/child/all.yaml --\n"+database("")),
		newPackage(t, "options", database("annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}")),
	}
	for _, dir := range pruning {
		edit(t, dir, "app.yaml", "automated: {}", "automated: {prune: true, selfHeal: true}")
	}
	dropping := append(pruning, ownerDir, newPackage(t, "dropped", fixture.Namespace("dropped"), database("")))
	dirs := append(edited, dropping...)
	p.sync(t, dirs...)

	cases := fixture.Edits()
	claims, owned := map[string]data{}, p.data(t, "owned/data-main-0")
	for _, c := range cases {
		claims[c.Namespace] = p.data(t, c.Namespace+"/data")
	}
	passwords := func() string { return p.secret(t, "db/db-admin", "password") + p.secret(t, "db/bot", "password") }
	passwordsBefore := passwords()

	for _, dir := range edited {
		fixture.Become(t, dir, "after")
	}
	for _, dir := range dropping {
		dropMore(t, dir)
	}
	said := p.sync(t, dirs...)
	contains(t, said, "--delete-volumes")
	p.awaitGone(t, "PersistentVolumeClaim "+owned.claim)
	// Argo CD goes on pruning and healing after a run. This second run has it compare again.
	write(t, ownerDir, "-- manifests/more.yaml --\n"+owner)
	p.sync(t, dirs...)

	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if p.checkKept(t, claims[c.Namespace]); c.Orphaned {
				contains(t, said, claims[c.Namespace].claim)
				p.awaitGone(t, "Deployment "+c.Namespace+"/main")
			}
		})
	}
	t.Run("UnprunedObjectsAreNamed", func(t *testing.T) {
		equal(t, "the Deployment", p.Exists(t, "Deployment pvcrm/db"), true)
		contains(t, said, "pvcrm/db", "pvcrm/data")
	})
	t.Run("PasswordsAfterRename", func(t *testing.T) {
		equal(t, "the passwords are the same", passwords() == passwordsBefore, true)
	})
	t.Run("ClaimDeletedByKubernetes", func(t *testing.T) {
		contains(t, said, owned.claim)
		equal(t, "the volume of the new claim", p.data(t, owned.claim).volume, owned.volume)
	})
	t.Run("DeletedOnRequest", func(t *testing.T) {
		p.run(t, 0, "sync", "--delete-volumes")
		for _, c := range cases {
			if c.Orphaned {
				p.awaitDeleted(t, claims[c.Namespace])
			} else { // a pod still uses it
				p.checkKept(t, claims[c.Namespace])
			}
		}
	})
}

// testEmptiedApplication moves an Application's only manifest to a folder that it does not read.
func (p platform) testEmptiedApplication(t *testing.T) {
	dir := fixture.Become(t, filepath.Join(t.TempDir(), "subdir"), "before")
	p.sync(t, dir)
	claim, before := p.data(t, "subdir/data"), p.state(t, "subdir")

	contains(t, p.run(t, 2, "sync", "-p", fixture.Become(t, dir, "after")).failure(), "subdir", "allowEmpty")
	equal(t, "what the refused run has written", cmp.Diff(before, p.state(t, "subdir")), "")

	edit(t, dir, "a.yaml", "prune: false", "prune: true, allowEmpty: true")
	contains(t, p.sync(t, dir), claim.claim, "--delete-volumes")
	equal(t, "the Deployment, with allowEmpty", p.Exists(t, "Deployment subdir/db"), false)
	p.checkKept(t, claim)
}

// testVolumesOfRemovedPackage has, beside a plain claim, two that no running pod and no Application leads to.
func (p platform) testVolumesOfRemovedPackage(t *testing.T) {
	dir := write(t, newPackage(t, "ledger", statefulDatabase("replicas: 1")), "-- tenant/all.yaml --\n"+database("")+
		"-- tenants.yaml --\n"+fixture.ApplicationSet("tenants", "{name: staying}, {name: leaving}"))
	p.sync(t, dir)
	claims := []data{p.data(t, "staying/data"), p.data(t, "leaving/data"), p.data(t, "ledger/data-main-0")}
	edit(t, dir, "tenants.yaml", ", {name: leaving}", "")
	edit(t, dir, "manifests/more.yaml", "replicas: 1", "replicas: 0")
	contains(t, p.sync(t, dir), "leaving/data", "--delete-volumes")

	said := p.run(t, 0, "package", "remove", "ledger").stderr
	for _, claim := range claims {
		contains(t, said, claim.claim, "package remove ledger --delete-volumes")
		p.checkKept(t, claim)
	}
	p.run(t, 0, "package", "remove", "ledger", "--delete-volumes")
	for _, claim := range claims {
		p.awaitDeleted(t, claim)
	}
}

// testStalledController removes a package while Argo CD can see neither a new claim nor the mark that protects it.
func (p platform) testStalledController(t *testing.T) {
	p.sync(t, newPackage(t, "stalled", fixture.Namespace("stalled")))
	resume := p.ArgoCD.Pause(t)
	p.Apply(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: stalled}, "+
		fixture.ClaimSpec+"}")
	claim := p.data(t, "stalled/data")

	contains(t, p.run(t, 1, "package", "remove", "stalled", impatient).failure(), "Namespace stalled", "controller")
	deleted := p.Field(t, "Application argocd/stalled", "{.metadata.name}{.metadata.deletionTimestamp}")
	equal(t, "the Application's name and time of deletion", deleted, "stalled")

	resume()
	p.run(t, 0, "package", "remove", "stalled")
	equal(t, "the package's object", p.Exists(t, "ConfigMap stalled/a"), false)
	p.checkKept(t, claim)
}
