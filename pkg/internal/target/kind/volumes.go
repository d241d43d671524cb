package kind

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// makeVolumes makes Gitea's directory on a new cluster of one node, and returns its PersistentVolume.
// kind's provisioner would have to start first, and then run a pod of its own to make the directory.
func (t *Target) makeVolumes(
	ctx context.Context, config *cluster.Config, p *plan.Plan,
) (volumes []*unstructured.Unstructured, err error) {
	if config.LoneNode() == "" {
		return nil, nil
	}
	for _, object := range p.Core[core.Gitea] {
		if claim := object.Unstructured(); isPlainClaim(claim) {
			dir, err := t.engine.MakeVolume(ctx, config.LoneNode(), claim.GetName())
			if err != nil {
				return nil, err
			}
			volumes = append(volumes, volumeFor(claim, dir))
		}
	}
	return volumes, nil
}

// isPlainClaim reports whether an object is a claim that asks only for a size and an access mode.
func isPlainClaim(object *unstructured.Unstructured) bool {
	spec, _ := object.Object["spec"].(map[string]any)
	return object.GetKind() == "PersistentVolumeClaim" &&
		len(spec) == 2 && spec["accessModes"] != nil && spec["resources"] != nil
}

func volumeFor(claim *unstructured.Unstructured, dir string) *unstructured.Unstructured {
	modes, _, _ := unstructured.NestedFieldNoCopy(claim.Object, "spec", "accessModes")
	size, _, _ := unstructured.NestedFieldNoCopy(claim.Object, "spec", "resources", "requests")
	return kube.Object("v1", "PersistentVolume", "", claim.GetName(), map[string]any{"spec": map[string]any{
		"accessModes":      modes,
		"capacity":         size,
		"storageClassName": "standard",
		"hostPath":         map[string]any{"path": dir, "type": "Directory"},
		"claimRef":         map[string]any{"namespace": claim.GetNamespace(), "name": claim.GetName()},
	}})
}
