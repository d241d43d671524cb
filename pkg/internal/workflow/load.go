package workflow

import (
	"context"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// Load copies images from the container engine to every node of a cluster, whose name may be empty as in a Locator.
func Load(ctx context.Context, name string, images []string, reporter progress.Reporter) error {
	var problems problem.List
	full := map[string]string{}
	for _, image := range images {
		var err error
		if full[image], err = imagecache.FullName(image); err != nil || strings.Contains(image, "sha256:") {
			problems.Errorf(problem.Place{}, "%q is not an image's name: write NAME:TAG, in lower case", image)
		}
	}
	if err := problems.Err(); err != nil {
		return err
	}
	engine, err := cluster.Connect(ctx, reporter.Debug)
	if err != nil {
		return err
	}
	for _, image := range images {
		if err := engine.CheckImage(ctx, image); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			problems.Errorf(problem.Place{}, "%v", err)
		}
	}
	if err := problems.Err(); err != nil {
		return err
	}
	chosen, err := Locator{Name: name}.Choose(ctx)
	if err != nil {
		return err
	} else if name == "" {
		reporter.Note(UnnamedCluster(chosen))
	}
	for _, image := range images {
		copyToNodes := func(func(string)) error { return engine.Load(ctx, chosen, image, full[image]) }
		if err := progress.Step(reporter, image, copyToNodes); err != nil {
			return err
		}
		if strings.HasSuffix(full[image], ":latest") {
			reporter.Warn("pods pull " + full[image] + " from its registry all the same, " +
				"unless they have imagePullPolicy: IfNotPresent")
		}
	}
	return nil
}
