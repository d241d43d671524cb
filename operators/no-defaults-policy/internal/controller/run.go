// Package controller enforces NoDefaultsPolicies.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

// home is the name of the operator, and of its namespace, ConfigMap and Lease.
const home = "no-defaults-policy"

// Options are what differs between a pod and the host. Both may be empty.
type Options struct {
	ProbeAddress string
	// Deployment names the one that runs this process.
	Deployment string
}

// Run enforces policies until the context ends. Of several operators, one works at a time.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	types, err := newScheme()
	if err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1 // the API server's own flow control applies
	mgr, err := manager.New(config, manager.Options{
		Scheme:                        types,
		Metrics:                       metrics.Options{BindAddress: "0"},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                true,
		LeaderElectionNamespace:       home,
		LeaderElectionID:              home,
		LeaderElectionReleaseOnCancel: true,
		GracefulShutdownTimeout:       new(10 * time.Second),
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.ConfigMap{}: {Namespaces: map[string]cache.Config{home: {}}},
			},
		},
	})
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorder(home)}
	if err := r.watch(ctx, mgr); meta.IsNoMatchError(err) {
		return fmt.Errorf("install the package %s first: %w", home, err)
	} else if err != nil {
		return err
	}
	synced := func(request *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(request.Context()) {
			return errors.New("the cluster has not been read yet")
		}
		return nil
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced)); err != nil {
		return err
	}
	if err = mgr.Start(ctx); ctx.Err() == nil || options.Deployment == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	return errors.Join(err, r.retire(ctx, options.Deployment))
}

func newScheme() (*runtime.Scheme, error) {
	types := runtime.NewScheme()
	return types, errors.Join(scheme.AddToScheme(types), api.AddToScheme(types))
}

// watch turns each change into a request for its namespace. At the start every pod counts as
// changed, which is how the annotations of a policy that went meanwhile are found.
func (r *reconciler) watch(ctx context.Context, mgr manager.Manager) error {
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{requestFor(object)}
	})
	watched := []client.Object{&api.NoDefaultsPolicy{}, &corev1.Pod{}, &corev1.ConfigMap{}}
	b := builder.ControllerManagedBy(mgr).Named(home).
		Watches(&api.NoDefaultsPolicy{}, itsNamespace).
		Watches(&corev1.Pod{}, itsNamespace).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.everyPolicy))
	notOnlyStatus := predicate.Or[client.Object](
		predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, predicate.AnnotationChangedPredicate{},
		predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			return !reflect.DeepEqual(e.ObjectOld.GetOwnerReferences(), e.ObjectNew.GetOwnerReferences())
		}})
	for kind := range workloads() {
		owner := &metav1.PartialObjectMetadata{}
		owner.SetGroupVersionKind(kind.WithVersion("v1"))
		b = b.Watches(owner, itsNamespace, builder.WithPredicates(notOnlyStatus))
		watched = append(watched, owner)
	}
	// Asked for now, they fill before the election, so a pod that may not read them is never ready.
	for _, object := range watched {
		if _, err := mgr.GetCache().GetInformer(ctx, object); err != nil {
			return err
		}
	}
	return b.Complete(r)
}

func (r *reconciler) everyPolicy(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
	var policies api.NoDefaultsPolicyList
	if err := r.client.List(ctx, &policies); err != nil {
		log.FromContext(ctx).Error(err, "listing policies")
	}
	for _, policy := range policies.Items {
		requests = append(requests, requestFor(&policy))
	}
	return requests
}

func requestFor(object client.Object) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace()}}
}
