// Package volumes keeps the packages' data through every edit and removal, until the user asks to delete it.
//
// There are two guards. Marks on a claim, and on the Namespace that holds it, stop Argo CD from pruning or deleting
// it, between runs too. Kubernetes or an operator may delete a claim all the same, so while a run lasts the volume
// behind it has the reclaim policy Retain. Whatever the guards need to know later is on the objects themselves.
package volumes

import (
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

const (
	claimKind     = "PersistentVolumeClaim"
	volumeKind    = "PersistentVolume"
	namespaceKind = "Namespace"

	// packageAnnotation names the package that an object came with, which nothing else shows once that has left.
	packageAnnotation = "idpbuilder.dev/package"
	// originAnnotation has the object's UID, so that a copy of it is not taken for the package's. After that it
	// may have the kind and name of what the object was made for: an operator can take away all that links the two.
	originAnnotation = "idpbuilder.dev/origin"
)

// holder is a claim, a volume or a Namespace, with what the Applications make of it.
type holder struct {
	ref    kube.Ref
	object metav1.Object
	// pkg is the package that it came with, or empty if it is not ours.
	pkg string
	// maker is the resource of that package that it was made for, unless it is one itself.
	maker kube.Ref
	// wanted says that some Application's source still asks for it, directly or through what makes it.
	wanted bool
	// pruner is the Application of ours that lists or tracks it, and so could delete it. It may be nil.
	pruner *argo.Application
	// guarded says that it must outlive that Application.
	guarded bool
	// orphaned says that it is still tracked by an Application that is gone.
	orphaned bool
	// ownerLeaves says that it would be collected with an owner that is about to be removed.
	ownerLeaves bool
	// occupied says that it is a Namespace in which some source still asks for something.
	occupied bool
}

// listing is one Application's entry for one resource.
type listing struct {
	app    *argo.Application
	wanted bool
}

// survey is the Applications' view of the cluster at one moment.
type survey struct {
	cluster *observe.Observer
	rec     record.Record
	// packages has the package of each Application of ours, and leaving those that are to be removed.
	packages map[kube.Ref]string
	leaving  map[kube.Ref]bool
	// byInstance has every Application, by the name that its tracking annotations give.
	byInstance map[string]*argo.Application
	// listings has the entries for each resource, without its group, and tenants those for each namespace's resources.
	listings map[kube.Ref][]listing
	tenants  map[string][]listing
}

func newSurvey(cluster *observe.Observer, rec record.Record) *survey {
	s := &survey{
		cluster: cluster, rec: rec, packages: map[kube.Ref]string{}, leaving: map[kube.Ref]bool{},
		byInstance: map[string]*argo.Application{}, listings: map[kube.Ref][]listing{}, tenants: map[string][]listing{},
	}
	if !cluster.FollowsArgoCD() { // a platform can be uninstalled before it ever had an Argo CD
		return s
	}
	for _, old := range rec.Obsolete {
		for _, app := range cluster.Family(old.Applications...) {
			s.packages[argocd.Ref(app)], s.leaving[argocd.Ref(app)] = old.Name, true
		}
	}
	for _, pkg := range rec.Packages {
		for _, app := range cluster.Family(pkg.Applications...) {
			s.packages[argocd.Ref(app)], s.leaving[argocd.Ref(app)] = pkg.Name, false
		}
	}
	for _, app := range cluster.Applications.All() {
		s.byInstance[app.InstanceName(core.NamespaceOf(core.ArgoCD))] = app
		// An Application whose source does not render calls everything extraneous, and is not believed.
		compared := app.Status.Sync.Status != argo.SyncStatusCodeUnknown && len(argocd.ComparisonErrors(app)) == 0
		for _, resource := range app.Status.Resources {
			ref := kube.Ref{Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}
			entry := listing{app, !resource.RequiresPruning || !compared}
			s.listings[ref] = append(s.listings[ref], entry)
			s.tenants[ref.Namespace] = append(s.tenants[ref.Namespace], entry)
		}
	}
	return s
}

// holders returns every claim, volume and Namespace, in that order.
func holders(cluster *observe.Observer, rec record.Record) (all []holder) {
	s, hasData := newSurvey(cluster, rec), map[string]bool{}
	for _, claim := range cluster.Claims.All() {
		h := s.holder(kube.Ref{Kind: claimKind, Namespace: claim.Namespace, Name: claim.Name}, claim, s.makers(claim))
		// One that was never bound has no data, and would keep its Application Progressing for ever.
		bound := claim.Spec.VolumeName != ""
		h.guarded, hasData[claim.Namespace] = bound && h.pruner != nil, bound || hasData[claim.Namespace]
		all = append(all, h)
	}
	for _, volume := range cluster.Volumes.All() {
		h := s.holder(kube.Ref{Kind: volumeKind, Name: volume.Name}, volume, nil)
		h.guarded = h.pruner != nil
		all = append(all, h)
	}
	for _, namespace := range cluster.Namespaces.All() {
		h := s.holder(kube.Ref{Kind: namespaceKind, Name: namespace.Name}, namespace, nil)
		h.occupied = slices.ContainsFunc(s.tenants[namespace.Name], func(l listing) bool { return l.wanted })
		// On an existing cluster, a namespace that an Application has only adopted may hold anything.
		adopted := h.pruner != nil && rec.Platform.Existing.On &&
			namespace.CreationTimestamp.Before(&h.pruner.CreationTimestamp)
		if h.pruner != nil {
			shared := slices.ContainsFunc(s.tenants[namespace.Name], func(l listing) bool { return l.app != h.pruner })
			h.guarded = hasData[namespace.Name] || adopted || shared && s.leaving[argocd.Ref(h.pruner)]
		}
		// Only one that a guard has kept, and that an Application made, is ever ours to delete.
		if pkg, _ := origin(namespace); pkg == "" && (!h.guarded || adopted) {
			h.pkg = ""
		}
		all = append(all, h)
	}
	return all
}

// holder looks up an object, and the objects that make it.
func (s *survey) holder(ref kube.Ref, object metav1.Object, makers []kube.Ref) holder {
	h := holder{ref: ref, object: object}
	h.pkg, h.maker = origin(object)
	makers = append([]kube.Ref{h.maker}, makers...)
	own := s.listings[ref]
	// Operators copy annotations to what they make, and Argo CD heeds only one that names the object that it is on.
	instance, target, _ := strings.Cut(object.GetAnnotations()[argocd.TrackingAnnotation], ":")
	if strings.HasPrefix(target, "/"+ref.Kind+":") && strings.HasSuffix(target, "/"+ref.Name) {
		app := s.byInstance[instance]
		// On an existing cluster, an Argo CD elsewhere may track what is not ours.
		ours := !s.rec.Platform.Existing.On || s.plans(instance) ||
			h.pkg != "" || object.GetAnnotations()[undoAnnotation] != ""
		h.orphaned = app == nil && len(own) == 0 && ours
		if app != nil && !slices.ContainsFunc(own, func(l listing) bool { return l.app == app }) {
			own = append(slices.Clone(own), listing{app, true}) // a broken Application's status may not list it
		}
	}
	note := func(l listing) (ours bool) {
		pkg := s.packages[argocd.Ref(l.app)]
		if pkg != "" && (l.wanted || !h.wanted) {
			h.pkg = pkg
		}
		h.wanted = h.wanted || l.wanted
		return pkg != ""
	}
	for _, maker := range makers {
		for _, l := range s.listings[maker] {
			if note(l) {
				h.maker = maker
			}
			h.ownerLeaves = h.ownerLeaves || s.leaving[argocd.Ref(l.app)] && slices.Contains(owners(object), maker)
		}
	}
	for _, l := range own {
		if note(l) && (h.pruner == nil || s.byInstance[instance] == l.app) {
			h.pruner = l.app
		}
	}
	return h
}

// plans reports whether an installed package has an Application of a name.
func (s *survey) plans(name string) bool {
	return slices.ContainsFunc(s.rec.Packages, func(pkg record.Package) bool {
		return slices.ContainsFunc(pkg.Applications, func(ref kube.Ref) bool { return ref.Name == name })
	})
}

// origin returns what an earlier run noted of an object.
func origin(object metav1.Object) (pkg string, maker kube.Ref) {
	uid, rest, _ := strings.Cut(object.GetAnnotations()[originAnnotation], " ")
	if uid != string(object.GetUID()) {
		return "", maker
	}
	maker.Namespace = object.GetNamespace()
	maker.Kind, maker.Name, _ = strings.Cut(rest, " ")
	return object.GetAnnotations()[packageAnnotation], maker
}

// makers returns the objects that a claim may have been made for: its owners, the StatefulSets with a template
// of its name, and their owners. A StatefulSet counts however many replicas it has now.
func (s *survey) makers(claim *corev1.PersistentVolumeClaim) []kube.Ref {
	makers := owners(claim)
	stem := strings.TrimRight(claim.Name, "0123456789")
	if stem == claim.Name || !strings.HasSuffix(stem, "-") {
		return makers
	}
	// The name is TEMPLATE-STATEFULSET-ORDINAL, and both names may have dashes.
	stem = strings.TrimSuffix(stem, "-")
	for i := range stem {
		if stem[i] != '-' {
			continue
		}
		ref := kube.Ref{Kind: "StatefulSet", Namespace: claim.Namespace, Name: stem[i+1:]}
		template := func(template corev1.PersistentVolumeClaim) bool { return template.Name == stem[:i] }
		set := s.cluster.StatefulSets.Get(ref.Namespace, ref.Name)
		if set != nil && slices.ContainsFunc(set.Spec.VolumeClaimTemplates, template) {
			makers = append(append(makers, ref), owners(set)...)
		}
	}
	return makers
}

// owners leaves out pods and workflows, whose claims are scratch space that is meant to go with them.
func owners(object metav1.Object) (refs []kube.Ref) {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind != "Pod" && owner.Kind != "Workflow" {
			refs = append(refs, kube.Ref{Kind: owner.Kind, Namespace: object.GetNamespace(), Name: owner.Name})
		}
	}
	return refs
}

// Packages returns the packages that the claims in a namespace came with.
func Packages(cluster *observe.Observer, namespace string) (packages []string) {
	for _, claim := range cluster.Claims.All() {
		if pkg, _ := origin(claim); pkg != "" && claim.Namespace == namespace {
			packages = append(packages, pkg)
		}
	}
	return packages
}
