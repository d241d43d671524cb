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
	text, _ := json.Marshal(l.now) // It has only strings.
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, text, 0o600))
}

// apply is Apply, but of an object that it passes over it returns only the generation as stored.
func (l *Ledger) apply(
	ctx context.Context, c *Client, object *unstructured.Unstructured,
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

	var stored *unstructured.Unstructured
	if known != "" {
		if live, err := c.metadataOf(ctx, object); err == nil && stamp(live) == known {
			stored = object.DeepCopy()
			stored.SetGeneration(live.GetGeneration())
		}
	}
	if stored == nil {
		if stored, err = c.Apply(ctx, object); err != nil {
			return nil, err
		}
		known = stamp(stored)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.now[digest] = known
	return stored, nil
}

// metadataOf guesses the resource's name, which spares a run the API's discovery. A wrong guess finds nothing.
func (c *Client) metadataOf(ctx context.Context, object *unstructured.Unstructured) (metav1.Object, error) {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return c.Metadata.Resource(resource).Namespace(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
}
