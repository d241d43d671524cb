package delta

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
)

func TestPush(t *testing.T) {
	const config = `{"architecture":"amd64"}`
	base, code := digest.FromString("base"), digest.FromString("code")
	image := Image{ID: digest.FromString(config), Size: 1000}
	image.RootFS.Layers = []digest.Digest{base, code}
	present := map[digest.Digest]int64{base: 990}
	if !image.IsMostlyIn(present) || image.IsMostlyIn(map[digest.Digest]int64{code: 10}) {
		t.Error("a push should be for an image of which little is new, and no other")
	}
	receiver, err := NewReceiver(image, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	blobs := "/v2/" + receiver.Repository + "/blobs/"
	send := func(method, path, body string, want int) {
		t.Helper()
		answer := httptest.NewRecorder()
		receiver.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
		if answer.Code != want {
			t.Errorf("%s %s: %d, want %d", method, path, answer.Code, want)
		}
	}
	compressed := func(text string) string {
		var out strings.Builder
		writer := gzip.NewWriter(&out)
		_, _ = io.WriteString(writer, text)
		_ = writer.Close()
		return out.String()
	}

	send(http.MethodHead, blobs+image.ID.String(), "", http.StatusNotFound)
	send(http.MethodPatch, blobs+"uploads/one", config, http.StatusAccepted)
	send(http.MethodHead, blobs+image.ID.String(), "", http.StatusOK)
	send(http.MethodPatch, "/v2/other/blobs/uploads/one", compressed("code"), http.StatusNotFound)
	send(http.MethodPatch, blobs+"uploads/one", compressed("code")[:15], http.StatusBadRequest)
	send(http.MethodPatch, blobs+"uploads/one", compressed("other code"), http.StatusAccepted)
	if _, err := receiver.Archive("web:1", present); err == nil || !strings.Contains(err.Error(), code.String()) {
		t.Errorf("without a layer, the error is %v", err)
	}

	send(http.MethodPatch, blobs+"uploads/one", compressed("code"), http.StatusAccepted)
	var archive bytes.Buffer
	write, err := receiver.Archive("web:1", present)
	if err != nil || write(&archive) != nil {
		t.Fatal("no archive: ", err)
	}
	files, reader := map[string]string{}, tar.NewReader(&archive)
	for header, err := reader.Next(); err == nil; header, err = reader.Next() {
		content, _ := io.ReadAll(reader)
		files[header.Name] = string(content)
	}
	if files["blobs/sha256/"+code.Encoded()] != "code" || !strings.Contains(files["index.json"], `"web:1"`) {
		t.Errorf("the archive has %q", files)
	}
}
