package schema

import (
	"encoding/json"
	"reflect"
	"slices"

	extensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	api "k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	registrationinstall "k8s.io/kube-aggregator/pkg/apis/apiregistration/install"
	admissioninstall "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	appsinstall "k8s.io/kubernetes/pkg/apis/apps/install"
	autoscalinginstall "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	batchinstall "k8s.io/kubernetes/pkg/apis/batch/install"
	"k8s.io/kubernetes/pkg/apis/core"
	coreinstall "k8s.io/kubernetes/pkg/apis/core/install"
	discoveryinstall "k8s.io/kubernetes/pkg/apis/discovery/install"
	flowcontrolinstall "k8s.io/kubernetes/pkg/apis/flowcontrol/install"
	networkinginstall "k8s.io/kubernetes/pkg/apis/networking/install"
	nodeinstall "k8s.io/kubernetes/pkg/apis/node/install"
	policyinstall "k8s.io/kubernetes/pkg/apis/policy/install"
	rbacinstall "k8s.io/kubernetes/pkg/apis/rbac/install"
	schedulinginstall "k8s.io/kubernetes/pkg/apis/scheduling/install"
	storageinstall "k8s.io/kubernetes/pkg/apis/storage/install"
	kjson "sigs.k8s.io/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// builtins are the kinds that one version of Kubernetes comes with.
type builtins struct {
	minor       int
	scheme      *runtime.Scheme
	releases    map[string][]release
	groups      map[string]bool
	validations validations
	kinds       memo[api.GroupVersionKind, *builtin]
}

func newBuiltins(minor int) *builtins {
	scheme := runtime.NewScheme()
	for _, install := range []func(*runtime.Scheme){
		admissioninstall.Install, appsinstall.Install, autoscalinginstall.Install, batchinstall.Install,
		coreinstall.Install, discoveryinstall.Install, extensionsinstall.Install,
		flowcontrolinstall.Install, networkinginstall.Install, nodeinstall.Install, policyinstall.Install,
		rbacinstall.Install, registrationinstall.Install, schedulinginstall.Install, storageinstall.Install,
	} {
		install(scheme)
	}
	utilruntime.Must(clientscheme.AddToScheme(scheme)) // The other groups are only decoded.

	b := &builtins{
		minor: minor, scheme: scheme, releases: releasesOf(scheme), groups: map[string]bool{},
		validations: newValidations(),
	}
	for _, releases := range b.releases {
		for _, r := range releases {
			b.groups[r.Group] = true
		}
	}
	emulate(minor)
	return b
}

// builtin is one version of a built-in kind.
type builtin struct {
	minor      int
	scheme     *runtime.Scheme
	gvk        api.GroupVersionKind
	goType     reflect.Type
	outline    *rootOutline
	validation validation
}

func (b *builtins) newKind(gvk api.GroupVersionKind) *builtin {
	types := b.scheme.AllKnownTypes()
	return &builtin{
		minor: b.minor, scheme: b.scheme, gvk: gvk, goType: types[gvk],
		outline:    newRoot(outlineOfType(types[gvk], map[reflect.Type]*outline{})),
		validation: b.validations[types[gvk.GroupKind().WithVersion(runtime.APIVersionInternal)]],
	}
}

// decode returns a manifest as the API server validates it: with defaults, in the internal version, with no status.
func (k *builtin) decode(manifest []byte) (runtime.Object, error) {
	object := reflect.New(k.goType).Interface().(runtime.Object)
	if err := kjson.UnmarshalCaseSensitivePreserveInts(manifest, object); err != nil {
		return nil, err
	}
	if k.validation.create != nil {
		k.scheme.Default(object)
		var err error
		if object, err = k.scheme.UnsafeConvertToVersion(object, runtime.InternalGroupVersioner); err != nil {
			return nil, err
		}
	}
	if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	fillMetadata(object.(metav1.Object), !clusterScoped(k.gvk.Kind))
	return object, nil
}

func (k *builtin) create(r *report) {
	r.unknownFields(k.outline)
	object, err := k.decode(jsonOf(r.doc.Node))
	if err != nil {
		r.undecodable(k.outline, err)
		return
	}
	errs := k.validate(object)
	certain := slices.DeleteFunc(slices.Clone(errs), func(err *field.Error) bool {
		return k.minor < checkedSince(k.gvk.Kind, err.Field)
	})
	// The rest would still keep the object from working.
	r.faults(problem.Warning, RuleInvalid, without(errs, certain))
	r.faults(problem.Error, RuleInvalid, certain)
	if service, ok := object.(*core.Service); ok {
		r.nodePorts(service)
	}
}

func (k *builtin) validate(object runtime.Object) field.ErrorList {
	if k.validation.create != nil {
		if errs := k.validation.create(object); len(errs) > 0 {
			return errs
		}
	}
	inURL := func(name string, prefix bool) []string {
		if prefix {
			return content.IsPathSegmentPrefix(name)
		}
		return content.IsPathSegmentName(name)
	}
	return apivalidation.ValidateObjectMetaAccessor(object.(metav1.Object), !clusterScoped(k.gvk.Kind), inURL,
		field.NewPath("metadata"))
}

func (k *builtin) update(r *report, old yamldoc.Document) {
	if k.validation.update == nil {
		return
	}
	from, to := jsonOf(old.Node), jsonOf(r.doc.Node)
	before, err := k.decode(from)
	if err != nil || len(k.validate(before)) > 0 {
		return // It was never created.
	}
	if applied, err := k.apply(before, from, to); err == nil {
		to = applied
	}
	if after, err := k.decode(to); err == nil {
		onCreate := k.validate(after)
		r.faults(problem.Error, RuleImmutable, without(k.validation.update(after, before), onCreate))
	}
}

// apply patches a stored object as kubectl apply does, so that it keeps the defaults that it was created with.
func (k *builtin) apply(stored runtime.Object, from, to []byte) ([]byte, error) {
	versioned, err := k.scheme.ConvertToVersion(stored, k.gvk.GroupVersion())
	if err != nil {
		return nil, err
	}
	live, err := json.Marshal(versioned)
	if err != nil {
		return nil, err
	}
	lookup := strategicpatch.PatchMetaFromStruct{T: k.goType}
	patch, err := strategicpatch.CreateThreeWayMergePatch(from, to, live, lookup, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, lookup)
}
