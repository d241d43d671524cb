package schema

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/api/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/apis/storage"
	storagevalidation "k8s.io/kubernetes/pkg/apis/storage/validation"
	"k8s.io/kubernetes/pkg/features"
)

func addVolumes(v validations) {
	add(v, storagevalidation.ValidateStorageClass, storagevalidation.ValidateStorageClassUpdate)
	add(v, storagevalidation.ValidateVolumeAttributesClass, storagevalidation.ValidateVolumeAttributesClassUpdate)
	add(v, func(driver *storage.CSIDriver) field.ErrorList {
		if !feature.DefaultFeatureGate.Enabled(features.MutableCSINodeAllocatableCount) {
			driver.Spec.NodeAllocatableUpdatePeriodSeconds = nil
		}
		if !feature.DefaultFeatureGate.Enabled(features.CSIServiceAccountTokenSecrets) {
			driver.Spec.ServiceAccountTokenInSecrets = nil
		}
		return storagevalidation.ValidateCSIDriver(driver)
	}, storagevalidation.ValidateCSIDriverUpdate)
	add(v, func(volume *core.PersistentVolume) field.ErrorList {
		options := corevalidation.ValidationOptionsForPersistentVolume(volume, nil)
		return corevalidation.ValidatePersistentVolume(volume, options)
	}, func(updated, old *core.PersistentVolume) field.ErrorList {
		options := corevalidation.ValidationOptionsForPersistentVolume(updated, old)
		return corevalidation.ValidatePersistentVolumeUpdate(updated, old, options)
	})
	add(v, func(claim *core.PersistentVolumeClaim) field.ErrorList {
		persistentvolumeclaim.DropDisabledFields(&claim.Spec, nil)
		persistentvolumeclaim.EnforceDataSourceBackwardsCompatibility(&claim.Spec, nil)
		persistentvolumeclaim.NormalizeDataSources(&claim.Spec)
		options := corevalidation.ValidationOptionsForPersistentVolumeClaim(claim, nil)
		return corevalidation.ValidatePersistentVolumeClaim(claim, options)
	}, func(updated, old *core.PersistentVolumeClaim) field.ErrorList {
		// Only a bound claim can grow, and a deployed one is taken to be bound.
		old.Status = core.PersistentVolumeClaimStatus{Phase: core.ClaimBound, Capacity: old.Spec.Resources.Requests}
		updated.Status = old.Status
		options := corevalidation.ValidationOptionsForPersistentVolumeClaim(updated, old)
		return corevalidation.ValidatePersistentVolumeClaimUpdate(updated, old, options)
	})
}
