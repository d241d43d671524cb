package integration

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/testplatform"
)

// testInterruptedRemoval interrupts the removal of two packages when one is gone, and the other is about to go.
func (p platform) testInterruptedRemoval(t *testing.T) {
	names := []string{"left", "right"}
	p.sync(t, newPackage(t, names[0]), newPackage(t, names[1]))
	remove := append([]string{"package", "remove"}, names...)
	remaining := func() []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.Exists(t, "ConfigMap "+name+"/a") })
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var deleted sync.Map
	p.Proxy.Refuse(t, func(r *http.Request) bool {
		if r.Method != http.MethodDelete || !strings.Contains(r.URL.Path, "/applications/") || ctx.Err() != nil {
			return false
		}
		first, _ := deleted.LoadOrStore("first", path.Base(r.URL.Path))
		if first != path.Base(r.URL.Path) {
			interrupt()
		}
		return ctx.Err() != nil
	})
	contains(t, p.runUntil(ctx, t, 130, remove...).stderr, "the same command")
	equal(t, "the number of packages after the interruption", len(remaining()), 1)

	p.run(t, 0, remove...)
	equal(t, "the number of packages in the end", len(remaining()), 0)
	p.run(t, 0, remove...)
	contains(t, p.run(t, 2, "package", "remove", "never-installed").failure(), "never-installed")
}

// checkOthersGoOn requires that a package in trouble fails only the runs that are about it, or about everything.
func (p platform) checkOthersGoOn(t *testing.T, troubled, other string) {
	t.Helper()
	for _, args := range [][]string{{"sync", "-p", newPackage(t, other)}, {"package", "remove", other}} {
		contains(t, p.run(t, 0, args...).stderr, "warning", "package remove "+troubled)
		equal(t, "the other package's object after "+args[0], p.Exists(t, "ConfigMap "+other+"/a"), args[0] == "sync")
	}
	contains(t, p.run(t, 1, "create", impatient).failure(), troubled)
}

func (p platform) testBrokenPackage(t *testing.T) {
	dir := newPackage(t, "imageless", deployment(testplatform.MissingImage))
	contains(t, p.run(t, 1, "sync", "-p", dir, impatient).failure(), "cannot pull "+testplatform.MissingImage)
	p.checkOthersGoOn(t, "imageless", "bystander")
	contains(t, p.run(t, 1, "status").stdout, "imageless", "cannot pull")
}

func (p platform) testHungRemoval(t *testing.T) {
	const finalizer = "example.test/hold"
	p.sync(t, newPackage(t, "clinging"))
	p.Patch(t, "ConfigMap clinging/a", `{"metadata": {"finalizers": ["`+finalizer+`"]}}`)
	release := func() { p.Patch(t, "ConfigMap clinging/a", `{"metadata": {"finalizers": null}}`) }
	t.Cleanup(release)
	contains(t, p.run(t, 1, "package", "remove", "clinging", impatient).failure(), finalizer)
	p.checkOthersGoOn(t, "clinging", "neighbour")
	// The grace period would outlast the timeout.
	contains(t, p.run(t, 1, "package", "remove", "clinging", "--grace-period=10m").failure(), finalizer)

	release()
	p.run(t, 0, "package", "remove", "clinging")
	p.run(t, 0, "status")
}
