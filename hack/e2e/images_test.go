//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestImages makes clusters one after another, with one image cache that starts empty.
func TestImages(t *testing.T) {
	need(t, "busybox")
	t.Setenv("IDPBUILDER_IMAGE_CACHE", t.TempDir())
	c := newCluster(t, "e2e-images", "9446")
	web := newPackage(t, "web", "-- manifests/web.yaml --\n"+deployment("web", shell("sleep 86400"), ""))

	t.Run("FirstCluster", func(t *testing.T) {
		before := registryBytes(t)
		t.Log(c.create(t, "--core-only", "-p", web).Steps)
		if onTestbed() && registryBytes(t) == before {
			t.Error("the registry's count of bytes did not move")
		}
		equal(t, "the number of cached images", len(c.cachedImages(t)), 5)
		contains(t, strings.Join(c.cachedImages(t), " "), "argoproj/argocd", "redis", "gitea", "traefik", busybox)
	})
	t.Run("Load", func(t *testing.T) { testLoad(t, c) })
	t.Run("DeleteKeepsWhatNoRunSaved", func(t *testing.T) {
		c.try(t, "cache", "prune", "busybox:").ok(t)
		equal(t, "the number of cached images", len(c.cachedImages(t)), 4)
		c.try(t, "delete", c.name).ok(t)
		equal(t, "the number of cached images", len(c.cachedImages(t)), 5)
	})
	t.Run("SecondClusterWithNoRegistry", func(t *testing.T) {
		if onTestbed() {
			t.Cleanup(func() { registry(t, "start") })
			registry(t, "stop")
		}
		t.Log(c.create(t, "--core-only", "-p", web).Steps)
		equal(t, "what the kubelet pulled", c.kubectl(t, "get", "events", "-A", "--field-selector", "reason=Pulling", "-o", "name"), "")
		c.try(t, "delete", c.name).ok(t)
	})
}

// testLoad runs a pod of an image that only the engine has. It is in a namespace whose images are cached.
func testLoad(t *testing.T, c *cluster) {
	const image = "e2e-loaded:1.0"
	files := filepath.Join(t.TempDir(), "root.tar")
	docker := func(args ...string) string {
		return strings.TrimSpace(run(t, exec.Command(engine(), args...)).ok(t).stdout)
	}
	container := docker("create", busybox, "true")
	defer docker("rm", container)
	docker("export", "--output", files, container)
	docker("import", "--change", "ENV ORIGIN=engine", files, image)
	defer docker("rmi", image)

	contains(t, c.try(t, "load", "e2e-absent:1.0", "--name", c.name).exits(t, 2).failure(), "has no image e2e-absent:1.0")
	c.idp(t, "load", image)
	c.apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: loaded, namespace: web}, spec: {restartPolicy: Never,
  containers: [{name: main, image: "`+image+`", command: [/bin/sh, -c, "echo $ORIGIN"]}]}}`)
	c.kubectl(t, "wait", "-n", "web", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=1m", "pod/loaded")
	equal(t, "the pod's output", c.kubectl(t, "logs", "-n", "web", "loaded"), "engine")
}

func (c *cluster) cachedImages(t *testing.T) (names []string) {
	t.Helper()
	for _, row := range decode[[]struct{ Kind, Name string }](t, c.try(t, "cache", "list", "-o", "json").ok(t).stdout) {
		if row.Kind == "image" {
			names = append(names, row.Name)
		}
	}
	return names
}

func registry(t *testing.T, verb string) string {
	t.Helper()
	return run(t, exec.Command(os.Getenv("IDP_TESTBED"), "registry", verb)).ok(t).stdout
}

// registryBytes returns how much the testbed's registry has sent to nodes, and elsewhere nothing.
func registryBytes(t *testing.T) string {
	t.Helper()
	if !onTestbed() {
		return ""
	}
	return registry(t, "served")
}
