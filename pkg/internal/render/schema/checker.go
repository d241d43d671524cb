// Package schema gives the API server's verdict on a document, with no cluster, and says where each fault is.
// It runs the server's own code: Kubernetes's for built-in kinds, and apiextensions-apiserver's for the rest.
package schema

import (
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/hook"
	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/ignore"
	api "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// The rules, by which a user silences a problem.
const (
	// RuleInvalid is for what the API server cannot decode, or finds invalid.
	RuleInvalid = "invalid-object"
	// RuleUnknownField is for a field that the API server would drop.
	RuleUnknownField = "unknown-field"
	// RuleAPIVersion is for an API version that is not served.
	RuleAPIVersion = "api-version"
	// RuleUnknownKind is for a kind that a built-in API group does not have.
	RuleUnknownKind = "unknown-kind"
	// RuleClusterSetting is for what a cluster refuses unless its API server's flags allow it.
	RuleClusterSetting = "cluster-setting"
	// RuleImmutable is for a change that an existing object cannot take. Only CheckUpdate reports it.
	RuleImmutable = "immutable-field"
)

// Rules returns the rules that Check reports.
func Rules() []string {
	return []string{RuleInvalid, RuleUnknownField, RuleAPIVersion, RuleUnknownKind, RuleClusterSetting}
}

// Checker knows the built-in kinds and a set of CRDs, and reads each when it first meets an object of its kind.
// It is safe for concurrent use.
type Checker struct {
	builtins func() *builtins
	// compiled lets the copies of a CRD share one definition.
	compiled memo[digest, *definition]

	mutex sync.RWMutex
	crds  map[api.GroupKind][]lazyCRD
}

type lazyCRD struct {
	namespaced bool
	load       func() *definition
}

// New returns a Checker for a version of Kubernetes, or for the default one if it is empty.
// It knows Argo CD's Application, ApplicationSet and AppProject.
//
// Kubernetes keeps its feature gates for the whole process, so Checkers that are in use together
// should be for one version.
func New(kubeVersion string) *Checker {
	c := &Checker{
		builtins: sync.OnceValue(func() *builtins { return newBuiltins(minorOf(kubeVersion)) }),
		crds:     map[api.GroupKind][]lazyCRD{},
	}
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		c.add(api.GroupKind{Group: "argoproj.io", Kind: kind}, true, func() []byte {
			text, _ := core.CRD(kind)
			return text
		})
	}
	return c
}

// Clone returns a Checker for another cluster of the same version, which knows the CRDs that this one has so far.
func (c *Checker) Clone() *Checker {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	clone := &Checker{builtins: c.builtins, crds: map[api.GroupKind][]lazyCRD{}}
	for name, crds := range c.crds {
		clone.crds[name] = slices.Clone(crds)
	}
	return clone
}

func (c *Checker) add(name api.GroupKind, namespaced bool, read func() []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.crds[name] = append(c.crds[name], lazyCRD{namespaced, sync.OnceValue(func() *definition {
		text := read()
		return c.compiled.get(digestOf(text), func() *definition { return newDefinition(text) })
	})})
}

// AddCRD learns a CustomResourceDefinition, and ignores any other document. The document must not change afterwards.
// If there is no kind to learn from it, AddCRD returns what Check says of it. Only Check validates the others.
func (c *Checker) AddCRD(doc yamldoc.Document) problem.List {
	if gvkOf(doc).GroupKind() != (api.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}) {
		return nil
	}
	spec := yamldoc.Get(doc.Node, "spec")
	name := api.GroupKind{Group: yamldoc.String(spec, "group"), Kind: yamldoc.String(spec, "names", "kind")}
	if gvkOf(doc).Version != "v1" || name.Group == "" || name.Kind == "" {
		return c.Check(doc)
	}
	c.add(name, yamldoc.String(spec, "scope") != "Cluster", func() []byte { return jsonOf(doc.Node) })
	return nil
}

// Check returns errors for what the API server would refuse to create, and warnings for what it would drop
// or might refuse. It returns nothing for a kind whose CRD it does not know.
func (c *Checker) Check(doc yamldoc.Document) problem.List {
	problems := c.judge(doc, func(r *report, k kind) { k.create(r) })
	if len(problems) > 0 && neverApplied(doc) {
		for i := range problems {
			problems[i].Severity = problem.Warning
		}
	}
	return problems
}

// CheckUpdate returns what the API server would refuse only because the object exists as old: changes to immutable
// fields, and to those that a CRD's transition rules guard. Both documents are manifests, not live objects.
func (c *Checker) CheckUpdate(old, updated yamldoc.Document) problem.List {
	problems := c.judge(updated, func(r *report, k kind) { k.update(r, old) })
	return slices.DeleteFunc(problems, func(p problem.Problem) bool { return p.Rule != RuleImmutable })
}

// kind is one version of a kind, as an API server serves it.
type kind interface {
	create(r *report)
	update(r *report, old yamldoc.Document)
}

// judge finds a document's kind and asks it. Of several CRDs for the kind, any might be the one in the cluster,
// so one that accepts the document decides. Otherwise the last one does.
func (c *Checker) judge(doc yamldoc.Document, ask func(*report, kind)) problem.List {
	with := func(find func(*report) kind) problem.List {
		r := &report{doc: doc}
		r.guard(func() {
			if k := find(r); k != nil {
				ask(r, k)
			}
		})
		return r.problems
	}
	crds := c.crdsOf(gvkOf(doc).GroupKind())
	if len(crds) == 0 {
		return with(c.builtins().find)
	}
	var best problem.List
	asked := map[*definition]bool{}
	for _, crd := range slices.Backward(crds) {
		if d := crd.load(); !asked[d] {
			problems := with(d.find)
			if len(problems) == 0 {
				return nil
			}
			if len(asked) == 0 || best.Err() != nil && problems.Err() == nil {
				best = problems
			}
			asked[d] = true
		}
	}
	return best
}

func (c *Checker) crdsOf(name api.GroupKind) []lazyCRD {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.crds[name]
}

// Knows reports whether Check is a full verdict on a document. It is not for a kind whose CRD is missing or broken,
// nor for the few built-in kinds that are only decoded.
func (c *Checker) Knows(doc yamldoc.Document) bool {
	r := &report{doc: doc}
	if crds := c.crdsOf(gvkOf(doc).GroupKind()); len(crds) > 0 {
		return crds[len(crds)-1].load().find(r) != nil || r.problems.Err() != nil
	}
	k, found := c.builtins().find(r).(*builtin)
	return found && k.validation.create != nil || r.problems.Err() != nil
}

// Namespaced reports whether the objects of a kind are in namespaces, and whether the kind is known at all.
func (c *Checker) Namespaced(group, kind string) (namespaced, known bool) {
	name := api.GroupKind{Group: group, Kind: kind}
	if crds := c.crdsOf(name); len(crds) > 0 {
		return crds[len(crds)-1].namespaced, true
	}
	known = slices.ContainsFunc(c.builtins().releases[kind], func(r release) bool { return r.Group == group })
	return known && !clusterScoped(kind), known
}

// neverApplied reports whether Argo CD leaves an object out of each sync, as it does a chart's tests.
func neverApplied(doc yamldoc.Document) bool {
	object := doc.Unstructured()
	deletionHook := slices.ContainsFunc([]string{"argocd.argoproj.io/hook", "helm.sh/hook"}, func(key string) bool {
		return strings.Contains(strings.ToLower(object.GetAnnotations()[key]), "delete")
	})
	return hook.Skip(object) || ignore.Ignore(object) && !deletionHook
}
