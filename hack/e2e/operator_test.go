//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	operatorName   = "no-defaults-policy"
	operatorSource = "operators/" + operatorName
)

// operatorCluster is a cluster with the operator's package.
type operatorCluster struct{ *cluster }

func TestPackagesOperator(t *testing.T) {
	c := operatorCluster{packagesCluster(t)}
	// Compiling comes first, so that no wait below includes it.
	run(t, exec.Command("go", "build", "./"+operatorSource+"/...")).ok(t)
	c.create(t, "--core-only")
	t.Cleanup(func() {
		c.try(t, "package", "remove", "--name", c.name, operatorName)
		c.try(t, "package", "remove", "--name", c.name, "policy-managed")
		c.kubectl(t, "delete", "nodefpol", "--all", "--all-namespaces")
		c.kubectl(t, "delete", "namespace", "--selector=operator-test", "--wait=false")
	})
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"WithoutItsImage", c.testWithoutImage},
		{"InTheCluster", c.testInCluster},
		{"Tests", func(t *testing.T) {
			c.test(t, 0, "--only", operatorName).passes(t, "Job no-defaults-policy-test/marks-a-pod")
		}},
		{"OwnAccount", c.testOwnAccount},
		{"Spared", c.testSpared},
		{"Admission", c.testAdmission},
		{"OnTheHost", c.testOnHost},
		{"Rebuild", c.testRebuild},
		{"Removal", c.testRemoval},
	} {
		if !t.Run(step.name, step.run) {
			t.Log(c.onNode(t, "", "kubectl", "logs", "-n", operatorName, "deployment/"+operatorName, "--tail=40").stdout,
				c.onNode(t, "", "kubectl", "get", "nodefpol", "-A", "-o", "yaml").stdout)
			return
		}
	}
}

func (c operatorCluster) make(target string, env ...string) *exec.Cmd {
	command := exec.Command("make", "-C", operatorSource, target, "CLUSTER="+c.name)
	command.Dir, command.Env = root, append(append(os.Environ(), c.env...), env...)
	return command
}

// namespace makes a new one, with its default service account and the account "own".
func (c operatorCluster) namespace(t *testing.T) string {
	t.Helper()
	name := fmt.Sprint("policy-", time.Now().UnixMilli())
	c.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {operator-test: "true"}}},
  {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %[1]s}},
  {apiVersion: v1, kind: ServiceAccount, metadata: {name: own, namespace: %[1]s}}]}`, name))
	return name
}

func (c operatorCluster) applyIn(t *testing.T, namespace string, documents ...string) {
	t.Helper()
	c.onNode(t, "---\n"+strings.Join(documents, "\n---\n"), "kubectl", "apply", "-n", namespace, "-f", "-").ok(t)
}

func sleepingPod(name, spec string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\n"+
		"spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, %s}], %s}",
		name, shell("sleep 3600"), spec)
}

// noDefaults is the policy "strict". An empty mode is left out.
func noDefaults(mode string) string {
	policy := "apiVersion: nodefpol.k8space.io/v1alpha1\nkind: NoDefaultsPolicy\nmetadata: {name: strict}\n"
	if mode != "" {
		policy += "spec: {mode: " + mode + "}\n"
	}
	return policy
}

func (c operatorCluster) mark(t *testing.T, namespace, pod string) string {
	t.Helper()
	return c.field(t, namespace, "pod/"+pod, `.metadata.annotations.nodefpol\.k8space\.io/violates`)
}

func (c operatorCluster) awaitMark(t *testing.T, namespace, pod, want string) {
	t.Helper()
	eventually(t, fmt.Sprintf("pod %s is annotated %q", pod, want), func() bool {
		return c.mark(t, namespace, pod) == want
	})
}

func (c operatorCluster) awaitStatus(t *testing.T, namespace, path, want string) {
	t.Helper()
	eventually(t, fmt.Sprintf("the policy's %s is %q", path, want), func() bool {
		return c.field(t, namespace, "nodefpol/strict", ".status."+path) == want
	})
}

func (c operatorCluster) awaitEvent(t *testing.T, namespace, reason, text string) {
	t.Helper()
	eventually(t, "an Event "+reason+" says "+text, func() bool {
		return strings.Contains(c.kubectl(t, "get", "events", "-n", namespace, "--field-selector=reason="+reason), text)
	})
}

func (c operatorCluster) testWithoutImage(t *testing.T) {
	// With this grace period, only the missing image can end the run before its timeout.
	failure := c.try(t, c.createArgs("-p", "builtin:"+operatorName,
		"--grace-period", "1h", "--timeout", "3m")...).exits(t, 1).failure()
	t.Log(failure)
	contains(t, failure, "not found", "make -C "+operatorSource+" deploy CLUSTER="+c.name)
	if strings.Contains(failure, "--timeout") {
		t.Error("it waited for the timeout")
	}
}

func (c operatorCluster) testInCluster(t *testing.T) {
	run(t, c.make("deploy")).ok(t)
	equal(t, "the Pod Security level",
		c.field(t, "default", "namespace/"+operatorName, `.metadata.labels.pod-security\.kubernetes\.io/enforce`),
		"restricted")
	c.checkModes(t)
}

func (c operatorCluster) testOwnAccount(t *testing.T) {
	as := func(args ...string) result {
		return c.onNode(t, "",
			append([]string{"kubectl", "--as=system:serviceaccount:" + operatorName + ":" + operatorName}, args...)...)
	}
	for _, action := range []string{"get secrets", "delete nodes", "create pods"} {
		equal(t, "the right to "+action, strings.TrimSpace(as(strings.Fields("auth can-i -A "+action)...).stdout), "no")
	}
	ns := c.namespace(t)
	// kubectl reads what it patches, which the operator has no need to.
	c.kubectl(t, "create", "rolebinding", "view", "-n", ns,
		"--clusterrole=view", "--serviceaccount="+operatorName+":"+operatorName)
	c.applyIn(t, ns, sleepingPod("web", ""))
	patch := func(text string) result { return as("patch", "--dry-run=server", "-n", ns, "pod/web", "-p", text) }
	patch(`{"metadata": {"annotations": {"nodefpol.k8space.io/violates": "x"}}}`).ok(t)
	for _, text := range []string{
		`{"spec": {"containers": [{"name": "main", "image": "other"}]}}`,
		`{"metadata": {"labels": {"a": "b"}}}`,
		`{"metadata": {"annotations": {"a": "b"}}}`,
		`{"metadata": {"annotations": null}}`,
		`{"metadata": {"finalizers": ["a.example/b"]}}`,
		`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Secret", "name": "a", "uid": "b"}]}}`,
	} {
		contains(t, patch(text).exits(t, 1).stderr, "only its own annotation")
	}
	for namespace, name := range map[string]string{"kube-system": "coredns", operatorName: operatorName} {
		contains(t, as("delete", "--dry-run=server", "-n", namespace, "deployment/"+name).exits(t, 1).stderr,
			"delete nothing in a system namespace")
	}
}

func (c operatorCluster) checkModes(t *testing.T) {
	ns := c.namespace(t)
	c.applyIn(t, ns, sleepingPod("before", ""), sleepingPod("good", "serviceAccountName: own"))
	c.applyIn(t, ns, noDefaults(""))
	c.awaitMark(t, ns, "before", "strict")
	c.applyIn(t, ns, sleepingPod("later", ""))
	c.awaitMark(t, ns, "later", "strict")
	c.awaitStatus(t, ns, "violations[*].pod", "before later")
	equal(t, "the annotation of a pod with its own account", c.mark(t, ns, "good"), "")
	contains(t, strings.Join(strings.Fields(c.kubectl(t, "get", "nodefpol", "-n", ns)), " "),
		"NAME MODE VIOLATIONS COMPLIANT READY AGE strict Annotate 2 False True")
	c.awaitEvent(t, ns, "DefaultServiceAccount", "pod/before")
	c.awaitEvent(t, ns, "Annotated", "Pod later")

	c.kubectl(t, "delete", "-n", ns, "nodefpol/strict")
	c.awaitMark(t, ns, "before", "")
	c.awaitMark(t, ns, "later", "")

	c.applyIn(t, ns, noDefaults("Annotate"), deployment("web", shell("sleep 3600"), ""),
		"apiVersion: batch/v1\nkind: Job\nmetadata: {name: work}\n"+
			"spec: {template: {spec: {terminationGracePeriodSeconds: 0, restartPolicy: Never, "+
			"containers: [{name: main, "+shell("sleep 3600")+"}]}}}")
	c.awaitStatus(t, ns, "violationCount", "4")
	c.applyIn(t, ns, noDefaults("Delete"))
	eventually(t, "only the good pod is left", func() bool {
		return c.kubectl(t, "get", "-n", ns, "pods,replicasets,deployments,jobs", "-o", "name") == "pod/good"
	})
	c.awaitStatus(t, ns, `conditions[?(@.type=="Compliant")].status`, "True")
	c.awaitStatus(t, ns, "observedGeneration", "2")
	c.awaitEvent(t, ns, "Deleted", "Deleted Deployment web")

	// An owner whose status is still changing.
	c.applyIn(t, ns, deployment("fresh", shell("sleep 3600"), ""))
	eventually(t, "the new Deployment is gone", func() bool { return !c.exists(t, ns, "deployment/fresh") })
}

func (c operatorCluster) testSpared(t *testing.T) {
	const managed = "policy-managed"
	c.create(t, "-p", newPackage(t, managed, "-- manifests/web.yaml --\n"+deployment("web", shell("sleep 3600"), "")))
	uid := c.field(t, managed, "deployment/web", ".metadata.uid")
	c.applyIn(t, managed, noDefaults("Delete"))
	c.awaitStatus(t, managed, "violations[*].reason", "ManagedByArgoCD")
	c.awaitEvent(t, managed, "ManagedByArgoCD", "tracking-id")
	equal(t, "the UID of Argo CD's Deployment", c.field(t, managed, "deployment/web", ".metadata.uid"), uid)
	c.kubectl(t, "delete", "-n", managed, "nodefpol/strict")

	for _, ns := range []string{"kube-public", operatorName} {
		c.applyIn(t, ns, `{apiVersion: v1, kind: Pod, metadata: {name: system}, spec: {terminationGracePeriodSeconds: 0,
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: main, `+shell("sleep 3600")+`, `+
			`securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, noDefaults("Delete"))
		c.awaitStatus(t, ns, "violations[*].reason", "SystemNamespace")
		c.awaitMark(t, ns, "system", "strict")
		c.kubectl(t, "delete", "-n", ns, "nodefpol/strict", "pod/system")
	}

	// It goes as soon as Argo CD's mark does.
	c.create(t, "--set", operatorName+".trackingLabels=[app.kubernetes.io/instance]")
	ns := c.namespace(t)
	c.applyIn(t, ns, strings.Replace(deployment("web", shell("sleep 3600"), ""),
		"{name: web}", "{name: web, labels: {app.kubernetes.io/instance: shop}}", 1), noDefaults("Delete"))
	c.awaitStatus(t, ns, "violations[*].reason", "ManagedByArgoCD")
	c.kubectl(t, "rollout", "status", "-n", ns, "deployment/web", "--timeout=2m")
	c.kubectl(t, "label", "-n", ns, "deployment/web", "app.kubernetes.io/instance-")
	eventually(t, "the Deployment is gone", func() bool { return !c.exists(t, ns, "deployment/web") })
}

func (c operatorCluster) testAdmission(t *testing.T) {
	guarded, free, system := c.namespace(t), c.namespace(t), c.namespace(t)
	for _, ns := range []string{guarded, system, "kube-public"} {
		c.applyIn(t, ns, noDefaults(""))
	}
	try := func(ns, spec string) result {
		return c.onNode(t, sleepingPod("probe", spec), "kubectl", "create", "--dry-run=server", "-n", ns, "-f", "-")
	}
	try(guarded, "").ok(t)
	c.create(t, "--set", operatorName+".admission=true", "--set", operatorName+".systemNamespaces=["+system+"]")
	eventually(t, "a pod is refused", func() bool { return try(guarded, "").code != 0 })
	contains(t, try(guarded, "serviceAccountName: default").exits(t, 1).stderr,
		"NoDefaultsPolicy strict forbids the default service account")
	try(guarded, "serviceAccountName: own").ok(t)
	for _, ns := range []string{free, system, "kube-public"} {
		try(ns, "").ok(t)
	}
	c.create(t, "--set", operatorName+".admission=false")
	eventually(t, "the pod is let in again", func() bool { return try(guarded, "").code == 0 })
}

// startOnHost runs make run, and returns what stops it as Ctrl-C would.
func (c operatorCluster) startOnHost(t *testing.T) (stop func()) {
	t.Helper()
	var output strings.Builder
	command := c.make("run")
	command.Stdout, command.Stderr, command.WaitDelay = &output, &output, 30*time.Second
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		if command.ProcessState == nil {
			_ = command.Process.Signal(syscall.SIGTERM) // make passes it on
			_ = command.Wait()                          // and ends by it
			if t.Failed() {
				t.Log(output.String())
			}
		}
	}
	t.Cleanup(stop)
	return stop
}

func (c operatorCluster) testOnHost(t *testing.T) {
	stop := c.startOnHost(t)
	eventually(t, "the operator's pod is gone", func() bool {
		return c.kubectl(t, "get", "-n", operatorName, "deployments,pods", "-o", "name") == ""
	})
	c.checkModes(t)

	ns := c.namespace(t)
	c.applyIn(t, ns, sleepingPod("left", ""), noDefaults(""))
	c.awaitMark(t, ns, "left", "strict")
	stop()
	c.kubectl(t, "delete", "-n", ns, "nodefpol/strict", "--timeout=30s")
	equal(t, "the annotation while no operator runs", c.mark(t, ns, "left"), "strict")
	run(t, c.make("deploy")).ok(t)
	c.awaitMark(t, ns, "left", "")
}

func (c operatorCluster) testRebuild(t *testing.T) {
	pod := func() string { return c.field(t, operatorName, "pods", ".items[*].metadata.name") }
	before := pod()
	run(t, c.make("deploy")).ok(t)
	equal(t, "the pod after a build of the same source", pod(), before)

	source, err := filepath.Abs(filepath.Join(root, operatorSource, "main.go"))
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, dir, fmt.Sprintf("-- overlay.json --\n{\"Replace\": {%q: %q}}\n-- main.go --\n%s",
		source, filepath.Join(dir, "main.go"),
		strings.Replace(string(text), "starting the operator", "starting an edited operator", 1)))
	overlay := "GOFLAGS=" + os.Getenv("GOFLAGS") + " -overlay=" + filepath.Join(dir, "overlay.json")
	run(t, c.make("deploy", overlay, "FLAGS=--rebuild")).ok(t)
	contains(t, c.kubectl(t, "logs", "-n", operatorName, pod()), "starting an edited operator")
}

func (c operatorCluster) testRemoval(t *testing.T) {
	ns := c.namespace(t)
	c.applyIn(t, ns, sleepingPod("left", ""), noDefaults(""))
	c.awaitMark(t, ns, "left", "strict")
	c.idp(t, "package", "remove", operatorName)
	equal(t, "the annotation", c.mark(t, ns, "left"), "")
	equal(t, "why the policy is not ready",
		c.field(t, ns, "nodefpol/strict", `.status.conditions[?(@.type=="Ready")].reason`), "OperatorRemoved")
	c.kubectl(t, "delete", "-n", ns, "nodefpol/strict", "--timeout=30s")
}
