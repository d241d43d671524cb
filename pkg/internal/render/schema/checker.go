// Package schema checks documents against the schemas of CustomResourceDefinitions,
// as an API server would, and says where each fault is.
package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// Checker knows a set of CRDs, and reads each when it first meets an object of its kind.
// It is safe for concurrent use.
type Checker struct {
	mutex sync.RWMutex
	crds  map[groupKind]lazyCRD
}

type groupKind struct{ group, kind string }

type lazyCRD struct {
	at         problem.Place
	namespaced bool
	load       func() ([]*version, error)
}

// New returns a Checker that knows Argo CD's Application, ApplicationSet and AppProject.
func New(_ string) *Checker {
	c := &Checker{crds: map[groupKind]lazyCRD{}}
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		c.add(groupKind{"argoproj.io", kind}, problem.Place{}, true, func() ([]byte, error) {
			text, ok := core.CRD(kind)
			if !ok {
				return nil, fmt.Errorf("this binary has no CRD for %s", kind)
			}
			return text, nil
		})
	}
	return c
}

func (c *Checker) add(name groupKind, at problem.Place, namespaced bool, read func() ([]byte, error)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.crds[name] = lazyCRD{at, namespaced, sync.OnceValues(func() ([]*version, error) {
		text, err := read()
		if err != nil {
			return nil, err
		}
		var crd struct{ Spec struct{ Versions []*version } }
		err = json.Unmarshal(text, &crd)
		return slices.DeleteFunc(crd.Spec.Versions, func(v *version) bool { return v == nil || !v.Served }), err
	})}
}

// AddCRD learns a CustomResourceDefinition, in place of an earlier one for the same kind, and ignores
// any other document. The document must not change afterwards. Check reports a fault inside its schema.
func (c *Checker) AddCRD(doc yamldoc.Document) problem.List {
	if doc.Kind() != "CustomResourceDefinition" || !strings.HasPrefix(doc.APIVersion(), "apiextensions.k8s.io/") {
		return nil
	}
	var problems problem.List
	name := groupKind{yamldoc.String(doc.Node, "spec", "group"), yamldoc.String(doc.Node, "spec", "names", "kind")}
	switch {
	case doc.APIVersion() != "apiextensions.k8s.io/v1":
		problems.Errorf(doc.At(yamldoc.Get(doc.Node, "apiVersion")),
			"CustomResourceDefinition %s: %s is not served: use apiextensions.k8s.io/v1", doc.Name(), doc.APIVersion())
	case name.group == "" || name.kind == "" || len(yamldoc.Items(yamldoc.Get(doc.Node, "spec", "versions"))) == 0:
		problems.Errorf(doc.At(nil),
			"CustomResourceDefinition %s needs spec.group, spec.names.kind and spec.versions", doc.Name())
	default:
		namespaced := yamldoc.String(doc.Node, "spec", "scope") != "Cluster"
		c.add(name, doc.At(nil), namespaced, func() ([]byte, error) { return json.Marshal(yamldoc.Value(doc.Node)) })
	}
	return problems
}

// Check returns warnings for a document's unknown fields, and errors for what an API server would refuse.
// It returns nothing for a kind whose CRD it does not know. It does not evaluate CEL rules.
func (c *Checker) Check(doc yamldoc.Document) problem.List {
	group, name, _ := strings.Cut(doc.APIVersion(), "/")
	c.mutex.RLock()
	crd, known := c.crds[groupKind{group, doc.Kind()}]
	c.mutex.RUnlock()
	if !known {
		return nil
	}
	w := walker{doc: doc}
	versions, err := crd.load()
	if err != nil {
		w.problems.Errorf(crd.at, "the CustomResourceDefinition of %s is not valid: %v", doc.Kind(), err)
		return w.problems
	}
	var served []string
	for _, w.version = range versions {
		if w.version.Name == name {
			w.resource()
			return w.problems
		}
		served = append(served, group+"/"+w.version.Name)
	}
	if at := yamldoc.Get(doc.Node, "apiVersion"); len(served) == 0 {
		w.fail(at, "", "its CRD serves no version")
	} else {
		w.fail(at, "", "%s is not served: use %s", doc.APIVersion(), strings.Join(served, " or "))
	}
	return w.problems
}

// Knows reports whether Check is a verdict on a document.
func (c *Checker) Knows(doc yamldoc.Document) bool {
	_, known := c.Namespaced(doc.Identity("").Group, doc.Kind())
	return known
}

// Namespaced reports whether the objects of a kind are in namespaces, and whether the kind is known at all.
func (c *Checker) Namespaced(group, kind string) (namespaced, known bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	crd, known := c.crds[groupKind{group, kind}]
	return crd.namespaced, known
}
