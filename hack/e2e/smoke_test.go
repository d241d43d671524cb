//go:build e2e

package e2e

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/hack/pins"
	"github.com/idpbuilder/idpbuilder/hack/testbed"
)

// TestSmokePins asks the registries for everything that the project pins.
func TestSmokePins(t *testing.T) {
	need(t, "ack-s3", "argo-workflows", "backstage", "coredns", "crossplane", "external-dns", "external-secrets",
		"localstack", "metacontroller-crds", "metrics-server", "provider-aws", "provider-aws-network", "python", "redis")
	wanted := shippedPins(t)
	byName := func(a, b pins.Pin) int { return strings.Compare(a.String(), b.String()) }
	for _, pin := range slices.SortedFunc(maps.Keys(wanted), byName) {
		t.Run(pin.String(), func(t *testing.T) {
			architectures := wanted[pin]
			if onTestbed() {
				// The last is in examples/gitops, to show what a run skips.
				if pin.Ref == testbed.Flagd().Image || pin.Ref == testbed.Metacontroller().Image ||
					strings.HasPrefix(pin.Ref, "https://kubernetes.github.io/ingress-nginx/") {
					t.Skip("NOT PROVEN: no recipe publishes a stand-in for it")
				}
				architectures = []string{"amd64"}
			}
			checkPin(t, pin, architectures)
		})
	}
	if onTestbed() && !t.Failed() {
		t.Skip("NOT PROVEN: that any pin is published, or runs on arm64. The testbed has only stand-ins, for amd64")
	}
}

func checkPin(t *testing.T, pin pins.Pin, architectures []string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := pin.Check(ctx, architectures); err != nil {
		t.Errorf("%s: %v", pin, err)
	}
}

// shippedPins returns each pin of the core and the packages, with the architectures that its users need.
func shippedPins(t *testing.T) map[pins.Pin][]string {
	t.Helper()
	wanted := map[pins.Pin][]string{}
	add := func(dir string, architectures []string) {
		found, err := pins.InDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, pin := range found {
			wanted[pin] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted[pin], architectures))))
		}
	}
	add(filepath.Join(root, pins.CoreDir), pins.AllArchitectures())
	for _, dir := range shippedPackages(t) {
		architectures, err := pins.Architectures(dir)
		if err != nil {
			t.Fatal(err)
		}
		// The sources have what other values would deploy. The output has the images inside remote charts.
		add(dir, architectures)
		output := t.TempDir()
		input := []string{"-p", dir}
		flags := filepath.Join(dir, "idpbuilder.yaml")
		if _, err := os.Stat(flags); err == nil { // A repository, and not a package.
			input = []string{"--config", flags}
		}
		rendered := (&cluster{}).try(t, append(
			[]string{"render", "--core-only", "--manifests", "--output-dir", output}, input...)...)
		if rendered.code != 0 {
			t.Errorf("%s cannot be rendered, so its charts' images are not checked:\n%s", dir, rendered.stderr)
		}
		add(output, architectures)
	}
	return wanted
}

// shippedPackages returns the absolute path of each package in the repository.
func shippedPackages(t *testing.T) (dirs []string) {
	t.Helper()
	for _, group := range []string{"ref-implementation", "custom-packages", "examples"} {
		parent, err := filepath.Abs(filepath.Join(root, group))
		if err != nil {
			t.Fatal(err)
		}
		entries, err := os.ReadDir(parent)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			if entry.IsDir() {
				dirs = append(dirs, filepath.Join(parent, entry.Name()))
			}
		}
	}
	return dirs
}

// TestSmokePlatform runs what rests on the behaviour of the published images.
func TestSmokePlatform(t *testing.T) {
	need(t, "argo-workflows", "aws-cli", "backstage", "crossplane", "external-secrets", "localstack",
		"metrics-server", "provider-aws")
	c := newCluster(t, "e2e-smoke", "25443")
	// The first pulls are some gigabytes.
	created := c.create(t, "-p", "builtin:localstack", "--timeout", "30m")

	t.Run("NodeImage", func(t *testing.T) {
		if onTestbed() {
			t.Skip("NOT PROVEN: the testbed's node image is in the engine, and in no registry")
		}
		version := c.field(t, "default", "nodes", ".items[0].status.nodeInfo.kubeletVersion")
		checkPin(t, pins.Pin{Kind: pins.Image, Ref: "docker.io/kindest/node:" + version}, pins.AllArchitectures())
	})
	t.Run("Zone", c.testLocalStackZone)
	t.Run("BucketFromSDK", c.testSDK)
	t.Run("BucketFromCrossplane", c.testBucketComposition)
	t.Run("ExternalSecret", c.testExternalSecret)
	t.Run("Portal", func(t *testing.T) {
		if !slices.ContainsFunc(created.Applications, func(app application) bool { return app.Name == "backstage" }) {
			t.Skip("NOT PROVEN: create left the portal out, since this engine cannot run its image")
		}
		t.Run("SignInOrders", c.testSignInOrders)
		t.Run("TerraformIsClosed", c.testTerraformIsClosed)
	})
}
