package pins

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func imageFor(t *testing.T, system, architecture string) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: system, Architecture: architecture})
	if err != nil {
		t.Fatal(err)
	}
	return image
}

// indexFor takes platforms as SYSTEM/ARCHITECTURE.
func indexFor(t *testing.T, platforms ...string) v1.ImageIndex {
	t.Helper()
	var index v1.ImageIndex = empty.Index
	for _, platform := range platforms {
		system, architecture, _ := strings.Cut(platform, "/")
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        imageFor(t, system, architecture),
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: system, Architecture: architecture}},
		})
	}
	return index
}

// serveRegistry returns the host of a registry that has the repository aa, with these tags.
func serveRegistry(t *testing.T, tags map[string]remote.Taggable) string {
	t.Helper()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	for tag, content := range tags {
		ref, err := name.ParseReference(host + "/aa:" + tag)
		if err == nil {
			err = remote.Push(ref, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return host
}

func TestCheck(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	repository := serveRegistry(t, map[string]remote.Taggable{
		"both":    indexFor(t, "linux/amd64", "linux/arm64"),
		"windows": indexFor(t, "linux/amd64", "windows/arm64"),
		"single":  imageFor(t, "linux", "amd64"),
	}) + "/aa"
	charts := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"stable/index.yaml": {Data: []byte(
			"entries: {web: [{version: 1.0.0, urls: [web-1.tgz]}, {version: 2.0.0, urls: [web-2.tgz]}]}")},
		"stable/web-1.tgz": {},
	}))
	t.Cleanup(charts.Close)

	both, amd64 := []string{"amd64", "arm64"}, []string{"amd64"}
	for _, test := range []struct {
		pin           Pin
		architectures []string
		failure       string
	}{
		{Pin{Image, repository + ":both"}, both, ""},
		{Pin{Image, repository + ":absent"}, both, "MANIFEST_UNKNOWN"},
		{Pin{Image, repository + ":windows"}, both, "not published for arm64"},
		{Pin{Image, repository + ":single"}, amd64, ""},
		{Pin{Package, repository + ":single"}, both, "not published for arm64: its one image is for linux/amd64"},
		{Pin{Chart, "oci://" + repository + ":single"}, both, ""},
		{Pin{Chart, "oci://" + repository + ":absent"}, both, "MANIFEST_UNKNOWN"},
		{Pin{Chart, charts.URL + "/stable/web:1.0.0"}, both, ""},
		{Pin{Chart, charts.URL + "/stable/web:2.0.0"}, both, "web-2.tgz: 404"},
		{Pin{Chart, charts.URL + "/stable/web:3.0.0"}, both, "has no web of version 3.0.0"},
		{Pin{Chart, charts.URL + "/moved/web:1.0.0"}, both, "index.yaml: 404"},
	} {
		err := test.pin.Check(t.Context(), test.architectures)
		if (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
			t.Errorf("%s for %v: got %v, want %q", test.pin, test.architectures, err, test.failure)
		}
	}
}
