package workflow

import (
	"cmp"
	"context"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// Removal is a request to delete a cluster of ours, or to take the platform off one that idpbuilder did not make.
type Removal struct {
	Name string
	// Context, when set, names a context of the kubeconfig in place of Name.
	Context string
	// Force deletes a kind cluster that something else made. With a context, it leaves the Applications' resources
	// behind, and so needs no working Argo CD.
	Force    bool
	Reporter progress.Reporter
}

// Execute reports whether there was anything to remove.
func (r Removal) Execute(ctx context.Context) (bool, error) {
	cluster, err := openTarget(ctx, r.Name, r.Context, r.Reporter)
	if err != nil {
		return false, err
	}
	ctx, held, err := acquire(ctx, cluster, r.Reporter.Note)
	if err != nil {
		return false, err
	}
	defer held.Release()

	if shared, ok := cluster.(target.Shared); ok {
		if installed, err := r.uninstall(ctx, shared.Client(), held); installed || err != nil {
			return installed, cmp.Or(held.Lost(), err)
		}
	}
	return cluster.Delete(ctx, r.Force, r.Reporter)
}

// uninstall removes what the record lists, and reports whether the cluster is another's with a platform on it.
func (r Removal) uninstall(ctx context.Context, client *kube.Client, held *lock.Lock) (bool, error) {
	if err := held.Lease(ctx, client, r.Reporter.Note); err != nil {
		return false, err
	}
	store := record.NewStore(client)
	recorded, err := store.ReadRecord(ctx)
	if err != nil || !recorded.Platform.Existing.On {
		return false, err
	}
	env := &environment.Environment{}
	defer env.Close()
	if err := env.Attach(ctx, client); err != nil {
		return true, err
	}
	began, monitor := time.Now(), wait.NewMonitor(env.Cluster, time.Minute)
	if err := r.uninstallPackages(ctx, env, monitor, store, &recorded); err != nil {
		return true, monitor.Explain(ctx, client, began, err)
	}

	// Argo CD's CRDs are about to go, and watches of its kinds would then fail every wait.
	env.Close()
	if err := env.Attach(ctx, client); err != nil {
		return true, err
	}
	monitor = wait.NewMonitor(env.Cluster, time.Minute)
	err = progress.Step(r.Reporter, "removal of the core", func(say func(string)) error {
		return apply.UninstallCore(ctx, env, monitor, r.Reporter, recorded, say)
	})
	return true, monitor.Explain(ctx, client, began, err)
}

// uninstallPackages removes every package with its volumes or, when Argo CD cannot or is not to, lets go of them.
func (r Removal) uninstallPackages(
	ctx context.Context, env *environment.Environment, monitor *wait.Monitor, store *record.Store, rec *record.Record,
) error {
	present, err := env.Cluster.FollowAnyArgoCD(ctx)
	if err != nil {
		return err
	}
	rec.Vacate()
	if err := store.WriteRecord(ctx, *rec); err != nil {
		return err
	} else if r.Force || !present {
		return volumes.Release(ctx, env, record.Record{})
	}

	all := func(string) bool { return true }
	removals := apply.Removals{
		Env: env, Monitor: monitor, Reporter: r.Reporter, Store: store, Plan: &plan.Plan{}, Awaited: all,
	}
	return inOrder(
		func() error { return volumes.Protect(ctx, env, monitor, *rec) },
		func() error { return removals.Apply(ctx, rec) },
		func() error { return volumes.Release(ctx, env, *rec) },
		func() error { return volumes.Delete(ctx, env, monitor, r.Reporter, *rec, all) },
	)
}
