// Package kube is how idpbuilder talks to one cluster: applying, deleting, watching and forwarding.
package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

const (
	// FieldManager owns the fields that idpbuilder applies.
	FieldManager = "idpbuilder"
	// RequestManager owns those that it sets on the side, which the next apply of their object must leave alone.
	RequestManager = FieldManager + "-requests"
)

// Client reaches one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// Ledger, when set, spares ApplyAll the objects that have not changed.
	Ledger *Ledger
	config *rest.Config
	mapper meta.ResettableRESTMapper
	dialer *dialer
}

// NewClient makes a client, and contacts nothing yet.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the API server's own flow control is enough
	config.WarningHandler = rest.NoWarnings{}
	dialer := &dialer{}
	config.Dial = dialer.dial
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	partial, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(typed.Discovery()))
	return &Client{
		Interface: typed, Dynamic: untyped, Metadata: partial, config: config, mapper: mapper, dialer: dialer,
	}, nil
}

// Ref names an object. Its JSON form is part of the record.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefOf names an object.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{object.GroupVersionKind().Group, object.GetKind(), object.GetNamespace(), object.GetName()}
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// IsWorkload reports whether the object keeps pods running.
func (r Ref) IsWorkload() bool {
	return r.Kind == "Deployment" || r.Kind == "StatefulSet" || r.Kind == "DaemonSet"
}

// Resource returns the client for the kind and namespace of ref, at the given or else the preferred version.
func (c *Client) Resource(ref Ref, version ...string) (dynamic.ResourceInterface, error) {
	kind := schema.GroupKind{Group: ref.Group, Kind: ref.Kind}
	mapping, err := c.mapper.RESTMapping(kind, version...)
	if meta.IsNoMatchError(err) { // its CRD may be newer than what we know of the API
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind, version...)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		ref.Namespace = ""
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(ref.Namespace), nil
}

// Get reads an object of any kind.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	resource, err := c.Resource(ref)
	if err != nil {
		return nil, err
	}
	return resource.Get(ctx, ref.Name, metav1.GetOptions{})
}

// Delete deletes an object, if it exists.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	resource, err := c.Resource(ref)
	if err == nil {
		err = resource.Delete(ctx, ref.Name, metav1.DeleteOptions{})
	}
	if err != nil && !Gone(err) {
		return fmt.Errorf("deleting %s: %w", ref, err)
	}
	return nil
}

// Fields are an object's fields, or some of them.
type Fields = map[string]any

// Annotations returns the patch that sets annotations, and removes those that are nil.
func Annotations(values Fields) Fields { return Fields{"metadata": Fields{"annotations": values}} }

// Patch merges fields into an object and returns its new version. That is 0 if the object
// is gone, or has changed since the resourceVersion that the patch gives.
func (c *Client) Patch(ctx context.Context, ref Ref, patch Fields) (version uint64, err error) {
	return c.patch(ctx, ref, types.MergePatchType, patch)
}

// PatchPod merges fields into the spec of a workload's pods, if it exists. Containers are matched by their names.
func (c *Client) PatchPod(ctx context.Context, workload Ref, spec any) error {
	patch := Fields{"spec": Fields{"template": Fields{"spec": spec}}}
	_, err := c.patch(ctx, workload, types.StrategicMergePatchType, patch)
	return err
}

func (c *Client) patch(ctx context.Context, ref Ref, kind types.PatchType, patch Fields) (version uint64, err error) {
	text, err := json.Marshal(patch)
	if err != nil {
		return 0, err
	}
	err = Retry(ctx, func(err error) bool { return Transient(err) && !Gone(err) }, func() error {
		resource, err := c.Resource(ref)
		if err != nil {
			return err
		}
		patched, err := resource.Patch(ctx, ref.Name, kind, text, metav1.PatchOptions{FieldManager: RequestManager})
		if err == nil {
			version = Version(patched)
		}
		return err
	})
	if err != nil && !apierrors.IsConflict(err) && !Gone(err) {
		return 0, fmt.Errorf("updating %s: %w", ref, err)
	}
	return version, nil
}

// Version returns an object's resource version, which grows with each change to it.
func Version(object metav1.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // etcd's revision
	return version
}

// Object makes an object from its name and its top-level fields.
func Object(apiVersion, kind, namespace, name string, fields Fields) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Secret makes a Secret that holds values.
func Secret(namespace, name string, values map[string]string) *unstructured.Unstructured {
	data := Fields{}
	for key, value := range values {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return Object("v1", "Secret", namespace, name, Fields{"data": data})
}

// DeletePod deletes a pod, but not another that has since taken its name.
func (c *Client) DeletePod(ctx context.Context, pod metav1.Object) error {
	return c.DeleteExactly(ctx, Ref{Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName()}, pod.GetUID(), false)
}

// DeleteExactly deletes the object with a UID, if it exists. What it owns goes too, unless it is to be orphaned.
func (c *Client) DeleteExactly(ctx context.Context, ref Ref, uid types.UID, orphan bool) error {
	policy := metav1.DeletePropagationBackground
	if orphan {
		policy = metav1.DeletePropagationOrphan
	}
	resource, err := c.Resource(ref)
	if err == nil {
		options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(uid)), PropagationPolicy: &policy}
		err = resource.Delete(ctx, ref.Name, options)
	}
	if err != nil && !Gone(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting %s: %w", ref, err)
	}
	return nil
}
