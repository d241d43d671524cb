//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// testSources deploys each kind of source, and compares what Argo CD rendered with what render prints.
func (c *cluster) testSources(t *testing.T) {
	const dir = "hack/e2e/testdata/sources"
	c.removeAfter(t, "sources")
	result := c.create(t, "-p", dir)
	equal(t, "the inflated chart's value", c.field(t, "sources", "configmap/own-inflated-chart", ".data.colour"), "green")
	equal(t, "the Application without automated sync", result.app(t, "manual").State, "manual")
	equal(t, "the Application of an Application", result.app(t, "child").State, "healthy")

	out := filepath.Join(t.TempDir(), "out")
	c.idp(t, "render", "--core-only", "-p", dir, "--manifests", "--output-dir", out)
	client, admin := c.web(t), c.secret(t, "argocd")
	session := argoLogin(t, client, c.url("argocd"), admin.Username, admin.Password)
	for _, name := range []string{"plain", "kustomize", "helm", "several", "team-a-dev", "team-b-dev"} {
		equal(t, name+"'s state", result.app(t, name).State, "healthy")
		theirs := decode[struct{ Manifests []string }](t,
			fetch(client, "GET", c.url("argocd")+"/api/v1/applications/"+name+"/manifests", "",
				"Authorization", session).ok(t)).Manifests
		ours, err := os.ReadFile(filepath.Join(out, name+".yaml"))
		if err != nil || len(theirs) == 0 {
			t.Fatalf("%s: Argo CD rendered %d objects, and our file: %v", name, len(theirs), err)
		}
		equal(t, name+"'s manifests", canonical(t, strings.Split(string(ours), "\n---\n")), canonical(t, theirs))
	}
}

// canonical returns objects as sorted JSON, without Argo CD's tracking annotation.
func canonical(t *testing.T, documents []string) string {
	t.Helper()
	var lines []string
	for _, document := range documents {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		metadata, _ := object["metadata"].(map[string]any)
		annotations, _ := metadata["annotations"].(map[string]any)
		if delete(annotations, "argocd.argoproj.io/tracking-id"); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
		line, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
