package schema

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// addDefinitions adds the validation of CustomResourceDefinitions themselves.
func addDefinitions(v validations) {
	add(v, func(crd *apiextensions.CustomResourceDefinition) field.ErrorList {
		if stored, err := apiextensions.GetCRDStorageVersion(crd); err == nil {
			crd.Status.StoredVersions = []string{stored}
		}
		return asWritten(crdvalidation.ValidateCustomResourceDefinition(context.Background(), crd))
	}, func(updated, old *apiextensions.CustomResourceDefinition) field.ErrorList {
		// A CRD's names and scope are fixed once it is established.
		apiextensions.SetCRDCondition(old, apiextensions.CustomResourceDefinitionCondition{
			Type: apiextensions.Established, Status: apiextensions.ConditionTrue,
		})
		stored := slices.Compact(slices.Concat(old.Status.StoredVersions, updated.Status.StoredVersions))
		updated.Status = old.Status
		updated.Status.StoredVersions = stored
		return asWritten(crdvalidation.ValidateCustomResourceDefinitionUpdate(context.Background(), updated, old))
	})
}

// asWritten turns the paths of the internal CRD, which holds once what all versions share, into the manifest's.
func asWritten(errs field.ErrorList) field.ErrorList {
	for _, err := range errs {
		for internal, written := range map[string]string{
			"spec.validation":               "spec.versions[0].schema",
			"spec.subresources":             "spec.versions[0].subresources",
			"spec.additionalPrinterColumns": "spec.versions[0].additionalPrinterColumns",
			"spec.selectableFields":         "spec.versions[0].selectableFields",
			"spec.version":                  "spec.versions[0].name",
		} {
			if rest, ok := cutStep(err.Field, internal); ok {
				err.Field = written + rest
			}
		}
	}
	return errs
}
