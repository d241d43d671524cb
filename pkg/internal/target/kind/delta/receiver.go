// Package delta gets only the new layers of an image out of Docker. `docker save` copies every layer, twice, where
// `docker push` asks which ones its registry lacks. So this stands as a registry for one push.
package delta

import (
	"bufio"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"
)

// Image is what `docker image inspect` says of one.
type Image struct {
	// ID is the digest of its configuration.
	ID       digest.Digest
	RepoTags []string
	Size     int64
	// RootFS has the digests that its layers have when they are not compressed.
	RootFS struct{ Layers []digest.Digest }
}

// IsMostlyIn reports whether so little of the image is missing from some blobs, which are given with their sizes,
// that a push is the quicker way. It compresses what it sends, at about an eighth of the speed of a copy.
func (i Image) IsMostlyIn(blobs map[digest.Digest]int64) bool {
	missing := i.Size
	for _, layer := range i.RootFS.Layers {
		missing -= blobs[layer]
	}
	return missing < i.Size/8
}

// Receiver keeps what is pushed to it in a directory, by the digest of its plain content. So whoever else finds it
// can add nothing to the image.
type Receiver struct {
	Image Image
	Dir   string
	// Repository is the only one that it serves.
	Repository string
}

// NewReceiver returns one whose repository cannot be guessed.
func NewReceiver(image Image, dir string) (Receiver, error) {
	receiver := Receiver{image, dir, "idpbuilder-" + strings.ToLower(rand.Text())}
	return receiver, os.MkdirAll(filepath.Join(dir, "blobs", "sha256"), 0o700)
}

func (r Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	root := "/v2/" + r.Repository + "/"
	rest, isOurs := strings.CutPrefix(request.URL.Path, root)
	switch blob := digest.Digest(strings.TrimPrefix(rest, "blobs/")); {
	case request.URL.Path == "/v2/":
	case !isOurs:
		w.WriteHeader(http.StatusNotFound)
	case request.Method == http.MethodHead:
		// Docker asks for a layer by a digest that it once had in a registry, which says nothing of its content.
		// Archive finds out if one of those was needed.
		if _, has := r.size(blob); blob == r.Image.ID && !has {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Length", "1")
	case strings.HasPrefix(rest, "manifests/"):
		sent, _ := digest.FromReader(io.LimitReader(request.Body, 4<<20)) // Docker checks the answer.
		w.Header().Set("Docker-Content-Digest", sent.String())
		w.WriteHeader(http.StatusCreated)
	default:
		r.upload(w, request, root)
	}
}

// upload serves each step of one. Docker sends all of a blob in one of them.
func (r Receiver) upload(w http.ResponseWriter, request *http.Request, root string) {
	body := &io.LimitedReader{R: request.Body, N: r.limit()}
	if err := r.keep(body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Location", root+"blobs/uploads/one")
	w.Header().Set("Docker-Upload-UUID", "one")
	w.Header().Set("Range", fmt.Sprint("0-", max(r.limit()-body.N-1, 0)))
	if request.Method == http.MethodPut {
		w.WriteHeader(http.StatusCreated)
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

// limit leaves room for an archive's headers, which the image's size does not count.
func (r Receiver) limit() int64 { return 2*r.Image.Size + 64<<20 }

func (r Receiver) keep(body io.Reader) (err error) {
	buffered := bufio.NewReader(body)
	var content io.Reader = buffered
	if first, _ := buffered.Peek(1); len(first) == 0 {
		return nil
	} else if first[0] != '{' { // All but the configuration is compressed.
		if content, err = gzip.NewReader(buffered); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(r.Dir, "")
	if err != nil {
		return err
	}
	sum, err := digest.FromReader(io.TeeReader(io.LimitReader(content, r.limit()), file))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), r.path(sum))
}

func (r Receiver) path(blob digest.Digest) string {
	return filepath.Join(r.Dir, "blobs", "sha256", blob.Encoded())
}

func (r Receiver) size(blob digest.Digest) (_ int64, has bool) {
	if blob.Validate() != nil {
		return 0, false
	}
	info, err := os.Stat(r.path(blob))
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}
