package imagecache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Node is a node's containerd.
type Node interface {
	Images(ctx context.Context) ([]string, error)
	Pull(ctx context.Context, name string) error
	Export(ctx context.Context, pinned string, archive io.Writer) error
	Import(ctx context.Context, pinned, name string, archive io.Reader) error
	Unpack(ctx context.Context, digest string) error
	UnpackOwn(ctx context.Context) error
}

// Restoration is the filling of a cluster's nodes from the cache. What it fails to do, the kubelet does later.
type Restoration struct {
	cache    Cache
	nodes    []Node
	debug    func(string)
	cancel   func()
	imported chan struct{}
	// ahead does early what the kubelet would do when a pod starts.
	ahead sync.WaitGroup
	// unpacking takes turns. Side by side, each image would unpack the layers that they share, and hold up kubeadm.
	unpacking sync.Mutex
}

// Restore starts to import the named images into the nodes that lack them. On a single node, where
// every pod will run, it also unpacks the certain images, and pulls those of them that the cache lacks.
func (c Cache) Restore(ctx context.Context, nodes []Node, certain, likely []string, debug func(string)) *Restoration {
	ctx, cancel := context.WithCancel(ctx)
	r := &Restoration{cache: c, nodes: nodes, debug: debug, cancel: cancel, imported: make(chan struct{})}
	go func() {
		defer close(r.imported)
		if len(certain) > 0 && len(nodes) == 1 { // All else waits for the control plane, so that comes first.
			if err := nodes[0].UnpackOwn(ctx); err != nil && ctx.Err() == nil {
				debug(fmt.Sprintf("leaving the node's own images to the kubelet: %v", err))
			}
		}
		present := make([][]string, len(nodes))
		for i, node := range nodes {
			var err error
			if present[i], err = node.Images(ctx); err != nil {
				debug(fmt.Sprintf("listing a node's images: %v", err))
				return
			}
		}
		// One at a time: imports lock the same names in containerd, and back off for up to seconds when they meet.
		names := slices.Concat(certain, likely)
		for i, name := range names {
			if slices.Index(names, name) == i {
				r.restore(ctx, name, present, i < len(certain))
			}
		}
	}()
	return r
}

func (r *Restoration) restore(ctx context.Context, name string, present [][]string, certain bool) {
	var lacking []Node
	for i, node := range r.nodes {
		if !slices.Contains(present[i], name) {
			lacking = append(lacking, node)
		}
	}
	if len(lacking) == 0 {
		return
	}
	var digest string
	err := r.cache.use(name, func(a *archive) error {
		var group errgroup.Group
		for _, node := range lacking {
			group.Go(func() error { return node.Import(ctx, a.Pinned, name, a.content()) })
		}
		digest = a.digest()
		err := group.Wait()
		if err != nil && ctx.Err() == nil { // It may be for another architecture. Were it kept, no run would replace it.
			err = fmt.Errorf("%w: %w", errDamaged, err)
		}
		return err
	})
	if err == nil {
		r.debug("took " + name + " from the image cache")
	} else if !errors.Is(err, fs.ErrNotExist) {
		r.debug(fmt.Sprintf("%s will be pulled, and not taken from the image cache: %v", name, err))
	}
	if !certain || len(r.nodes) > 1 {
		return
	}
	r.ahead.Go(func() {
		if err == nil {
			r.unpacking.Lock()
			defer r.unpacking.Unlock()
			err = r.nodes[0].Unpack(ctx, digest)
		} else {
			err = r.nodes[0].Pull(ctx, name)
		}
		if err != nil && ctx.Err() == nil {
			r.debug(fmt.Sprintf("leaving %s to the kubelet: %v", name, err))
		}
	})
}

// Wait returns when the nodes have all that the cache can give them, or the context has ended.
func (r *Restoration) Wait() { <-r.imported }

// Stop ends what is still being done.
func (r *Restoration) Stop() {
	r.cancel()
	r.Wait()
	r.ahead.Wait()
}
