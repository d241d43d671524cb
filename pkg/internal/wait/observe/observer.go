// Package observe keeps a live copy of the objects that a run waits on, and signals each change.
package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// startPatience is how long a watch may fail to start. An API server that has just come up refuses for a while.
const startPatience = 30 * time.Second

// Observer follows a cluster until its context ends.
type Observer struct {
	Pods         Cache[*corev1.Pod]
	Events       Cache[*corev1.Event]
	Services     Cache[*corev1.Service]
	Deployments  Cache[*appsv1.Deployment]
	StatefulSets Cache[*appsv1.StatefulSet]
	DaemonSets   Cache[*appsv1.DaemonSet]
	Claims       Cache[*corev1.PersistentVolumeClaim]
	Volumes      Cache[*corev1.PersistentVolume]
	Namespaces   Cache[*corev1.Namespace]
	// Applications and Sets are followed once FollowArgoCD has returned.
	Applications Cache[*argo.Application]
	Sets         Cache[*argo.ApplicationSet]
	// Endpoints are followed once FollowEndpoints has returned.
	Endpoints Cache[*discoveryv1.EndpointSlice]

	// life is how long the watches last, which may be longer than the call that starts one.
	life    context.Context
	client  *kube.Client
	mutex   sync.Mutex
	changed chan struct{}
	// faults has the last error of each resource that is not being watched.
	faults map[string]error
}

// Start returns an observer that has seen the cluster's present state. It follows the cluster until life ends.
func Start(ctx, life context.Context, client *kube.Client) (*Observer, error) {
	o := &Observer{life: life, client: client, changed: make(chan struct{}), faults: map[string]error{}}
	core, apps := client.CoreV1().RESTClient(), client.AppsV1().RESTClient()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return followBuiltin(ctx, o, &o.Pods, core, "pods") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.Events, core, "events") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.Services, core, "services") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.Claims, core, "persistentvolumeclaims") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.Volumes, core, "persistentvolumes") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.Namespaces, core, "namespaces") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.Deployments, apps, "deployments") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.StatefulSets, apps, "statefulsets") })
	group.Go(func() error { return followBuiltin(ctx, o, &o.DaemonSets, apps, "daemonsets") })
	return o, group.Wait()
}

// FollowArgoCD adds Argo CD's objects, whose CRDs must exist.
func (o *Observer) FollowArgoCD(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return followArgoCD(ctx, o, &o.Applications, "applications") })
	group.Go(func() error { return followArgoCD(ctx, o, &o.Sets, "applicationsets") })
	return group.Wait()
}

// FollowAnyArgoCD is FollowArgoCD for a cluster that may not have got as far as the CRDs. It reports whether it has.
func (o *Observer) FollowAnyArgoCD(ctx context.Context) (bool, error) {
	// Any other fault is for the watches to outlast or report.
	if _, err := o.client.Resource(kube.Ref{Group: argocd.Group, Kind: argocd.SetKind}); kube.Gone(err) {
		return false, nil
	}
	return true, o.FollowArgoCD(ctx)
}

// FollowsArgoCD reports whether FollowArgoCD has succeeded.
func (o *Observer) FollowsArgoCD() bool {
	return o.Applications.Indexer != nil && o.Sets.Indexer != nil
}

// FollowEndpoints adds the EndpointSlices.
func (o *Observer) FollowEndpoints(ctx context.Context) error {
	return followBuiltin(ctx, o, &o.Endpoints, o.client.DiscoveryV1().RESTClient(), "endpointslices")
}

func followBuiltin[T metav1.Object](
	ctx context.Context, o *Observer, into *Cache[T], api cache.Getter, resource string,
) error {
	source := cache.NewListWatchFromClient(api, resource, metav1.NamespaceAll, fields.Everything())
	example, _ := any(*new(T)).(runtime.Object) // the informer reads only its type
	return follow(ctx, o, into, resource, source, example)
}

func followArgoCD[T metav1.Object](ctx context.Context, o *Observer, into *Cache[T], resource string) error {
	api := o.client.Dynamic.Resource(argo.SchemeGroupVersion.WithResource(resource))
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return api.List(ctx, options)
	}
	source := &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: api.Watch}
	return follow(ctx, o, into, resource, source, &unstructured.Unstructured{})
}

// follow fills a cache and keeps it current, unless that is being done already.
func follow[T metav1.Object](
	ctx context.Context, o *Observer, into *Cache[T], resource string, source *cache.ListWatch, example runtime.Object,
) error {
	if into.Indexer != nil {
		return nil
	}
	indexers := cache.Indexers{ownerIndex: ownerKeys}
	informer := cache.NewSharedIndexInformer(o.noteFaults(resource, source), example, 0, indexers)
	if err := informer.SetTransform(convert[T]); err != nil {
		return err
	}
	signal := func(any) { o.signal() }
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, _ any) { o.signal() },
	})
	if err != nil {
		return err
	}
	go informer.RunWithContext(o.life)
	for {
		select {
		case <-handler.HasSyncedChecker().Done():
			into.Indexer = informer.GetIndexer()
			return nil
		case <-ctx.Done():
			return cmp.Or(o.Err(), fmt.Errorf("watching %s: %w", resource, context.Cause(ctx)))
		case <-time.After(startPatience):
			if err := o.Err(); err != nil {
				return err
			}
		}
	}
}

// noteFaults keeps the outcome of each request. An informer tries again for ever, and tells nobody.
func (o *Observer) noteFaults(resource string, source *cache.ListWatch) *cache.ListWatch {
	note := func(err error) error {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		if delete(o.faults, resource); err != nil {
			o.faults[resource] = fmt.Errorf("watching %s: %w", resource, err)
		}
		return err
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.ListWithContext(ctx, options)
			return list, note(err)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			changes, err := source.WatchWithContext(ctx, options)
			return changes, note(err)
		},
	}
}

// Err returns why some cache is not being kept current, or nil.
func (o *Observer) Err() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.faults) == 0 {
		return nil
	}
	return o.faults[slices.Min(slices.Collect(maps.Keys(o.faults)))]
}

// convert gives an object its Go type, once, and drops the bulk that nobody reads.
func convert[T metav1.Object](item any) (any, error) {
	if raw, ok := item.(*unstructured.Unstructured); ok {
		text, err := raw.MarshalJSON()
		if err != nil {
			return nil, err
		}
		var object T
		// A field of a type that we do not expect stays empty, which beats losing sight of the object.
		_ = json.Unmarshal(text, &object)
		item = object
	}
	if object, ok := item.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return item, nil
}

func (o *Observer) signal() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	close(o.changed)
	o.changed = make(chan struct{})
}

// Changed returns a channel that closes at the next change. Get it before looking, to miss none.
func (o *Observer) Changed() <-chan struct{} {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.changed
}
