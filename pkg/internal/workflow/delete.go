package workflow

import (
	"cmp"
	"context"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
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
	if err != nil || !recorded.Platform.Guest.On {
		return false, err
	}
	job := deploy.Job{
		Client: client, Store: store, Record: recorded, Reporter: r.Reporter, Began: time.Now(), Grace: time.Minute,
	}
	return true, deploy.Uninstall(ctx, job, r.Force)
}
