package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Engine implements target.ImageLoader.
func (t *Target) Engine() string { return t.engine.Program() }

// LoadImage implements target.ImageLoader.
func (t *Target) LoadImage(ctx context.Context, image, as string) error {
	nodes, err := t.engine.RunningNodes(ctx, t.name)
	if err != nil {
		return err
	}
	return t.engine.Load(ctx, nodes, image, as)
}

// NodeImages implements target.ImageLoader.
func (t *Target) NodeImages(ctx context.Context) (common []string, _ error) {
	nodes, err := t.engine.Nodes(ctx, t.name)
	if err != nil {
		return nil, err
	}
	for i, node := range nodes {
		names, err := node.Images(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the images of %s: %w", node.Name, err)
		} else if i == 0 {
			common = names
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(names, name) })
	}
	return common, nil
}

// ImageIDs implements target.ImageLoader.
func (t *Target) ImageIDs(ctx context.Context, name string) (all []string, _ error) {
	nodes, err := t.engine.Nodes(ctx, t.name)
	for _, node := range nodes {
		ids, err := node.ImageIDs(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, ids...)
	}
	return all, err
}

// ForgetImages implements target.ImageLoader.
func (t *Target) ForgetImages(ctx context.Context, names []string) error {
	nodes, err := t.engine.Nodes(ctx, t.name)
	for _, node := range nodes {
		err = errors.Join(err, node.ForgetImages(ctx, names))
	}
	return err
}
