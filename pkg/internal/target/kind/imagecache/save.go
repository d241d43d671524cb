package imagecache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Saver copies the images of a cluster's pods to the cache, in the background.
type Saver struct {
	Cache Cache
	// Node returns the node of this name.
	Node func(name string) Node
	// Owners returns those who use the images of a namespace. With none, its images are not kept.
	Owners func(namespace string) []string
	// Local has the platform's hosts.
	Local []string

	mutex  sync.Mutex
	begun  map[Image]bool
	seen   owners
	faults []error
	// turn lets one export run at a time, so that the cluster keeps most of the machine.
	turn    sync.Mutex
	exports sync.WaitGroup
}

// Add starts to save those of a pod's images that the cache lacks.
func (s *Saver) Add(ctx context.Context, pod *corev1.Pod) {
	names := s.Owners(pod.Namespace)
	if len(names) == 0 {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.begun == nil {
		s.begun, s.seen = map[Image]bool{}, owners{}
	}
	for _, image := range worthKeeping(pod, s.Local) {
		for _, owner := range names {
			if !slices.Contains(s.seen[owner], image.Name) {
				s.seen[owner] = append(s.seen[owner], image.Name)
			}
		}
		if s.begun[image] {
			continue
		}
		if s.begun[image] = true; !s.Cache.has(image) {
			s.exports.Go(func() { s.save(ctx, s.Node(pod.Spec.NodeName), image) })
		}
	}
}

func (s *Saver) save(ctx context.Context, node Node, image Image) {
	s.turn.Lock()
	defer s.turn.Unlock()
	export := func(archive io.Writer) error { return node.Export(ctx, image.Pinned, archive) }
	if err := s.Cache.put(image, export); err != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.faults = append(s.faults, fmt.Errorf("%s: %w", image.Name, err))
	}
}

// Follow adds each pod that changes from now until stop is called. So it costs next to nothing while none does.
func (s *Saver) Follow(ctx context.Context, pods typedcorev1.PodInterface) (stop func(), err error) {
	now, err := pods.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return pods.Watch(ctx, options)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("watching pods: %w", err)
	}
	var reader sync.WaitGroup
	reader.Go(func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && event.Type != watch.Deleted && pod.DeletionTimestamp == nil {
				s.Add(ctx, pod)
			}
		}
	})
	return func() { watcher.Stop(); reader.Wait() }, nil
}

// Finish waits for the saves, notes who uses which image, and returns what went wrong. No pod may be added meanwhile.
func (s *Saver) Finish(ctx context.Context) error {
	if s.exports.Wait(); len(s.seen) == 0 {
		return nil
	}
	return errors.Join(append(s.faults, s.Cache.remember(ctx, s.seen))...)
}
