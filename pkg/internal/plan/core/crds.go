package core

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// CRD returns Argo CD's definition of Application, ApplicationSet or AppProject, as JSON.
func CRD(kind string) (json []byte, ok bool) {
	json, err := manifests.ReadFile("manifests/crd-" + kind + ".json")
	return json, err == nil
}

// CRDs returns Argo CD's definitions, which must be established before its pods start.
func CRDs() ([]*unstructured.Unstructured, error) {
	var crds []*unstructured.Unstructured
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		json, _ := CRD(kind)
		crd := &unstructured.Unstructured{}
		if err := crd.UnmarshalJSON(json); err != nil {
			return nil, fmt.Errorf("reading the embedded definition of %s: %w", kind, err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}
