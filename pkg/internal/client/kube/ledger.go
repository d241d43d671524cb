package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
)

// Ledger remembers at which version each manifest has left its object. While the object is at that version, to apply
// the manifest again would change nothing, and reading its metadata costs the API server far less.
// Any ledger is safe to lose. A nil one remembers nothing.
type Ledger struct {
	mutex sync.Mutex
	// before is what was read, and now what has been confirmed or written since, by the digest of the manifest.
	before, now map[string]string
}

// ReadLedger returns an empty one if the file cannot be read.
func ReadLedger(file string) *Ledger {
	l := &Ledger{now: map[string]string{}}
	text, _ := os.ReadFile(file)
	_ = json.Unmarshal(text, &l.before)
	return l
}

// Write keeps it for the next run. One that is cut short reads as empty.
func (l *Ledger) Write(file string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.now) == 0 || maps.Equal(l.before, l.now) {
		return nil
	}
	l.before = maps.Clone(l.now)
	text, _ := json.Marshal(l.now) // It has only strings.
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, text, 0o600))
}

// apply is Apply, but of an object that it passes over it returns only the generation as stored.
func (l *Ledger) apply(
	ctx context.Context, c *Client, object *unstructured.Unstructured, stored listings,
) (*unstructured.Unstructured, error) {
	text, err := object.MarshalJSON()
	if l == nil || err != nil {
		return c.Apply(ctx, object)
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(text))
	stamp := func(live metav1.Object) string { return string(live.GetUID()) + " " + live.GetResourceVersion() }
	l.mutex.Lock()
	known := cmp.Or(l.now[digest], l.before[digest])
	l.mutex.Unlock()

	var applied *unstructured.Unstructured
	if known != "" {
		if live := stored.find(RefOf(object)); live != nil && stamp(live) == known {
			applied = object.DeepCopy()
			applied.SetGeneration(live.GetGeneration())
		}
	}
	if applied == nil {
		if applied, err = c.Apply(ctx, object); err != nil {
			return nil, err
		}
		known = stamp(applied)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.now[digest] = known
	return applied, nil
}

// listings read the metadata of some objects, with one request for each kind in a namespace, once it is needed.
// Their keys have no names.
type listings map[Ref]func() []metav1.PartialObjectMetadata

// listings guesses the resources' names, which spares a run the API's discovery. A wrong guess finds nothing.
func (c *Client) listings(ctx context.Context, objects []*unstructured.Unstructured) listings {
	all := listings{}
	for _, object := range objects {
		key, options := RefOf(object), metav1.ListOptions{}
		if key.Name = ""; all[key] == nil { // It may be the only one.
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", object.GetName()).String()
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		all[key] = sync.OnceValue(func() []metav1.PartialObjectMetadata {
			list, err := c.Metadata.Resource(resource).Namespace(key.Namespace).List(ctx, options)
			if err != nil {
				return nil
			}
			return list.Items
		})
	}
	return all
}

// find returns nil for an object that is absent, or cannot be read.
func (l listings) find(ref Ref) metav1.Object {
	for _, item := range l[Ref{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace}]() {
		if item.Name == ref.Name {
			return &item
		}
	}
	return nil
}
