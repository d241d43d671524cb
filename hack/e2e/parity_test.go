//go:build e2e

package e2e

import (
	"encoding/base64"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/ignore"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// parityApplications are those that testdata/parity.txtar must give.
const parityApplications = `root
	directory directory-filtered jsonnet several helm helm-dependencies helm-repository
	kustomize kustomize-options kustomize-remote-base kustomize-chart
	list-a list-b list-c patched-one-two-three patched-other directory-web-1 directory-data file-web file-one file-two
	cluster-dev flat-list matrix-a matrix-b merge-dev`

// TestRepositoryParity deploys a repository with each type of source and each generator. What render prints must be
// the Applications that Argo CD generates, and the objects that its repo server renders for each.
func TestRepositoryParity(t *testing.T) {
	c := newCluster(t, "e2e-parity", "18471")
	c.create(t, "--core-only")
	client, charts := c.web(t), c.url("gitea")+"/api/packages/giteaAdmin/helm"
	repo := parityRepository(t, charts)
	gitea := c.secret(t, "gitea")
	fetch(client, "POST", charts+"/api/charts", packChart(t, filepath.Join(repo, "charts", "echo")),
		"Authorization", basic(gitea.Username, gitea.Password)).ok(t)

	flags := []string{"--core-only", "--repo", repo, "--root", filepath.Join(repo, "root.yaml"),
		"--as", "dev", "--cluster-label", "env=dev", "--cluster-annotation", "region=eu"}
	c.create(t, flags...)
	authority, err := base64.StdEncoding.DecodeString(c.field(t, "default", "secret/idpbuilder-cert", `.data.ca\.crt`))
	if err != nil {
		t.Fatal(err)
	}
	out := write(t, t.TempDir(), "-- ca.crt --\n"+string(authority))
	render := slices.Concat([]string{"render", "--extra-ca", filepath.Join(out, "ca.crt")}, flags)
	printed := map[string]string{}
	for document := range strings.SplitSeq(c.idp(t, render...), "\n---\n") {
		if app := parseApplication(t, document); app.Kind == "Application" {
			printed[app.Name] = document
		}
	}
	c.idp(t, append(render, "--manifests", "--output-dir", filepath.Join(out, "manifests"))...)

	admin := c.secret(t, "argocd")
	session := argoLogin(t, client, c.url("argocd"), admin.Username, admin.Password)
	live := decode[argo.ApplicationList](t, c.kubectl(t, "get", "applications", "-n", "argocd", "-o", "json")).Items
	var names []string
	for _, app := range live {
		names = append(names, app.Name)
		t.Run(app.Name, func(t *testing.T) {
			if len(app.OwnerReferences) > 0 {
				same(t, generatedPart(t, parseApplication(t, printed[app.Name])), generatedPart(t, app))
			}
			theirs := decode[struct{ Manifests []string }](t, fetch(client, "GET",
				c.url("argocd")+"/api/v1/applications/"+app.Name+"/manifests", "", "Authorization", session).ok(t)).Manifests
			ours, err := os.ReadFile(filepath.Join(out, "manifests", app.Name+".yaml"))
			if err != nil || len(theirs) == 0 {
				t.Fatalf("Argo CD rendered %d objects, and our file: %v", len(theirs), err)
			}
			theirs = slices.DeleteFunc(theirs, func(text string) bool {
				return ignore.Ignore(&unstructured.Unstructured{Object: decode[map[string]any](t, text)})
			})
			same(t, canonical(t, withoutSecretValues(t, strings.Split(string(ours), "\n---\n"))),
				canonical(t, withoutSecretValues(t, theirs)))
		})
	}
	want := slices.Sorted(strings.FieldsSeq(parityApplications))
	same(t, slices.Sorted(maps.Keys(printed)), want)
	same(t, slices.Sorted(slices.Values(names)), want)
}

// parityRepository returns a working copy of the fixture, whose remote does not exist.
func parityRepository(t *testing.T, charts string) string {
	t.Helper()
	const remote = "https://git.example.com/acme/parity.git"
	archive, err := os.ReadFile("testdata/parity.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := write(t, filepath.Join(t.TempDir(), "parity"),
		strings.NewReplacer("OWN", remote, "CHARTS", charts).Replace(string(archive)))
	for _, args := range [][]string{{"init", "--initial-branch", "main"}, {"remote", "add", "origin", remote}} {
		run(t, exec.Command("git", append([]string{"-C", dir}, args...)...)).ok(t)
	}
	return dir
}

func packChart(t *testing.T, dir string) string {
	t.Helper()
	chart, err := loader.LoadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	file, err := chartutil.Save(chart, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	archive, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(archive)
}

func parseApplication(t *testing.T, document string) (app argo.Application) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(document), &app); err != nil {
		t.Fatal(err)
	}
	return app
}

// generatedPart returns what a set decides of an Application.
func generatedPart(t *testing.T, app argo.Application) string {
	t.Helper()
	text, err := yaml.Marshal([]any{app.Namespace, app.Labels, app.Annotations, app.Finalizers, app.Spec})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// withoutSecretValues keeps only the keys of Secrets, since Argo CD's API hides their values.
func withoutSecretValues(t *testing.T, documents []string) []string {
	t.Helper()
	for i, document := range documents {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		if data, ok := object["data"].(map[string]any); ok && object["kind"] == "Secret" {
			object["data"] = slices.Sorted(maps.Keys(data))
			text, err := yaml.Marshal(object)
			if err != nil {
				t.Fatal(err)
			}
			documents[i] = string(text)
		}
	}
	return documents
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
