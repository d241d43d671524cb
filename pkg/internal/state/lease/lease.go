// Package lease keeps two runs, on any machines, from changing one cluster at the same time.
package lease

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
)

const (
	name = "idpbuilder"
	// duration is how long a Lease that is not renewed keeps others waiting.
	duration = 30 * time.Second
	renewal  = 5 * time.Second
)

// Claim asks for a cluster's Lease.
type Claim struct {
	// Holder says who asks, in words for another user.
	Holder string
	// Dead is a holder that is known to have ended, and is not waited for. It may be empty.
	Dead string
	// Waiting is told whom the claim waits for.
	Waiting func(string)
	// Lost is called if another run takes the Lease, as it may after a long loss of contact.
	Lost func(error)
}

// Acquire waits for the Lease, and renews it until release is called.
func (c Claim) Acquire(ctx context.Context, client kubernetes.Interface) (release func(), err error) {
	// Both namespaces exist before a run has changed anything. Earlier releases know only the first,
	// which GKE Autopilot closes to everyone.
	held, err := c.take(ctx, client, metav1.NamespaceSystem)
	if apierrors.IsForbidden(err) {
		held, err = c.take(ctx, client, metav1.NamespaceDefault)
	}
	if err != nil {
		return nil, err
	}
	leases := client.CoordinationV1().Leases(held.Namespace)
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		c.renew(renewing, leases, held.Namespace)
	}()
	return func() {
		stop()
		<-stopped
		// It is given back after Ctrl-C too. If that fails, it runs out.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		now, err := leases.Get(ctx, name, metav1.GetOptions{})
		if err == nil && now.UID == held.UID && holder(now) == c.Holder {
			_ = leases.Delete(ctx, name, *metav1.NewRVDeletionPrecondition(now.ResourceVersion))
		}
	}, nil
}

func holder(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

func (c Claim) spec() coordinationv1.LeaseSpec {
	return coordinationv1.LeaseSpec{
		HolderIdentity:       &c.Holder,
		LeaseDurationSeconds: new(int32(duration.Seconds())),
		RenewTime:            new(metav1.NowMicro()),
	}
}

// take makes the Lease, or takes it over once it is free. It starts again whenever another run was quicker.
func (c Claim) take(ctx context.Context, client kubernetes.Interface, namespace string) (*coordinationv1.Lease, error) {
	leases, what := client.CoordinationV1().Leases(namespace), "taking the Lease "+namespace+"/"+name
	for {
		wanted := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: c.spec()}
		lease, err := leases.Create(ctx, wanted, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			if lease, err = leases.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
				continue
			}
			if err == nil && holder(lease) != "" && holder(lease) != c.Dead {
				what = fmt.Sprintf("waiting for another idpbuilder (%s) to finish with the cluster", holder(lease))
				c.Waiting(what)
				var expired bool
				if expired, err = awaitChange(ctx, leases, lease); err == nil && !expired {
					continue
				}
			}
			if err == nil {
				lease.Spec = c.spec()
				lease, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
				if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
					continue
				}
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
		return lease, nil
	}
}

// awaitChange waits until a Lease is renewed, given back or has run out. That is judged by our
// own clock, which may differ from its holder's.
func awaitChange(
	ctx context.Context, leases coordination.LeaseInterface, lease *coordinationv1.Lease,
) (expired bool, err error) {
	changes, err := leases.Watch(ctx, metav1.SingleObject(lease.ObjectMeta))
	if err != nil {
		return false, err
	}
	defer changes.Stop()
	deadline := time.After(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
	for events := changes.ResultChan(); ; {
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-deadline:
			return true, nil
		case event := <-events:
			if now, ok := event.Object.(*coordinationv1.Lease); !ok {
				// The watch has failed, as it does from a version that is long past. Taking over a
				// Lease that was renewed meanwhile ends in a conflict.
				events = nil
			} else if event.Type == watch.Deleted || !equality.Semantic.DeepEqual(now.Spec, lease.Spec) {
				return false, nil
			}
		}
	}
}

func (c Claim) renew(ctx context.Context, leases coordination.LeaseInterface, namespace string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewal):
		}
		attempt, cancel := context.WithTimeout(ctx, duration/2)
		lease, err := leases.Get(attempt, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && holder(lease) != c.Holder {
			cancel()
			c.Lost(fmt.Errorf(
				"the Lease %s/%s was taken from this run, so another may be changing the cluster", namespace, name))
			return
		} else if err == nil {
			lease.Spec = c.spec()
			_, _ = leases.Update(attempt, lease, metav1.UpdateOptions{}) // the next round tries again
		}
		cancel()
	}
}
