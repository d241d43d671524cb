package volumes

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// retainedAnnotation is on a volume whose reclaim policy was Delete, and names the package that it is retained for.
const retainedAnnotation = "idpbuilder.dev/retained-for"

// claimOf returns the claim that is bound to a volume, or nil.
func claimOf(cluster *observe.Observer, volume *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	ref := cmp.Or(volume.Spec.ClaimRef, &corev1.ObjectReference{})
	if claim := cluster.Claims.Get(ref.Namespace, ref.Name); claim != nil && claim.Spec.VolumeName == volume.Name {
		return claim
	}
	return nil
}

// retain has the volumes of our claims outlive them.
func retain(ctx context.Context, env *environment.Environment, all []holder) error {
	for _, h := range all {
		claim, ok := h.object.(*corev1.PersistentVolumeClaim)
		if !ok || h.pkg == "" || claim.DeletionTimestamp != nil {
			continue
		}
		// One that is in a manifest has the policy that its author chose, and a change would be drift.
		volume := env.Cluster.Volumes.Get("", claim.Spec.VolumeName)
		if volume == nil || volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete ||
			volume.Annotations[argocd.TrackingAnnotation] != "" {
			continue
		}
		patch := kube.Annotations(kube.Fields{retainedAnnotation: h.pkg})
		patch["spec"] = kube.Fields{"persistentVolumeReclaimPolicy": corev1.PersistentVolumeReclaimRetain}
		if err := patchVolume(ctx, env, volume.Name, patch); err != nil {
			return err
		}
	}
	return nil
}

// reserve offers each retained volume that has lost its claim to the next claim of that name, and to no other.
func reserve(ctx context.Context, env *environment.Environment) error {
	for _, volume := range env.Cluster.Volumes.All() {
		ref := volume.Spec.ClaimRef
		if volume.Annotations[retainedAnnotation] == "" || ref == nil || ref.UID == "" {
			continue
		}
		if claim := env.Cluster.Claims.Get(ref.Namespace, ref.Name); claim == nil || claim.UID != ref.UID {
			patch := kube.Fields{"spec": kube.Fields{"claimRef": kube.Fields{"uid": nil, "resourceVersion": nil}}}
			if err := patchVolume(ctx, env, volume.Name, patch); err != nil {
				return err
			}
		}
	}
	return nil
}

// unretain gives a volume its reclaim policy back, if it was retained. Without a claim, that deletes its data.
func unretain(ctx context.Context, env *environment.Environment, volume *corev1.PersistentVolume) error {
	if volume == nil || volume.Annotations[retainedAnnotation] == "" {
		return nil
	}
	patch := kube.Annotations(kube.Fields{retainedAnnotation: nil})
	spec := kube.Fields{"persistentVolumeReclaimPolicy": corev1.PersistentVolumeReclaimDelete}
	if patch["spec"] = spec; volume.Spec.ClaimRef != nil && claimOf(env.Cluster, volume) == nil {
		// Kubernetes reclaims a volume whose claim has a UID that no claim has. Its own is one.
		spec["claimRef"] = kube.Fields{"uid": volume.UID}
	}
	return patchVolume(ctx, env, volume.Name, patch)
}

// patchVolume returns once the watch shows the change, since the next step decides by that whether data may go.
func patchVolume(ctx context.Context, env *environment.Environment, name string, patch kube.Fields) error {
	version, err := env.Client.Patch(ctx, kube.Ref{Kind: volumeKind, Name: name}, patch)
	for err == nil {
		changed := env.Cluster.Changed()
		if volume := env.Cluster.Volumes.Get("", name); volume == nil || kube.Version(volume) >= version {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			err = cmp.Or(env.Cluster.Err(), context.Cause(ctx))
		}
	}
	return err
}
