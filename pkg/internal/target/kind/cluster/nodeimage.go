package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// FetchNodeImages makes sure that the engine has the images of a cluster's nodes. kind would find out only as it
// makes the cluster, when an old one is gone.
func (e *Engine) FetchNodeImages(ctx context.Context, c *Config, say func(string)) error {
	var images []string
	for _, node := range c.cluster.Nodes {
		images = append(images, node.Image)
	}
	for _, image := range slices.Compact(slices.Sorted(slices.Values(images))) {
		if err := e.fetchNodeImage(ctx, image, say); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) fetchNodeImage(ctx context.Context, image string, say func(string)) error {
	name, err := nodeImageName(e.program, image)
	if err != nil {
		return err
	}
	if _, err := e.run(ctx, "image", "inspect", name); err != nil {
		say("pulling " + image)
		if err := e.stream(ctx, nil, nil, "pull", name); err != nil {
			return fmt.Errorf("pulling the node image %s: %w\n\n%s", image, err,
				"Check your network, and that --kube-version is a tag of kindest/node.")
		}
	}
	if strings.HasPrefix(image, "kindest/node:") {
		return nil
	}
	// A kind configuration may name any image. This is the first file that kind reads in a node.
	if _, err := e.run(ctx, "run", "--rm", "--network=none", "--entrypoint=cat", name, "/kind/version"); err != nil {
		return fmt.Errorf("%s does not work as a kind node's image: %w", image, err)
	}
	return nil
}

// nodeImageName returns the name by which kind asks an engine for an image.
func nodeImageName(program, image string) (string, error) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return "", fmt.Errorf("the node image %q: %w", image, err)
	}
	if program == "podman" { // It has no default registry, and takes no tag beside a digest.
		return named.String(), nil
	}
	return image, nil
}
