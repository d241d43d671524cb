package check

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

// checkSchemas holds each object, and each Application that is no other's object, to its schema.
func checkSchemas(apps []*application, checkers map[string]*schema.Checker, options Options) findings {
	var objects []*object
	for _, app := range apps {
		if !app.direct && (app.parent == nil || app.Generated && app.checked()) {
			objects = append(objects, app.self)
		}
		if app.checked() {
			objects = append(objects, app.objects...)
		}
	}
	defaulters, found := defaultersOf(apps, options), make([]findings, len(objects))
	var (
		group sync.WaitGroup
		next  atomic.Int64
	)
	for range min(runtime.GOMAXPROCS(0), len(objects)) {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(objects)); i = next.Add(1) - 1 {
				checker := checkers[objects[i].app.site]
				if objects[i] == objects[i].app.self {
					checker = checkers[local]
				}
				found[i] = checkSchema(objects[i], checker, defaulters)
			}
		})
	}
	group.Wait()
	return slices.Concat(found...)
}

func checkSchema(o *object, checker *schema.Checker, defaulters defaulters) (found findings) {
	if !o.applied {
		found.skip(o, o.title(), "Argo CD never applies it")
		return found
	}
	problems := checker.Check(o.Document).Under(schema.RuleInvalid)
	if o.judged = checker.Knows(o.Document); !o.judged && o.known {
		found.skip(o, "the kind "+kindOf(o.ID), "only the types of its fields are known")
	}
	if !o.judged && o.ID.Name == "" && yamldoc.String(o.Node, "metadata", "generateName") == "" {
		problems.Rule(schema.RuleInvalid).Errorf(o.At(nil), "the %s has no metadata.name", o.ID.Kind)
	}
	incomplete := slices.ContainsFunc(problems, lacksField)
	for _, p := range problems {
		one := found.adopt(o, p)
		// A patch may have broken an Application of any package, and it is applied as it is.
		one.always = o == o.app.self && o.app.parent == nil
		switch {
		case p.Severity != problem.Error || o.ID.Group == argoGroup && strings.HasPrefix(o.ID.Kind, "App"):
		case p.Rule == schema.RuleAPIVersion:
			// A chart may choose by the APIs that the cluster has.
			one.doubtful = one.doubtful || o.app.readsChart() || defaulters.customized
		case incomplete && o.isOverlay():
			one.Severity, one.Message = problem.Warning, one.Message+", unless the object exists already"
		case lacksField(p) && defaulters.groups[o.ID.Group]:
			one.Severity, one.Message = problem.Warning, one.Message+", unless its webhook fills that in"
		case incomplete:
			one.doubtful = one.doubtful || defaulters.mayComplete(o)
		}
	}
	return found
}

func lacksField(p problem.Problem) bool {
	return p.Rule == schema.RuleInvalid && strings.Contains(p.Message, "Required value")
}

func kindOf(id yamldoc.Identity) string { return strings.TrimSuffix(id.Kind+"."+id.Group, ".") }

// isOverlay reports whether it may have only the fields to change in an object that something else makes.
func (o *object) isOverlay() bool {
	return o.component != "" || o.rival != nil && o.rival.File != o.File ||
		o.hasOption("ServerSideApply=true") && (o.hasOption("Validate=false") || o.ID.Namespace == "kube-system")
}

// defaulters is what may add fields to an object before the API server validates it.
type defaulters struct {
	// groups are the custom ones that a mutating webhook of the tree names.
	groups map[string]bool
	// unseen says that there may be webhooks for pods and custom resources, and customized for anything.
	unseen, customized bool
}

func defaultersOf(apps []*application, options Options) defaulters {
	d := defaulters{groups: map[string]bool{}, customized: options.Customized}
	for _, app := range apps {
		d.unseen = d.unseen || app.unrendered != "" && !app.Package.Builtin
		for _, o := range app.objects {
			if o.ID.Group != "admissionregistration.k8s.io" || !strings.HasPrefix(o.ID.Kind, "Mutating") {
				continue
			}
			d.unseen, d.customized = true, d.customized || o.ID.Kind == "MutatingAdmissionPolicy"
			for _, webhook := range yamldoc.Items(yamldoc.Get(o.Node, "webhooks")) {
				for _, rule := range yamldoc.Items(yamldoc.Get(webhook, "rules")) {
					for _, group := range yamldoc.Items(yamldoc.Get(rule, "apiGroups")) {
						d.groups[group.Value] = isCustom(group.Value)
						d.customized = d.customized || group.Value == "*" || group.Value == "apps"
					}
				}
			}
		}
	}
	return d
}

func (d defaulters) mayComplete(o *object) bool {
	return d.customized || d.unseen && (o.is("", "Pod") || isCustom(o.ID.Group))
}

func isCustom(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}
