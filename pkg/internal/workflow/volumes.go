package workflow

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// provideVolumes gives Gitea its volume on a new cluster of one node. kind's provisioner
// would have to start first, and then run a pod of its own to make the directory.
func (b *builder) provideVolumes(ctx context.Context) error {
	if b.config == nil || b.config.LoneNode() == "" {
		return nil
	}
	for _, object := range b.plan.Core[core.Gitea] {
		claim := object.Unstructured()
		if !isPlainClaim(claim) {
			continue
		}
		dir, err := b.engine.MakeVolume(ctx, b.config.LoneNode(), claim.GetName())
		if err != nil {
			return err
		}
		modes, _, _ := unstructured.NestedFieldNoCopy(claim.Object, "spec", "accessModes")
		size, _, _ := unstructured.NestedFieldNoCopy(claim.Object, "spec", "resources", "requests")
		if _, err := b.client.Apply(ctx, kube.Object("v1", "PersistentVolume", "", claim.GetName(), map[string]any{"spec": map[string]any{
			"accessModes": modes, "capacity": size, "storageClassName": "standard",
			"hostPath": map[string]any{"path": dir, "type": "Directory"},
			"claimRef": map[string]any{"namespace": claim.GetNamespace(), "name": claim.GetName()},
		}})); err != nil {
			return err
		}
	}
	return nil
}

// isPlainClaim reports whether an object is a claim that asks only for a size and an access mode.
func isPlainClaim(object *unstructured.Unstructured) bool {
	spec, _ := object.Object["spec"].(map[string]any)
	return object.GetKind() == "PersistentVolumeClaim" && len(spec) == 2 && spec["accessModes"] != nil && spec["resources"] != nil
}
