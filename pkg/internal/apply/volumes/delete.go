package volumes

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Delete deletes what has been kept of some packages, and the Namespaces that were kept only for that.
// It comes last in a run, when it is known what no source asks for.
func Delete(
	ctx context.Context, env *environment.Environment, monitor *wait.Monitor, reporter progress.Reporter,
	rec record.Record, chosen func(pkg string) bool,
) error {
	var doomed []kube.Ref
	inUse := map[string]bool{} // by namespace
	for _, ref := range rec.Objects() {
		inUse[ref.Namespace] = true
	}
	for _, h := range holders(env.Cluster, rec) {
		unwanted := h.pkg != "" && chosen(h.pkg) && !h.wanted
		switch object := h.object.(type) {
		case *corev1.PersistentVolumeClaim:
			if pod := mounter(env.Cluster, object); unwanted && pod != "" {
				reporter.Warn(fmt.Sprintf("%s is not deleted, because Pod %s still mounts it", h.ref, pod))
				unwanted = false
			}
			if !unwanted {
				inUse[object.Namespace] = inUse[object.Namespace] || object.DeletionTimestamp == nil
				continue
			}
			if err := unretain(ctx, env, env.Cluster.Volumes.Get("", object.Spec.VolumeName)); err != nil {
				return err
			}
		case *corev1.PersistentVolume:
			if kept, ok := keptOf(env.Cluster, h); ok && kept.Claim != "" && chosen(kept.Package) {
				if err := unretain(ctx, env, object); err != nil {
					return err
				}
			}
			// One that a claim still uses could not go, and would be waited for in vain.
			claim := claimOf(env.Cluster, object)
			unwanted = unwanted && (claim == nil ||
				slices.Contains(doomed, kube.Ref{Kind: claimKind, Namespace: claim.Namespace, Name: claim.Name}))
		case *corev1.Namespace:
			unwanted = unwanted && !inUse[object.Name] && !h.occupied
		}
		if unwanted {
			doomed = append(doomed, h.ref)
		}
	}
	return monitor.Delete(ctx, env.Client, "the deletion of the volumes", doomed...)
}

// mounter returns the name of a pod that keeps a claim from going, or nothing.
func mounter(cluster *observe.Observer, claim *corev1.PersistentVolumeClaim) string {
	mounts := func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.Name
	}
	for _, pod := range cluster.Pods.All() {
		if pod.Namespace == claim.Namespace && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Spec.Volumes, mounts) {
			return pod.Namespace + "/" + pod.Name
		}
	}
	return ""
}
