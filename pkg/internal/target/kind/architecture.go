package kind

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// Architecture implements target.Machine.
func (t *Target) Architecture(ctx context.Context) (_ string, err error) {
	if t.architecture == "" {
		t.architecture, err = t.engine.Architecture(ctx)
	}
	return t.architecture, err
}

// Emulates asks a node that runs, or else a container of the image that the nodes will have.
func (t *Target) Emulates(
	ctx context.Context, intent target.Intent, architecture string, say func(string),
) (emulates bool, err error) {
	if emulates, known := t.emulates[architecture]; known {
		return emulates, nil
	}
	if intent.New {
		emulates, err = t.imageEmulates(ctx, intent.After, architecture, say)
	} else {
		emulates, err = t.engine.NodeEmulates(ctx, t.name, architecture)
	}
	if err == nil {
		t.emulates[architecture] = emulates
	}
	return emulates, err
}

func (t *Target) imageEmulates(
	ctx context.Context, s target.Settings, architecture string, say func(string),
) (bool, error) {
	config, err := configure(s)
	if err != nil {
		return false, err
	}
	if err := t.engine.FetchNodeImages(ctx, config, say); err != nil {
		return false, err
	}
	return t.engine.ImageEmulates(ctx, config, architecture)
}
