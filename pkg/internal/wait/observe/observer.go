// Package observe keeps a live copy of the objects that a run waits on, and signals each change.
package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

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

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Cache holds the objects of one kind. They are shared, and must not be changed.
type Cache[T metav1.Object] struct{ cache.Indexer }

// Get returns an object, or nil.
func (c Cache[T]) Get(namespace, name string) T {
	item, _, _ := c.GetByKey(namespace + "/" + name) // a store in memory does not fail
	object, _ := item.(T)
	return object
}

// All returns every object.
func (c Cache[T]) All() []T { return typed[T](c.List()) }

// Under returns the objects that belong to another: a workload's pods, an object's events,
// an ApplicationSet's Applications.
func (c Cache[T]) Under(owner kube.Ref) []T {
	items, _ := c.ByIndex(ownerIndex, owner.String()) // the index exists
	return typed[T](items)
}

func typed[T metav1.Object](items []any) []T {
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i], _ = item.(T)
	}
	slices.SortFunc(objects, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return objects
}

// NewCache returns a cache that holds the given objects and follows no cluster.
func NewCache[T metav1.Object](objects ...T) Cache[T] {
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{ownerIndex: ownerKeys})
	for _, object := range objects {
		_ = indexer.Add(object) // every metav1.Object has a key
	}
	return Cache[T]{indexer}
}

// Observer follows a cluster until its context ends.
type Observer struct {
	Pods         Cache[*corev1.Pod]
	Events       Cache[*corev1.Event]
	Services     Cache[*corev1.Service]
	Deployments  Cache[*appsv1.Deployment]
	StatefulSets Cache[*appsv1.StatefulSet]
	DaemonSets   Cache[*appsv1.DaemonSet]
	// Applications and Sets are followed once FollowArgoCD has returned.
	Applications Cache[*argo.Application]
	Sets         Cache[*argo.ApplicationSet]
	// Endpoints are followed once FollowEndpoints has returned.
	Endpoints Cache[*discoveryv1.EndpointSlice]

	client  *kube.Client
	mutex   sync.Mutex
	changed chan struct{}
}

// Start returns an observer that has seen the cluster's present state.
func Start(ctx context.Context, client *kube.Client) (*Observer, error) {
	o := &Observer{client: client, changed: make(chan struct{})}
	all := func(api cache.Getter, resource string) cache.ListerWatcher {
		return cache.NewListWatchFromClient(api, resource, metav1.NamespaceAll, fields.Everything())
	}
	core, apps := client.CoreV1().RESTClient(), client.AppsV1().RESTClient()
	var group errgroup.Group
	group.Go(func() error { return follow(ctx, o, &o.Pods, all(core, "pods"), &corev1.Pod{}) })
	group.Go(func() error { return follow(ctx, o, &o.Events, all(core, "events"), &corev1.Event{}) })
	group.Go(func() error { return follow(ctx, o, &o.Services, all(core, "services"), &corev1.Service{}) })
	group.Go(func() error { return follow(ctx, o, &o.Deployments, all(apps, "deployments"), &appsv1.Deployment{}) })
	group.Go(func() error { return follow(ctx, o, &o.StatefulSets, all(apps, "statefulsets"), &appsv1.StatefulSet{}) })
	group.Go(func() error { return follow(ctx, o, &o.DaemonSets, all(apps, "daemonsets"), &appsv1.DaemonSet{}) })
	return o, group.Wait()
}

// FollowArgoCD adds Argo CD's objects, whose CRDs must exist.
func (o *Observer) FollowArgoCD(ctx context.Context) error {
	all := func(resource string) cache.ListerWatcher {
		api := o.client.Dynamic.Resource(argo.SchemeGroupVersion.WithResource(resource))
		return &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return api.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return api.Watch(ctx, options)
			},
		}
	}
	if err := follow(ctx, o, &o.Applications, all("applications"), &unstructured.Unstructured{}); err != nil {
		return err
	}
	return follow(ctx, o, &o.Sets, all("applicationsets"), &unstructured.Unstructured{})
}

// FollowEndpoints adds the EndpointSlices.
func (o *Observer) FollowEndpoints(ctx context.Context) error {
	all := cache.NewListWatchFromClient(o.client.DiscoveryV1().RESTClient(), "endpointslices", metav1.NamespaceAll, fields.Everything())
	return follow(ctx, o, &o.Endpoints, all, &discoveryv1.EndpointSlice{})
}

func follow[T metav1.Object](ctx context.Context, o *Observer, into *Cache[T], source cache.ListerWatcher, example runtime.Object) error {
	informer := cache.NewSharedIndexInformer(source, example, 0, cache.Indexers{ownerIndex: ownerKeys})
	if err := informer.SetTransform(convert[T]); err != nil {
		return err
	}
	signal := func(any) { o.signal() }
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, _ any) { o.signal() }})
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	select {
	case <-handler.HasSyncedChecker().Done():
		into.Indexer = informer.GetIndexer()
		return nil
	case <-ctx.Done():
		return fmt.Errorf("watching the cluster: %w", context.Cause(ctx))
	}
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

// Version returns an object's resource version, which grows with each change to it.
func Version(object metav1.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return version
}
