package render

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
)

const (
	// maxCached bounds a Cache's outputs. Most of them are also held by the caller.
	maxCached int64 = 512 << 20
	// maxVersions is how many outputs are kept for one request: two sides of a diff, as written and redirected.
	maxVersions = 4
	// questionCost estimates the memory of one question, with its name and its entry in Read.
	questionCost = 150
	// keepOutside is how long a branch or a range of versions is taken not to move, and a host to stay down.
	keepOutside = 5 * time.Minute
)

// Cache lets Renderers share outputs, outside sources and workers. It is safe for concurrent use, and must be closed.
type Cache struct {
	workers pool

	lock sync.Mutex
	// outputs holds a []*kept for each key, the newest first.
	outputs *lru.Cache
	size    int64
	outside *memo
	fetched time.Time
}

// kept is an output, and the answers that led to it.
type kept struct {
	output Output
	size   int64
	inputs inputs
}

// NewCache returns an empty Cache.
func NewCache() *Cache {
	c := &Cache{}
	c.outputs = lru.NewWithEvictionFunc(0, func(_ lru.Key, versions any) { c.size -= cost(versions.([]*kept)) })
	return c
}

// Close ends the workers. No Renderer may be using them.
func (c *Cache) Close() { c.workers.close() }

// reuse returns an earlier output for the request if nothing that it read has changed, and otherwise renders.
func (r *reader) reuse(ctx context.Context, req request, render func() (Output, error)) (Output, error) {
	key := r.key(req)
	versions := r.Cache.versions(key)
	var found *kept
	for _, version := range versions {
		if r.isCurrent(ctx, key, req, version.inputs) {
			found = version
			break
		}
	}
	if found == nil {
		output, err := render()
		if ctx.Err() != nil {
			return Output{}, ctx.Err()
		}
		if output.Read = r.ownFiles(ctx); err != nil {
			return Output{Read: output.Read}, err
		}
		found = &kept{output: output, size: sizeOf(output.Documents) + sizeOf(output.Tests), inputs: r.trace.inputs(req)}
		found.output.Digest = r.record(ctx, key, req, found.inputs)
		r.Cache.keep(key, slices.Concat([]*kept{found}, versions[:min(len(versions), maxVersions-1)]))
	}
	output := found.output
	output.Documents, output.Warnings = slices.Clone(output.Documents), slices.Clone(output.Warnings)
	output.Read, output.Varies = slices.Clone(output.Read), slices.Clone(output.Varies)
	output.Tests = slices.Clone(output.Tests)
	if err := r.hold(found.size); err != nil {
		return Output{Read: output.Read}, err
	}
	return output, ctx.Err()
}

func (c *Cache) versions(key sum) []*kept {
	if c == nil {
		return nil
	}
	stored, _ := c.outputs.Get(key)
	versions, _ := stored.([]*kept)
	return versions
}

func (c *Cache) keep(key sum, versions []*kept) {
	if c == nil {
		return
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.outputs.Remove(key)
	c.outputs.Add(key, versions)
	for c.size += cost(versions); c.size > limit.Scaled(maxCached); {
		c.outputs.RemoveOldest()
	}
}

func cost(versions []*kept) (size int64) {
	for _, version := range versions {
		size += version.size
		for _, one := range version.inputs.readings {
			size += int64(1+len(one.asked)) * questionCost
		}
	}
	return size
}

// fetches returns the memo of what lies outside this machine.
func (r *Renderer) fetches() *memo {
	r.pinOutside.Do(func() {
		c := r.cache()
		c.lock.Lock()
		defer c.lock.Unlock()
		if c.outside == nil || time.Since(c.fetched) > keepOutside {
			c.outside, c.fetched = &memo{}, time.Now()
		}
		r.outside = c.outside
	})
	return r.outside
}
