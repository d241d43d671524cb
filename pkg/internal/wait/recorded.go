package wait

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
)

// Core waits until the components that a record lists are healthy, and applies nothing.
func Core(ctx context.Context, client *kube.Client, monitor *Monitor, r progress.Reporter, rec record.Record) error {
	group, running := errgroup.WithContext(ctx)
	for _, name := range core.Components() {
		group.Go(func() error {
			return progress.Step(r, name, func(say func(string)) error {
				return monitor.Until(running, name, say, func() (Status, error) {
					findings, err := componentFindings(running, client, monitor.cluster, rec, name)
					status := Status{Findings: findings}
					if err != nil {
						status.Findings = apiFault(err)
					}
					for _, ref := range rec.Core {
						if ref.IsWorkload() && ref.Namespace == core.NamespaceOf(name) {
							status.Milestones = append(status.Milestones, assess.PodMilestones(monitor.cluster, ref)...)
						}
					}
					return status, nil
				})
			})
		})
	}
	return group.Wait()
}

// Recorded waits until all that a record lists is healthy at once, by comparisons that Argo CD makes from now on.
func (a *Applications) Recorded(ctx context.Context, rec record.Record) error {
	for _, pkg := range rec.Packages {
		for _, ref := range pkg.Applications {
			live, err := a.client.Get(ctx, ref)
			if kube.Gone(err) {
				return fmt.Errorf("%s of the package %s is not in the cluster: `idpbuilder create` applies it", ref, pkg.Name)
			} else if err != nil {
				return fmt.Errorf("reading %s: %w", ref, err)
			}
			a.Track(ref, pkg.Name).Applied(live, nil)
		}
	}
	group, running := errgroup.WithContext(ctx)
	for _, tracker := range a.trackers {
		group.Go(func() error { return tracker.Wait(running, func() {}) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return a.Confirm(ctx)
}
