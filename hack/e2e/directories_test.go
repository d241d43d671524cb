//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// testManyDirectories publishes enough directories for them to go in one copy.
func (c *cluster) testManyDirectories(t *testing.T) {
	dir, names := filepath.Join(t.TempDir(), "many"), []string{"many-a", "many-b", "many-c"}
	for _, name := range names {
		write(t, dir, "-- "+name+".yaml --\n"+appYAML(name, name, "path: .")+"-- "+name+"/a.yaml --\n"+configMap("a", "1"))
	}
	c.removeAfter(t, "many")
	run := func() string { return c.try(t, c.createArgs("-p", dir, "-l", "debug")...).ok(t).stderr }
	said := run()
	contains(t, said, "directories: done")
	equal(t, "whether each was pushed by itself", strings.Contains(said, "by itself"), false)

	// With no login, and under the name that CNOE's idpbuilder gives it.
	read := func(name string) string {
		repository := "/giteaAdmin/idpbuilder-" + c.name + "-" + name + "-" + name
		return fetch(c.web(t), "GET", c.url("gitea")+repository+"/raw/branch/main/a.yaml", "").ok(t)
	}
	contains(t, read("many-a"), `"1"`)
	revision := func() string { return c.field(t, "argocd", "application/many-b", ".status.sync.revision") }
	before := revision()

	write(t, dir, "-- many-a/a.yaml --\n"+configMap("a", "2"))
	run()
	contains(t, read("many-a"), `"2"`)
	equal(t, "the edited value", c.field(t, "many-a", "configmap/a", ".data.value"), "2")
	equal(t, "another directory's commit", revision(), before)

	// A save does not wait for the look at the other directories, which still finds a commit by someone else.
	dev := c.start(t, "dev", "--name", c.name, "-p", dir)
	dev.await(t, "Watching")
	stray := c.url("gitea") + "/api/v1/repos/giteaAdmin/idpbuilder-" + c.name + "-many-b-many-b/contents/stray.txt"
	token := "token " + c.secret(t, "gitea").Token
	fetch(c.web(t), "POST", stray, `{"content": "aGk="}`, "Authorization", token, "Content-Type", "application/json").ok(t)
	write(t, dir, "-- many-a/a.yaml --\n"+configMap("a", "3"))
	contains(t, dev.await(t, " healthy after "), "undid the commit")
	equal(t, "the saved value", c.field(t, "many-a", "configmap/a", ".data.value"), "3")
	equal(t, "dev's exit code", dev.signal(t, os.Interrupt), 0)
}
