//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestClustersRestarts keeps one dev running through a failed pass, and through restarts between passes and in one.
func TestClustersRestarts(t *testing.T) {
	c := newCluster(t, "e2e-restarts", "18991")
	dir := smallPackage(t, "loop")
	dev := c.start(t, "dev", "--name", c.name, "--port", c.port, "--core-only", "-p", dir, "--grace-period", "30s",
		"--ignore", "invalid-object") // so that a pass can fail in the cluster
	dev.await(t, "Watching")
	save := func(t *testing.T, value string) (said string) {
		t.Helper()
		write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", value))
		said = dev.await(t, "healthy after")
		t.Log(said)
		equal(t, "the value", c.field(t, "loop", "configmap/a", ".data.value"), value)
		return said
	}
	kubeconfig := strings.TrimPrefix(c.env[0], "KUBECONFIG=")
	checkKubeconfigUntouched := func(t *testing.T) {
		t.Helper()
		if _, err := os.Stat(kubeconfig); err == nil {
			t.Error("a later pass wrote the kubeconfig again")
		}
	}

	t.Run("AfterAFailure", func(t *testing.T) {
		if err := os.Remove(kubeconfig); err != nil {
			t.Fatal(err)
		}
		// Only the core's step would put this back.
		c.kubectl(t, "delete", "-n", "default", "secret/idpbuilder-cert")
		write(t, dir, "-- manifests/a.yaml --\n"+configMap("Not_A_Name", "refused"))
		t.Log(dev.await(t, "error:"))
		save(t, "mended")
		checkKubeconfigUntouched(t)
		equal(t, "whether the core was applied again", c.exists(t, "default", "secret/idpbuilder-cert"), false)
	})

	t.Run("BetweenPasses", func(t *testing.T) {
		c.rebootNode(t)
		eventually(t, "the node knows the registry's address, with no run", func() bool {
			return strings.Contains(c.onNode(t, "", "cat", "/etc/hosts").stdout, " gitea.cnoe.localtest.me ")
		})
		contains(t, save(t, "rebooted"), "the cluster has restarted since the last pass")
		absent := c.onNode(t, "", "crictl", "pull", "gitea.cnoe.localtest.me:"+c.port+"/giteaadmin/absent:1")
		contains(t, absent.exits(t, 1).stderr, "not found")
		checkKubeconfigUntouched(t)
	})

	t.Run("StoppedInAPass", func(t *testing.T) {
		write(t, dir, "-- manifests/web.yaml --\n"+webServer("web", "15"))
		eventually(t, "the pass has begun", func() bool { return c.exists(t, "loop", "deployment/web") })
		run(t, exec.Command(engine(), "stop", c.name+"-control-plane")).ok(t)
		said := dev.await(t, "healthy after")
		t.Log(said)
		contains(t, said, "the node e2e-restarts-control-plane stopped during the run")
		equal(t, "whether an error was shown", strings.Contains(said, "error:"), false)
		equal(t, "the ready pods", c.field(t, "loop", "deployment/web", ".status.readyReplicas"), "1")
		contains(t, fetch(c.web(t), "GET", c.url("gitea")+"/api/healthz", "").ok(t), "pass")
	})
	dev.signal(t, os.Interrupt)

	t.Run("RecreateWithNoSuchImage", func(t *testing.T) {
		refused := c.try(t, c.createArgs("--core-only", "--recreate", "--kube-version", "v1.34.99")...).exits(t, 1)
		contains(t, refused.failure(), "was not deleted", "kindest/node:v1.34.99")
		equal(t, "the old cluster's object", c.exists(t, "loop", "configmap/a"), true)
	})
}
