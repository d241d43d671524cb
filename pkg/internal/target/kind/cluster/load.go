package cluster

import (
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
)

// CheckImage returns an error unless the engine has the image.
func (e *Engine) CheckImage(ctx context.Context, image string) error {
	if _, err := e.run(ctx, "image", "inspect", image); err != nil {
		return fmt.Errorf("%s has no image %s: build or pull it first", e.program, image)
	}
	return nil
}

// loadScript imports an archive whose image is named $1, or else $2, and makes sure that it has the name $1.
const loadScript = `
ctr images import --local --platform "$platform" -
[ "$1" = "$2" ] || ctr images tag --force "$2" "$1"
ctr images check --quiet "name==\"$1\"" | grep -q . || { echo "it has no image for $platform" >&2; exit 1; }`

// Load copies one of the engine's images to every node of a cluster, where pods find it by its full name.
func (e *Engine) Load(ctx context.Context, name, image, full string) error {
	nodes, _, err := e.runningCluster(ctx, name)
	if err != nil {
		return err
	}
	saved := full
	if e.program == "podman" { // which puts what it builds under localhost/
		tags, err := e.run(ctx, "image", "inspect", "--format", `{{join .RepoTags " "}}`, image)
		if err != nil {
			return err
		}
		for tag := range strings.FieldsSeq(tags) {
			if tag == "localhost/"+image || tag == "localhost/"+image+":latest" {
				saved = tag
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range nodes {
		reader, writer := io.Pipe()
		context.AfterFunc(ctx, func() { _ = reader.Close() })
		group.Go(func() error {
			err := e.stream(ctx, nil, writer, "save", image)
			_ = writer.CloseWithError(err)
			return err
		})
		group.Go(func() error {
			if err := node.shell(ctx, reader, nil, loadScript, full, saved); err != nil {
				return fmt.Errorf("node %s: %w", node.Name, err)
			}
			_, err := io.Copy(io.Discard, reader) // the padding after the archive's end
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("loading %s: %w", image, err)
	}
	return nil
}
