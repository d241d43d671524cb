package lease

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// These run on synctest's clock, so they take no time, and their durations are exact.

func claim(t *testing.T, holder string) Claim {
	return Claim{Holder: holder, Waiting: func(string) {}, Lost: func(err error) { t.Errorf("%s: %v", holder, err) }}
}

func acquire(t *testing.T, c Claim, client *fake.Clientset) func() {
	t.Helper()
	release, err := c.Acquire(t.Context(), client)
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func TestALeaseIsHeldUntilItIsGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, began := fake.NewClientset(), time.Now()
		time.AfterFunc(10*duration+time.Second, acquire(t, claim(t, "first"), client))

		ctx, cancel := context.WithTimeout(t.Context(), 2*duration)
		defer cancel()
		_, err := claim(t, "impatient").Acquire(ctx, client)
		if err == nil || !strings.Contains(err.Error(), "another idpbuilder (first)") {
			t.Errorf("got %v", err)
		}
		acquire(t, claim(t, "second"), client)()
		if waited := time.Since(began); waited != 10*duration+time.Second {
			t.Errorf("the second run began after %s", waited)
		}
	})
}

func TestAnAbandonedLease(t *testing.T) {
	for dead, want := range map[string]time.Duration{"": duration, "another": duration, "killed": 0} {
		synctest.Test(t, func(t *testing.T) {
			left := &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: name},
				Spec:       claim(t, "killed").spec(),
			}
			next, began := claim(t, "next"), time.Now()
			next.Dead = dead
			acquire(t, next, fake.NewClientset(left))()
			if waited := time.Since(began); waited != want {
				t.Errorf("knowing %q to be dead, it waited %s", dead, waited)
			}
		})
	}
}

func TestARunThatLosesItsLeaseIsToldAndLeavesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, lost := fake.NewClientset(), make(chan error, 1)
		first, second := claim(t, "first"), claim(t, "second")
		first.Lost, second.Dead = func(err error) { lost <- err }, "first"
		release := acquire(t, first, client)
		defer acquire(t, second, client)()
		<-lost
		release()
		lease, err := client.CoordinationV1().Leases("kube-system").Get(t.Context(), name, metav1.GetOptions{})
		if err != nil || holder(lease) != "second" {
			t.Errorf("got %v, %v", lease, err)
		}
	})
}

func TestRunsTakeTurnsWhereKubeSystemIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, began := fake.NewClientset(), time.Now()
		client.PrependReactor("create", "leases", func(action clienttesting.Action) (bool, runtime.Object, error) {
			refusal := apierrors.NewForbidden(action.GetResource().GroupResource(), name, nil)
			return action.GetNamespace() == "kube-system", nil, refusal
		})
		time.AfterFunc(2*duration+time.Second, acquire(t, claim(t, "first"), client))
		acquire(t, claim(t, "second"), client)()
		if waited := time.Since(began); waited != 2*duration+time.Second {
			t.Errorf("the second run began after %s", waited)
		}
	})
}
