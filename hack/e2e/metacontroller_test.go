//go:build e2e

package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/hack/testbed"
)

// TestPackagesMetacontrollerSchema needs the official CRDs, but neither the program nor a cluster.
func TestPackagesMetacontrollerSchema(t *testing.T) {
	need(t, "metacontroller-crds")
	validate := func(indent string) result {
		dir := newPackage(t, "mine", `-- manifests/controller.yaml --
apiVersion: metacontroller.k8s.io/v1alpha1
kind: CompositeController
metadata: {name: mine}
spec:
  parentResource:
    apiVersion: v1
    resource: namespaces
`+indent+`labelSelector: {matchLabels: {team: "true"}}
`)
		return run(t, exec.Command("bin/idpbuilder", "validate", "--core-only", "--strict", "--fetch",
			"-p", "builtin:metacontroller", "-p", dir))
	}
	validate("    ").ok(t)
	contains(t, validate("  ").exits(t, 2).failure(),
		"controller.yaml:8", `unknown field "labelSelector"; it belongs under spec.parentResource`)
}

func TestPackagesMetacontroller(t *testing.T) {
	const (
		self    = "system:serviceaccount:metacontroller:metacontroller"
		profile = "idpbuilder.dev/profile"
		all     = "serviceaccount/team resourcequota/team rolebinding.rbac.authorization.k8s.io/team"
	)
	needProgram(t, testbed.Metacontroller())
	need(t, "metacontroller-crds", "python")
	c := packagesCluster(t)
	c.removeAfter(t, "metacontroller")
	c.create(t, "--core-only", "-p", "builtin:metacontroller")
	t.Cleanup(func() { c.kubectl(t, "delete", "namespace", "team-a", "team-b", "no-team", "--ignore-not-found") })

	holds := func(t *testing.T, namespace string) string {
		t.Helper()
		names := c.kubectl(t, "get", "-n", namespace, "serviceaccount,resourcequota,rolebinding",
			"--field-selector=metadata.name=team", "-o", "name")
		return strings.ReplaceAll(names, "\n", " ")
	}
	newProfile := func(t *testing.T, name string) {
		t.Helper()
		start := time.Now()
		c.apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+name+`, labels: {`+profile+`: "true"}}}`)
		eventually(t, name+" has its resources", func() bool { return holds(t, name) == all })
		t.Logf("%s had its resources within %v", name, time.Since(start))
		if time.Since(start) > 15*time.Second {
			t.Error("that is not at once")
		}
	}
	can := func(t *testing.T, user, request string) string {
		t.Helper()
		return strings.TrimSpace(c.onNode(t, "",
			append([]string{"kubectl", "auth", "can-i", "--as", user}, strings.Fields(request)...)...).stdout)
	}
	const team = "system:serviceaccount:team-a:team"

	c.kubectl(t, "create", "namespace", "no-team")
	newProfile(t, "team-a")

	t.Run("Tests", func(t *testing.T) {
		c.test(t, 0, "--only", "metacontroller").passes(t, "Job metacontroller-test/sets-up-a-namespace")
	})
	t.Run("Labelled", func(t *testing.T) {
		equal(t, "the quota", c.field(t, "team-a", "resourcequota/team", ".spec.hard"),
			`{"pods":"20","requests.cpu":"2","requests.memory":"4Gi"}`)
		equal(t, "the team's right at home", can(t, team, "create deployments -n team-a"), "yes")
		equal(t, "the team's right elsewhere", can(t, team, "create deployments -n no-team"), "no")
		c.kubectl(t, "delete", "-n", "team-a", "resourcequota/team")
		eventually(t, "the quota is back", func() bool { return holds(t, "team-a") == all })
	})

	t.Run("Recreated", func(t *testing.T) {
		c.kubectl(t, "delete", "namespace", "team-a", "--timeout=2m")
		newProfile(t, "team-a")
		equal(t, "the account's owner",
			c.field(t, "team-a", "serviceaccount/team", ".metadata.ownerReferences[0].uid"),
			c.field(t, "", "namespace/team-a", ".metadata.uid"))
	})

	t.Run("Unlabelled", func(t *testing.T) {
		equal(t, "what an unlabelled namespace holds", holds(t, "no-team"), "")
		equal(t, "the namespaces with the account", c.kubectl(t, "get", "serviceaccounts", "-A",
			"--field-selector=metadata.name=team", "-o", "jsonpath={.items[*].metadata.namespace}"), "team-a")
		// The admission policy would hide a selector that selects too much, but not from the log.
		// A call for the profile itself may fail, until the hook's new Service is routed.
		for line := range strings.Lines(c.kubectl(t, "logs", "-n", "metacontroller", "deployment/metacontroller")) {
			contains(t, line, `"level":"error"`, "Namespace::team-a")
		}
	})

	t.Run("Relabelled", func(t *testing.T) {
		c.kubectl(t, "create", "namespace", "team-b")
		for _, step := range [][2]string{{"true", all}, {"false", ""}} {
			c.kubectl(t, "label", "--overwrite", "namespace/team-b", profile+"="+step[0])
			eventually(t, "the label "+step[0]+" takes effect", func() bool { return holds(t, "team-b") == step[1] })
		}
	})

	t.Run("Rights", func(t *testing.T) {
		for request, want := range map[string]string{
			"get secrets -n kube-system":      "no",
			"list secrets -n kube-system":     "no",
			"create pods -n team-a":           "no",
			"patch namespaces":                "no",
			"bind clusterroles/cluster-admin": "no",
			"bind clusterroles/edit":          "yes",
		} {
			equal(t, "the answer to "+request, can(t, self, request), want)
		}
		bind := func(namespace string) result {
			return c.onNode(t, "", "kubectl", "create", "rolebinding", "trial", "-n", namespace,
				"--clusterrole=edit", "--user=someone", "--as", self, "--dry-run=server")
		}
		bind("team-a").ok(t)
		contains(t, bind("no-team").exits(t, 1).stderr, "only in a namespace with the label")
		c.checkRestricted(t, "metacontroller")
	})

	t.Run("Values", func(t *testing.T) {
		c.create(t, "-p", "builtin:metacontroller",
			"--set", "metacontroller.role=view", "--set", "metacontroller.quota.cpu=0.5")
		eventually(t, "the profile follows the values", func() bool {
			return c.field(t, "team-a", "resourcequota/team", `.spec.hard.requests\.cpu`) == "500m" &&
				can(t, team, "create deployments -n team-a") == "no" && can(t, team, "list pods -n team-a") == "yes"
		})
	})
}
