package delta

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	specs "github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// Archive returns what writes the image, under a name, as an OCI archive for a containerd that has some blobs.
// It fails if a part of the image is neither among those nor received.
func (r Receiver) Archive(name string, present map[digest.Digest]int64) (func(io.Writer) error, error) {
	var lacking error
	describe := func(mediaType string, blob digest.Digest) oci.Descriptor {
		size, has := present[blob]
		if !has {
			if size, has = r.size(blob); !has {
				lacking = fmt.Errorf("the push did not send %s", blob)
			}
		}
		return oci.Descriptor{MediaType: mediaType, Digest: blob, Size: size}
	}
	version := specs.Versioned{SchemaVersion: 2}
	manifest := oci.Manifest{
		Versioned: version, MediaType: oci.MediaTypeImageManifest, Config: describe(oci.MediaTypeImageConfig, r.Image.ID),
	}
	for _, layer := range r.Image.RootFS.Layers {
		manifest.Layers = append(manifest.Layers, describe(oci.MediaTypeImageLayer, layer))
	}
	text, _ := json.Marshal(manifest) // These types always can be.
	if err := errors.Join(lacking, os.WriteFile(r.path(digest.FromBytes(text)), text, 0o600)); err != nil {
		return nil, err
	}
	root := describe(oci.MediaTypeImageManifest, digest.FromBytes(text))
	root.Annotations = map[string]string{"io.containerd.image.name": name}
	index, _ := json.Marshal(oci.Index{Versioned: version, Manifests: []oci.Descriptor{root}})
	layout, _ := json.Marshal(oci.ImageLayout{Version: oci.ImageLayoutVersion})
	err := errors.Join(
		os.WriteFile(filepath.Join(r.Dir, oci.ImageIndexFile), index, 0o600),
		os.WriteFile(filepath.Join(r.Dir, oci.ImageLayoutFile), layout, 0o600),
	)
	return func(out io.Writer) error {
		archive := tar.NewWriter(out)
		return errors.Join(archive.AddFS(os.DirFS(r.Dir)), archive.Close())
	}, err
}
