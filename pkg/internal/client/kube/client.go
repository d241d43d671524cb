// Package kube is how idpbuilder talks to one cluster: applying, deleting, watching and forwarding.
package kube

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// FieldManager owns the fields that idpbuilder applies.
const FieldManager = "idpbuilder"

// Client reaches one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	config   *rest.Config
	mapper   meta.ResettableRESTMapper
}

// NewClient makes a client, and contacts nothing yet.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the API server's own flow control is enough
	config.WarningHandler = rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext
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
	return &Client{Interface: typed, Dynamic: untyped, Metadata: partial, config: config, mapper: mapper}, nil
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

// Object makes an object from its name and its top-level fields.
func Object(apiVersion, kind, namespace, name string, fields map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// DeletePod deletes a pod, but not another that has since taken its name.
func (c *Client) DeletePod(ctx context.Context, pod metav1.Object) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.GetUID()))}
	if err := c.CoreV1().Pods(pod.GetNamespace()).Delete(ctx, pod.GetName(), options); err != nil && !Gone(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting Pod %s/%s: %w", pod.GetNamespace(), pod.GetName(), err)
	}
	return nil
}
