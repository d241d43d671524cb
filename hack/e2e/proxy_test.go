//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestImagesDockerProxy gives the cluster a proxy with a password through Docker's own configuration.
// Every host is excepted from it, so nothing has to answer there.
func TestImagesDockerProxy(t *testing.T) {
	if engine() != "docker" {
		t.Skip("only Docker has this configuration")
	}
	const password = "s3cret-of-the-proxy"
	const proxy = "http://me:" + password + "@proxy.invalid:3128"
	need(t, "crossplane")
	c := newCluster(t, "e2e-proxy", "18992")
	host := run(t, exec.Command("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")).ok(t)
	config, err := json.Marshal(map[string]any{
		"proxies": map[string]any{"default": map[string]string{"httpsProxy": proxy, "noProxy": "*"}},
	})
	dir := t.TempDir()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.env = append(c.env, "DOCKER_CONFIG="+dir, "DOCKER_HOST="+strings.TrimSpace(host.stdout))

	created := c.try(t, c.createArgs("--core-only", "-p", "builtin:crossplane")...).ok(t)
	contains(t, c.onNode(t, "", "grep", "^NO_PROXY=", "/kind/proxy").ok(t).stdout, "cnoe.localtest.me")
	// Crossplane's image has no shell, so its environment is read from the node.
	containers := c.onNode(t, "", "sh", "-c", `crictl inspect $(crictl ps -q --name '^crossplane$')`).ok(t).stdout
	equal(t, "whether Crossplane has the proxy", strings.Contains(containers, "HTTPS_PROXY="+proxy), true)
	// kubeadm copies the node's proxy into the pods that it makes in kube-system, which is beyond our reach.
	shown := created.stdout + created.stderr + c.idp(t, "get", "secrets") +
		c.kubectl(t, "get", "applications,deployments,statefulsets,replicasets,pods", "-A", "-o", "yaml",
			"--field-selector", "metadata.namespace!=kube-system") + c.kubectl(t, "get", "configmaps", "-A", "-o", "yaml")
	equal(t, "whether the password is outside Secrets", strings.Contains(shown, password), false)

	c.env = append(c.env, "HTTPS_PROXY=")
	c.create(t)
	left := c.kubectl(t, "get", "secrets,deployments", "-A", "-o", "yaml")
	equal(t, "whether the dropped proxy is still named", strings.Contains(left, "name: idpbuilder-proxy"), false)
}
