package kube

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	argodiff "github.com/argoproj/argo-cd/gitops-engine/pkg/diff"
	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// Predict returns a live object as it would be once another version of it is applied, by a dry run. That is
// server-side if one of the managers has applied it so, and otherwise as kubectl applies.
// If the API server refuses, Predict merges the two itself, and gives the server's reasons.
func (c *Client) Predict(
	ctx context.Context, live, wanted *unstructured.Unstructured, managers ...string,
) (then *unstructured.Unstructured, refusal string, _ error) {
	resource, err := c.Resource(RefOf(live), live.GroupVersionKind().Version)
	if err != nil {
		return nil, "", err
	}
	how, patch, merged, unfit := threeWay(live, wanted)
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	for _, entry := range live.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && slices.Contains(managers, entry.Manager) {
			how, options.FieldManager, options.Force = types.ApplyPatchType, entry.Manager, new(true)
			patch, _ = wanted.MarshalJSON() // It was read from YAML.
		}
	}
	if unfit != nil {
		return wanted, "it does not fit its kind", nil
	}
	then, err = resource.Patch(ctx, live.GetName(), how, patch, options)
	if refusal = refusalIn(err); refusal != "" {
		return merged, refusal, nil
	}
	return then, "", err
}

// threeWay returns the patch that kubectl apply would send, and its result.
func threeWay(live, wanted *unstructured.Unstructured) (
	how types.PatchType, patch []byte, merged *unstructured.Unstructured, err error,
) {
	var original, text []byte
	if last, _ := argodiff.GetLastAppliedConfigAnnotation(live); last != nil { // one that cannot be read is none
		argodiff.NormalizeSecret(last)
		last.SetNamespace(live.GetNamespace())
		original, _ = last.MarshalJSON()
	}
	// All three were read from JSON or YAML.
	current, _ := live.MarshalJSON()
	modified, _ := wanted.MarshalJSON()
	if typed, unknown := scheme.Scheme.New(live.GroupVersionKind()); unknown != nil {
		how = types.MergePatchType
		if patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current); err == nil {
			text, err = jsonpatch.MergePatch(current, patch)
		}
	} else {
		how = types.StrategicMergePatchType
		keys, _ := strategicpatch.NewPatchMetaFromStruct(typed) // The scheme has only structs.
		if patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, keys, true); err == nil {
			text, err = strategicpatch.StrategicMergePatch(current, patch, typed)
		}
	}
	merged = &unstructured.Unstructured{}
	return how, patch, merged, cmp.Or(err, merged.UnmarshalJSON(text))
}

// refusalIn returns why the API server has refused an object, or nothing for any other error.
func refusalIn(err error) string {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !answered || strings.Contains(err.Error(), "cannot patch resource"):
		return ""
	case apierrors.IsInvalid(err) && status.ErrStatus.Details != nil && len(status.ErrStatus.Details.Causes) > 0:
		var reasons []string
		for _, cause := range status.ErrStatus.Details.Causes {
			// What comes before the reason is the value, which may be a Secret's.
			reason := cause.Message[strings.LastIndex(cause.Message, ": ")+1:]
			reasons = append(reasons, cause.Field+": "+strings.TrimSpace(reason))
		}
		return strings.Join(reasons, ", ")
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		strings.Contains(err.Error(), "failed to create typed patch object"):
		return err.Error()
	}
	return ""
}
