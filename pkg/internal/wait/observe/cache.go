package observe

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Cache holds the objects of one kind. They are shared, and must not be changed.
type Cache[T metav1.Object] struct{ cache.Indexer }

// Get returns an object, or nil.
func (c Cache[T]) Get(namespace, name string) T {
	item, _, _ := c.GetByKey(cache.NewObjectName(namespace, name).String()) // a store in memory does not fail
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

// Of returns an observer that holds the given objects and follows no cluster.
func Of(objects ...metav1.Object) *Observer {
	o := &Observer{}
	fill(&o.Pods, objects)
	fill(&o.Events, objects)
	fill(&o.Services, objects)
	fill(&o.Deployments, objects)
	fill(&o.StatefulSets, objects)
	fill(&o.DaemonSets, objects)
	fill(&o.Claims, objects)
	fill(&o.Volumes, objects)
	fill(&o.Namespaces, objects)
	fill(&o.Applications, objects)
	fill(&o.Sets, objects)
	fill(&o.Endpoints, objects)
	return o
}

func fill[T metav1.Object](into *Cache[T], objects []metav1.Object) {
	into.Indexer = cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{ownerIndex: ownerKeys})
	for _, object := range objects {
		if _, ok := object.(T); ok {
			_ = into.Add(object) // every metav1.Object has a key
		}
	}
}
