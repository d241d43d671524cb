package workflow

import (
	"cmp"
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// openTarget is the one place that chooses between the kinds of target.
func openTarget(ctx context.Context, name, kubeContext string, reporter progress.Reporter) (target.Target, error) {
	if kubeContext != "" {
		return existing.Open(kubeContext)
	}
	cache, on := imageCache()
	if !on {
		cache = imagecache.Cache{}
	}
	return kind.Open(ctx, name, cache, reporter.Debug), nil
}

// able returns a cluster of ours as one of the optional interfaces. It is none of them if no engine answers.
func able[T any](ctx context.Context, cluster target.Target) (T, error) {
	capable, ok := cluster.(T)
	if ok {
		return capable, nil
	}
	status, err := cluster.Inspect(ctx)
	return capable, cmp.Or(err, status.NoPlatform)
}

// openCluster returns the cluster that the run names, which its environment may have from the pass before.
func (r Run) openCluster(ctx context.Context) (_ target.Target, err error) {
	// A target that no pass has got as far as applying to may be one whose engine did not answer.
	if name := r.Name + " " + r.Context; r.env.Client == nil || r.env.Name != name {
		r.env.Close()
		r.env.Name = name
		r.env.Target, err = openTarget(ctx, r.Name, r.Context, r.Reporter)
	}
	return r.env.Target, err
}
