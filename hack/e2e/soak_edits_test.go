//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
)

const soakNamespace = "soak"

// soakPackage is a package with a volume and generated passwords, whose files follow from these fields.
type soakPackage struct {
	dir, name string
	// application deploys the volume. Another, of a fixed name, deploys the count of edits and is never deleted.
	application string
	// folder and prefix are the place and the start of the names of the application's manifests.
	folder, prefix string
	// deleted has the parts that the package now lacks: claim, workload, namespace or application.
	deleted map[string]bool
	// prunes has Argo CD prune and heal by itself.
	prunes bool
	edits  int
}

func newSoakPackage(t *testing.T) *soakPackage {
	t.Helper()
	p := &soakPackage{
		dir: filepath.Join(t.TempDir(), "package"), name: "store", application: "db", deleted: map[string]bool{},
	}
	p.write(t)
	return p
}

// edit makes one random change, as a user who tidies up would.
func (p *soakPackage) edit(t *testing.T, random *rand.Rand) {
	t.Helper()
	p.edits++
	fresh := func(stem string) string { return fmt.Sprint(stem, "-", p.edits) }
	toggle := func(part string) func() { return func() { p.deleted[part] = !p.deleted[part] } }
	changes := []struct {
		name  string
		apply func()
	}{
		{"move the manifests", func() { p.folder = fresh("folder") }},
		{"rename the manifests", func() { p.prefix = fresh("file") }},
		{"delete or restore the claim's file", toggle("claim")},
		{"delete or restore the workload's file", toggle("workload")},
		{"delete or restore the Namespace's file", toggle("namespace")},
		{"delete or restore the Application", toggle("application")},
		{"rename the Application", func() { p.application = fresh("db") }},
		{"turn Argo CD's pruning on or off", func() { p.prunes = !p.prunes }},
		{"rename the package", func() { p.name = fresh("store") }},
		{"move the package", func() { p.dir = filepath.Join(filepath.Dir(p.dir), fresh("package")) }},
	}
	change := changes[random.IntN(len(changes))]
	if err := os.RemoveAll(p.dir); err != nil {
		t.Fatal(err)
	}
	change.apply()
	p.write(t)
	t.Logf("edit %d: %s", p.edits, change.name)
}

func (p *soakPackage) write(t *testing.T) {
	t.Helper()
	application := func(name, dir string) string {
		text := strings.Replace(appYAML(name, dir, "path: ., directory: {recurse: true}"),
			"namespace: "+name+"}", "namespace: "+soakNamespace+"}", 1)
		if p.prunes {
			return strings.Replace(text, "automated: {}", "automated: {prune: true, selfHeal: true}", 1)
		}
		return text
	}
	manifest := func(name string) string { return filepath.Join("manifests", p.folder, p.prefix+name+".yaml") }
	archive := packageYAML(p.name, fmt.Sprintf(`
  secrets: [{name: admin, namespaces: [%[1]s], generate: [password]}]
  gitea: {users: [{name: bot, secret: {name: bot, namespaces: [%[1]s]}}]}`, soakNamespace))
	for _, file := range []struct{ part, name, text string }{
		{"", "counter.yaml", application("counter", "counter")},
		{"", "counter/edits.yaml", configMap("edits", strconv.Itoa(p.edits))},
		// An edit that empties an Application is refused, so this one always stays.
		{"", manifest("settings"), configMap("settings", "1")},
		{"application", p.application + ".yaml", application(p.application, "manifests")},
		{"namespace", manifest("namespace"), fixture.Namespace(soakNamespace)},
		{"claim", manifest("claim"), dataClaim("")},
		{"workload", manifest("workload"), dataWriter()},
	} {
		if !p.deleted[file.part] {
			archive += "-- " + file.name + " --\n" + file.text
		}
	}
	write(t, p.dir, archive)
}
