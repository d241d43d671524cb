package workflow

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Reset makes the objects of some Applications anew, from what has last been deployed, and waits until they are
// healthy. A name may also be that of an ApplicationSet or a package. With the pass's Volumes, their data goes too.
func (p *Pass) Reset(ctx context.Context, names []string) (*Result, error) {
	return p.holding(ctx, func(ctx context.Context, r Run, cluster target.Target, held *lock.Lock, result *Result) error {
		r.Existing = true
		found, err := r.inspect(ctx, cluster, held, &inputs{}, r.Reporter.Note)
		if err == nil && found.recorded.Format == 0 {
			err = noPlatformYet(r.Name)
		}
		if err == nil {
			err = r.env.Attach(ctx, found.Client)
		}
		if err == nil {
			err = r.env.Cluster.FollowArgoCD(ctx)
		}
		if err != nil {
			return err
		}
		result.Running = true
		return r.reset(ctx, found, names, result)
	})
}

func (r Run) reset(ctx context.Context, found inspected, names []string, result *Result) error {
	env, rec := r.env, found.recorded.Record
	roots, err := findApplications(env.Cluster, rec, names)
	if err != nil {
		return err
	}
	installed, err := planOf(&found.recorded)
	if err != nil {
		return err
	}
	monitor := wait.NewMonitor(env.Cluster, r.Grace)
	reset := apply.Reset{Env: env, Monitor: monitor, Reporter: r.Reporter, Record: rec, Volumes: r.Volumes}
	applications := wait.NewApplications(env.Client, monitor, r.Reporter, wait.Known(installed), found.Restarts)
	apps := chosenForReset(env.Cluster, roots)
	if len(apps) == 0 {
		return problem.New("%s has no Application in the cluster", strings.Join(names, ", "))
	}
	for _, app := range apps {
		if err := reset.Check(ctx, app); err != nil {
			return err
		}
	}
	group, running := errgroup.WithContext(ctx)
	if err = volumes.Protect(ctx, env, monitor, rec); err == nil {
		for _, app := range apps {
			ref := argocd.Ref(app)
			tracker := applications.Track(ref, packageOf(env.Cluster, rec, ref))
			group.Go(func() error { return remake(running, reset, ref, tracker) })
		}
	}
	err = inOrder(
		func() error { return cmp.Or(group.Wait(), err) },
		func() error { return applications.Confirm(ctx) },
		func() error { return volumes.Release(ctx, env, rec) },
	)
	result.Applications = applications.States()
	return r.conclude(ctx, found.store, &rec, installed, result, monitor.Explain(ctx, env.Client, r.began, err))
}

func remake(ctx context.Context, reset apply.Reset, ref kube.Ref, tracker *wait.Tracker) error {
	version, err := reset.Apply(ctx, ref)
	if err == nil {
		err = reset.AwaitManual(ctx, ref, version)
	}
	if err != nil {
		return err
	}
	tracker.Applied(&metav1.ObjectMeta{ResourceVersion: strconv.FormatUint(version, 10)}, nil)
	return tracker.Wait(ctx, func() {})
}

// chosenForReset returns the Applications that are named, and those that the named sets generate.
// A child Application is not among its parent's objects here: it has a name of its own to give.
func chosenForReset(cluster *observe.Observer, roots []kube.Ref) (apps []*argo.Application) {
	for _, app := range cluster.Family(roots...) {
		generates := func(root kube.Ref) bool { return slices.Contains(cluster.Applications.Under(root), app) }
		if slices.Contains(roots, argocd.Ref(app)) || slices.ContainsFunc(roots, generates) {
			apps = append(apps, app)
		}
	}
	return apps
}

// packageOf returns the package that an Application descends from, or nothing.
func packageOf(cluster *observe.Observer, rec record.Record, ref kube.Ref) string {
	for _, pkg := range rec.Packages {
		isIt := func(app *argo.Application) bool { return argocd.Ref(app) == ref }
		if slices.ContainsFunc(cluster.Family(pkg.Applications...), isIt) {
			return pkg.Name
		}
	}
	return ""
}
