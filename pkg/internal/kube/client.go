// Package kube is how idpbuilder talks to one cluster: applying, deleting, watching and forwarding.
package kube

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// FieldManager owns the fields that idpbuilder applies.
const FieldManager = "idpbuilder"

// Client reaches one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic dynamic.Interface
	config  *rest.Config
	mapper  meta.ResettableRESTMapper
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
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(typed.Discovery()))
	return &Client{Interface: typed, Dynamic: untyped, config: config, mapper: mapper}, nil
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

// Apply applies an object server-side, and returns it as stored.
func (c *Client) Apply(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.ApplyAs(ctx, FieldManager, object)
}

// ApplyAs is Apply for fields that are kept apart from the rest of their object.
func (c *Client) ApplyAs(ctx context.Context, manager string, object *unstructured.Unstructured) (applied *unstructured.Unstructured, err error) {
	ref := RefOf(object)
	err = Retry(ctx, Transient, func() error {
		resource, err := c.Resource(ref, object.GroupVersionKind().Version)
		if err == nil {
			applied, err = resource.Apply(ctx, ref.Name, object, metav1.ApplyOptions{FieldManager: manager, Force: true})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("applying %s: %w", ref, err)
	}
	return applied, nil
}

// ApplyAll applies objects side by side: namespaces and CRDs first, and workloads last, so that
// each finds what it needs. It returns the workloads as stored.
func (c *Client) ApplyAll(ctx context.Context, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	var stages [3][]*unstructured.Unstructured
	for _, object := range objects {
		stage := 1
		switch object.GetKind() {
		case "Namespace", "CustomResourceDefinition":
			stage = 0
		case "Deployment", "StatefulSet", "DaemonSet":
			stage = 2
		}
		stages[stage] = append(stages[stage], object)
	}
	for _, stage := range stages {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(8)
		for i := range stage {
			group.Go(func() (err error) {
				stage[i], err = c.Apply(ctx, stage[i])
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	return stages[2], nil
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

// Gone reports whether an error means that an object, or its whole kind, does not exist.
func Gone(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// Transient reports whether an API error may pass by itself, as it does just after a CRD is made or
// while the API server starts.
func Transient(err error) bool {
	return Gone(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) ||
		apierrors.IsTooManyRequests(err) || utilnet.IsConnectionRefused(err) || utilnet.IsProbableEOF(err)
}

// Retry calls try until it succeeds or fails for good, for about half a minute. It is for what cannot be watched.
func Retry(ctx context.Context, again func(error) bool, try func() error) error {
	deadline := time.Now().Add(30 * time.Second)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := try()
		if err == nil || !again(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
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
