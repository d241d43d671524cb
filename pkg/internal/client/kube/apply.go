package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Apply applies an object server-side, and returns it as stored.
func (c *Client) Apply(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.ApplyAs(ctx, FieldManager, object)
}

// ApplyAs is Apply for fields that are kept apart from the rest of their object.
func (c *Client) ApplyAs(
	ctx context.Context, manager string, object *unstructured.Unstructured,
) (applied *unstructured.Unstructured, err error) {
	ref := RefOf(object)
	err = Retry(ctx, Transient, func() error {
		resource, err := c.Resource(ref, object.GroupVersionKind().Version)
		if err != nil {
			return err
		}
		request, done := requestContext(ctx, ref)
		defer done()
		applied, err = resource.Apply(request, ref.Name, object, metav1.ApplyOptions{FieldManager: manager, Force: true})
		return err
	})
	if err != nil && strings.Contains(err.Error(), "provided port is already allocated") {
		err = fmt.Errorf("%w: if no other Service has it, a run was killed as it made this one, and Kubernetes frees "+
			"the port within about ten minutes", err)
	}
	if err != nil {
		return nil, fmt.Errorf("applying %s: %w", ref, err)
	}
	return applied, nil
}

// requestContext gives a Service's apply a moment to end after ctx has. The API server does not give back the node
// ports of one that is cancelled, until its repair has found them unused three times, three minutes apart.
func requestContext(ctx context.Context, ref Ref) (context.Context, context.CancelFunc) {
	if ref.Kind != "Service" || ctx.Err() != nil {
		return ctx, func() {}
	}
	request, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })
	return request, func() { stop(); cancel() }
}

// ApplyAll applies objects side by side: namespaces and CRDs first, and workloads last, so that
// each finds what it needs. It returns the workloads, with their generations as stored.
func (c *Client) ApplyAll(
	ctx context.Context, objects []*unstructured.Unstructured,
) ([]*unstructured.Unstructured, error) {
	var stages [3][]*unstructured.Unstructured
	for _, object := range objects {
		stage := 1
		switch ref := RefOf(object); {
		case ref.Kind == "Namespace" || ref.Kind == "CustomResourceDefinition":
			stage = 0
		case ref.IsWorkload():
			stage = 2
		}
		stages[stage] = append(stages[stage], object)
	}
	for _, stage := range stages {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(8)
		live := c.listings(ctx, stage)
		for i := range stage {
			group.Go(func() (err error) {
				stage[i], err = c.Ledger.apply(ctx, c, stage[i], live)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	return stages[2], nil
}

// ApplyKnownFields is Apply for a custom resource that may have fields which its CRD lacks. Server-side
// apply refuses those, where every other write drops them. So the API server is asked what it would keep.
func (c *Client) ApplyKnownFields(
	ctx context.Context, object *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	applied, err := c.Apply(ctx, object)
	if err == nil || !strings.Contains(err.Error(), "field not declared in schema") {
		return applied, err
	}
	resource, err := c.Resource(RefOf(object), object.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	trial := object.DeepCopy()
	trial.SetName("")
	trial.SetGenerateName("trial-")
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationIgnore}
	known, err := resource.Create(ctx, trial, options)
	if err != nil {
		return nil, fmt.Errorf("applying %s: %w", RefOf(object), err)
	}
	for _, field := range []string{"generateName", "uid", "creationTimestamp", "generation", "managedFields"} {
		unstructured.RemoveNestedField(known.Object, "metadata", field)
	}
	known.SetName(object.GetName())
	return c.Apply(ctx, known)
}
