package integration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/fixture"
)

// liveDiff returns the text of a comparison with the cluster, which must find a difference or none.
func (p platform) liveDiff(t *testing.T, differs bool, args ...string) string {
	t.Helper()
	return p.run(t, map[bool]int{true: 1}[differs], append([]string{"diff", "--live", "--exit-code"}, args...)...).stdout
}

func (p platform) testLiveDiff(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {password: aHVudGVyMg==}}\n"
	dir := newPackage(t, "compared", deployment("example.com/web:1"), service(80, 8080), secret)
	write(t, dir, "-- set.yaml --\n"+fixture.ApplicationSet("tenants", "{name: red}, {name: blue}")+
		"-- tenant/a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {one: a, two: b}}\n")
	contains(t, p.liveDiff(t, true, "-p", dir), "Applications: 4 added")
	p.sync(t, dir)
	// The defaults that the API server has filled in are no difference. With no -p, the package is the installed one.
	contains(t, p.liveDiff(t, false), "No changes", "Applications: 4 unchanged")

	edit(t, dir, "manifests/more.yaml", "web:1", "web:2")
	edit(t, dir, "manifests/more.yaml", "data: {password: aHVudGVyMg==}", "stringData: {password: correct-horse}")
	edit(t, dir, "tenant/a.yaml", ", two: b", "")
	edit(t, dir, "set.yaml", "{name: blue}", "{name: green}")
	must(t, os.Remove(filepath.Join(dir, "manifests", "a.yaml")))
	text := p.liveDiff(t, true, "-p", dir)
	contains(t, text, "example.com/web:1 → example.com/web:2", "keys changed: password", "- ConfigMap compared/a: removed",
		"-  two: b", "tenants › blue: removed", "tenants › green: added", "Objects: 1 added, 2 removed, 3 changed")
	omits(t, text, "aHVudGVyMg")
	omits(t, text, "Y29ycmVjdC1ob3JzZQ")
	omits(t, text, "correct-horse")
	omits(t, text, "Dangers")
	equal(t, "a second look, as the first has changed nothing", p.liveDiff(t, true, "-p", dir), text)

	edit(t, dir, "manifests/more.yaml", "matchLabels: {app: main}", "matchLabels: {app: other}")
	edit(t, dir, "manifests/more.yaml", "{labels: {app: main}}", "{labels: {app: other}}")
	contains(t, p.liveDiff(t, true, "-p", dir), "immutable-field  Deployment compared/main: spec.selector",
		"+      app: other")
}
