package schema

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	openapi "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	kjson "sigs.k8s.io/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// definition is the served versions of a CRD, each compiled when it is first needed.
type definition struct {
	readable bool
	served   []string
	versions map[string]func() *custom
}

func newDefinition(text []byte) *definition {
	var crd struct {
		Spec struct {
			Scope    string
			Versions []struct {
				Name         string
				Served       bool
				Schema       struct{ OpenAPIV3Schema json.RawMessage }
				Subresources apiextensionsv1.CustomResourceSubresources
			}
		}
	}
	err := json.Unmarshal(text, &crd)
	d := &definition{readable: err == nil && len(crd.Spec.Versions) > 0, versions: map[string]func() *custom{}}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			d.served = append(d.served, version.Name)
			d.versions[version.Name] = sync.OnceValue(func() *custom {
				return newCustom(version.Schema.OpenAPIV3Schema, crd.Spec.Scope != "Cluster", version.Subresources)
			})
		}
	}
	return d
}

// find returns the version that a document asks for. What is wrong with a broken CRD is said of the CRD alone.
func (d *definition) find(r *report) kind {
	gvk := gvkOf(r.doc)
	switch compile := d.versions[gvk.Version]; {
	case !d.readable:
	case compile != nil:
		if k := compile(); k != nil {
			return k
		}
	case len(d.served) == 0:
		r.apiVersion(problem.Error, RuleAPIVersion, "is not served: its CRD serves no version")
	default:
		r.apiVersion(problem.Error, RuleAPIVersion, "is not served: use %s/%s",
			gvk.Group, strings.Join(d.served, " or "+gvk.Group+"/"))
	}
	return nil
}

// custom is one version of a CRD's kind.
type custom struct {
	namespaced   bool
	subresources apiextensionsv1.CustomResourceSubresources
	schema       *structural.Structural
	outline      *rootOutline
	values       openapi.SchemaValidator
	rules        func() *cel.Validator
}

// newCustom returns nil for a schema that the API server's code cannot work with.
func newCustom(text []byte, namespaced bool, subresources apiextensionsv1.CustomResourceSubresources) *custom {
	var (
		written  apiextensionsv1.JSONSchemaProps
		internal apiextensions.JSONSchemaProps
	)
	if kjson.UnmarshalCaseSensitivePreserveInts(text, &written) != nil ||
		apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &internal, nil) != nil {
		return nil
	}
	schema, err := structural.NewStructural(&internal)
	if err != nil || len(structural.ValidateStructural(nil, schema)) > 0 {
		return nil
	}
	values, _, err := openapi.NewSchemaValidator(&internal)
	if err != nil {
		return nil
	}
	return &custom{
		namespaced: namespaced, subresources: subresources, schema: schema, values: values,
		outline: newRoot(outlineOfSchema(schema)),
		rules:   sync.OnceValue(func() *cel.Validator { return cel.NewValidator(schema, true, celconfig.PerCallLimit) }),
	}
}

// decode returns a document as the API server validates it: pruned, without nulls, and with defaults.
func (k *custom) decode(doc yamldoc.Document) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	// JSON makes an integer of 2.0, as it does on the way to the server.
	if err := kjson.UnmarshalCaseSensitivePreserveInts(jsonOf(doc.Node), &object.Object); err != nil {
		return nil, err
	}
	pruning.Prune(object.Object, k.schema, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, k.schema)
	if err := objectmeta.Coerce(nil, object.Object, k.schema, true, false); err != nil {
		return nil, err
	}
	defaulting.Default(object.Object, k.schema)
	if k.subresources.Status != nil {
		delete(object.Object, "status")
	}
	fillMetadata(object, k.namespaced)
	return object, nil
}

func (k *custom) create(r *report) {
	r.unknownFields(k.outline)
	if object, err := k.decode(r.doc); err != nil {
		r.undecodable(k.outline, err)
	} else {
		r.faults(problem.Error, RuleInvalid, k.validate(object, nil))
	}
}

func (k *custom) update(r *report, old yamldoc.Document) {
	if k.rules() == nil || old.APIVersion() != r.doc.APIVersion() { // A webhook may convert between versions.
		return
	}
	before, oldErr := k.decode(old)
	after, err := k.decode(r.doc)
	if oldErr == nil && err == nil && len(k.validate(before, nil)) == 0 {
		r.faults(problem.Error, RuleImmutable, without(k.validate(after, before.Object), k.validate(after, nil)))
	}
}

func (k *custom) validate(object *unstructured.Unstructured, old any) field.ErrorList {
	errs := slices.Concat(
		apivalidation.ValidateObjectMetaAccessor(object, k.namespaced, apivalidation.NameIsDNSSubdomain,
			field.NewPath("metadata")),
		openapi.ValidateCustomResource(nil, object.Object, k.values),
		k.validateScale(object),
		objectmeta.Validate(nil, object.Object, k.schema, false),
		listtype.ValidateListSetsAndMaps(nil, k.schema, object.Object),
	)
	if slices.ContainsFunc(errs, upsetsRules) {
		return errs
	}
	// The budget bounds the time that the rules take.
	const budget = celconfig.RuntimeCELCostBudget
	broken, _ := k.rules().Validate(context.Background(), nil, k.schema, object.Object, old, budget)
	return append(errs, broken...)
}

// upsetsRules reports whether a fault breaks what CEL rules rely on, so that the server does not run them.
func upsetsRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
		field.ErrorTypeTypeInvalid,
	}, err.Type)
}

func (k *custom) validateScale(object *unstructured.Unstructured) field.ErrorList {
	if k.subresources.Scale == nil {
		return nil
	}
	path := strings.TrimPrefix(k.subresources.Scale.SpecReplicasPath, ".")
	replicas, _, _ := unstructured.NestedInt64(object.Object, strings.Split(path, ".")...) // The schema checks its type.
	if replicas > math.MaxInt32 {
		return field.ErrorList{field.Invalid(field.NewPath(path), replicas, "should be less than or equal to 2147483647")}
	}
	return apivalidation.ValidateNonnegativeField(replicas, field.NewPath(path))
}
