package cluster

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// Program returns the engine's command.
func (e *Engine) Program() string { return e.program }

// CheckImage returns an error unless the engine has the image.
func (e *Engine) CheckImage(ctx context.Context, image string) error {
	if _, err := e.run(ctx, "image", "inspect", image); err != nil {
		return fmt.Errorf("%s has no image %s: build or pull it first", e.program, image)
	}
	return nil
}

// loadScript imports an archive whose image is named $2, and gives it the name $1.
const loadScript = `
ctr images import --local --platform "$platform" -
[ "$1" = "$2" ] || ctr images tag --force "$2" "$1"
ctr images check --quiet "name==\"$1\"" | grep -q . || { echo "it has no image for $platform" >&2; exit 1; }`

// Load copies one of the engine's images to some nodes, where pods find it by a full name.
// It leaves out the layers that all of them have.
func (e *Engine) Load(ctx context.Context, nodes []Node, image, as string) error {
	if err := e.load(ctx, nodes, image, as); err != nil {
		return fmt.Errorf("loading %s: %w", image, err)
	}
	return nil
}

func (e *Engine) load(ctx context.Context, nodes []Node, image, as string) error {
	present, err := commonBlobs(ctx, nodes)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "idpbuilder-layers-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	write, err := e.pushDelta(ctx, image, as, dir, present)
	if err == nil {
		return importInto(ctx, nodes, as, as, write)
	} else if e.debug != nil {
		e.debug(fmt.Sprintf("saving all of %s: %v", image, err))
	}

	saved, err := e.savedName(ctx, image)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	whole, saving := io.Pipe()
	context.AfterFunc(ctx, func() { _ = whole.Close() })
	go func() { _ = saving.CloseWithError(e.stream(ctx, nil, saving, "save", image)) }()
	return importInto(ctx, nodes, as, saved, func(out io.Writer) error { return copyWithout(out, whole, present) })
}

// importInto gives each node the archive that write writes once.
func importInto(ctx context.Context, nodes []Node, as, saved string, write func(io.Writer) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var writers []io.Writer
	for _, node := range nodes {
		reader, writer := io.Pipe()
		context.AfterFunc(ctx, func() { _ = reader.Close() })
		writers = append(writers, writer)
		group.Go(func() error {
			if err := node.shell(ctx, reader, nil, loadScript, as, saved); err != nil {
				return fmt.Errorf("node %s: %w", node.Name, err)
			}
			_, err := io.Copy(io.Discard, reader) // the padding after the archive's end
			return err
		})
	}
	group.Go(func() error {
		err := write(io.MultiWriter(writers...))
		for _, writer := range writers {
			_ = writer.(*io.PipeWriter).CloseWithError(err)
		}
		return err
	})
	return group.Wait()
}

// savedName returns the full name that an image has in the engine's archive of it.
func (e *Engine) savedName(ctx context.Context, image string) (string, error) {
	if e.program == "podman" { // which puts what it builds under localhost/
		tags, err := e.run(ctx, "image", "inspect", "--format", `{{join .RepoTags " "}}`, image)
		if err != nil {
			return "", err
		}
		for tag := range strings.FieldsSeq(tags) {
			if tag == "localhost/"+image || tag == "localhost/"+image+":latest" {
				return tag, nil
			}
		}
	}
	return imagecache.FullName(image)
}

// blobsScript prints each blob's digest and size. One that it fails to list is only sent again.
const blobsScript = `
cd ` + blobsDir + `/sha256 &&
  ctr content list --quiet | cut -d: -f2 | xargs -r stat -c 'sha256:%n %s' || true`

// commonBlobs returns the sizes of the blobs that each node's containerd has.
func commonBlobs(ctx context.Context, nodes []Node) (map[digest.Digest]int64, error) {
	counts, common := map[digest.Digest]int{}, map[digest.Digest]int64{}
	for _, node := range nodes {
		var list strings.Builder
		if err := node.shell(ctx, nil, &list, blobsScript); err != nil {
			return nil, fmt.Errorf("node %s: %w", node.Name, err)
		}
		for line := range strings.Lines(list.String()) {
			var blob digest.Digest
			var size int64
			if _, err := fmt.Sscan(line, &blob, &size); err != nil {
				continue
			} else if counts[blob]++; counts[blob] == len(nodes) {
				common[blob] = size
			}
		}
	}
	return common, nil
}

// copyWithout copies an OCI archive but for some of its blobs, and reads it to its end.
func copyWithout(out io.Writer, in io.Reader, left map[digest.Digest]int64) error {
	reader, writer := tar.NewReader(in), tar.NewWriter(out)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, in)
			return errors.Join(err, writer.Close())
		} else if err != nil {
			return err
		} else if left[digest.Digest(strings.Replace(header.Name, "blobs/sha256/", "sha256:", 1))] > 0 {
			continue
		}
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(writer, reader); err != nil {
			return err
		}
	}
}

// ImageIDs returns all that a pod's status may call the image of a name.
func (n Node) ImageIDs(ctx context.Context, name string) ([]string, error) {
	var out strings.Builder
	err := n.shell(ctx, nil, &out, `crictl inspecti --output json "$1" | jq -r '.status | .id, .repoDigests[]?'`, name)
	if ids := strings.Fields(out.String()); len(ids) > 0 {
		return ids, nil
	}
	return nil, fmt.Errorf("node %s does not show the image %s: %w", n.Name, name, cmp.Or(err, fs.ErrNotExist))
}

// ForgetImages drops names. An image goes with its last name.
func (n Node) ForgetImages(ctx context.Context, names []string) error {
	return n.shell(ctx, nil, nil, `
for name; do
  if [ "$(crictl inspecti --output json "$name" | jq '.status.repoTags | length')" = 1 ]; then
    crictl rmi "$name"
  else
    ctr images remove "$name"
  fi
done`, names...)
}
