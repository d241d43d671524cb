package check

import (
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check/inventory"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

const (
	optionsAnnotation  = "argocd.argoproj.io/sync-options"
	hookAnnotation     = "argocd.argoproj.io/hook"
	helmHookAnnotation = "helm.sh/hook"
)

// object is one that an Application deploys, or the Application itself.
type object struct {
	inventory.Object
	app *application
	// known says that its kind is built in or has a CRD. One that is not is taken to be namespaced, as by Argo CD.
	known, namespaced bool
	// excluded says that Argo CD is set to pass over its kind.
	excluded bool
	// applied says that Argo CD applies it at some time, and appliedAtOnce that it does so in the first sync.
	applied, appliedAtOnce bool
	// rival is another Application's object of the same identity, and component the core's part that has one.
	rival     *object
	component string
	// judged says that it has been held to its schema.
	judged bool
}

// title names it in a message.
func (o *object) title() string {
	if o == o.app.self {
		return o.ID.Kind + " " + o.ID.Name
	} else if o.ID.Name == "" {
		return o.ID.Kind + " " + yamldoc.String(o.Node, "metadata", "generateName")
	}
	return o.String()
}

func (o *object) is(group, kind string) bool { return o.ID.Group == group && o.ID.Kind == kind }

func (o *object) annotation(key string) string {
	return yamldoc.String(o.Node, "metadata", "annotations", key)
}

// listed returns the values of an annotation that has them with commas between.
func (o *object) listed(key string) (values []string) {
	for value := range strings.SplitSeq(o.annotation(key), ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// hasOption reports whether it or its Application has a sync option.
func (o *object) hasOption(option string) bool {
	return o.app.hasOption(option) || slices.Contains(o.listed(optionsAnnotation), option)
}

// hooks returns the times at which it is applied, if it is a hook.
func (o *object) hooks() []string {
	if own := o.listed(hookAnnotation); len(own) > 0 {
		return own
	}
	return slices.DeleteFunc(o.listed(helmHookAnnotation), func(hook string) bool { return hook == "crd-install" })
}

func (o *object) schedule() {
	hooks := o.hooks()
	has := func(times ...string) bool {
		return slices.ContainsFunc(hooks, func(hook string) bool { return slices.Contains(times, hook) })
	}
	inSync := len(hooks) == 0 ||
		has("PreSync", "Sync", "PostSync", "pre-install", "pre-upgrade", "post-install", "post-upgrade")
	o.applied = !o.excluded && (inSync || has("SyncFail", "PreDelete", "PostDelete", "pre-delete", "post-delete"))
	o.appliedAtOnce = o.applied && inSync && o.app.syncsAtOnce()
}

// identify gives each Application its cluster and its objects. It returns a Checker for each cluster, with its CRDs.
func identify(p *plan.Plan, apps []*application, argoCD *argoCD, bare *schema.Checker) map[string]*schema.Checker {
	checkers := map[string]*schema.Checker{local: bare.Clone()}
	for _, app := range apps {
		if argoCD.locate(app); checkers[app.site] == nil {
			checkers[app.site] = bare.Clone()
		}
		for _, doc := range app.Objects {
			_ = checkers[app.site].AddCRD(doc) // Check reports its faults.
		}
	}
	type address struct {
		site string
		id   yamldoc.Identity
	}
	components, owned := map[address]string{}, map[address]*object{}
	for component, objects := range p.Core {
		for _, doc := range objects {
			components[address{local, doc.Identity("")}] = component
		}
	}
	for _, app := range apps {
		for _, doc := range app.Objects {
			o := newObject(app, doc, checkers[app.site], argoCD)
			at := address{app.site, o.ID}
			if app.objects = append(app.objects, o); !o.applied || o.ID.Name == "" || len(o.hooks()) > 0 {
				continue
			}
			if o.component = components[at]; owned[at] == nil {
				owned[at] = o
			} else if first := owned[at]; first.app.self.ID != app.self.ID && first.app.cluster.Server == app.cluster.Server {
				o.rival, first.rival = first, o
			}
		}
	}
	return checkers
}

func newObject(app *application, doc yamldoc.Document, checker *schema.Checker, argoCD *argoCD) *object {
	o := &object{app: app, Object: inventory.Object{Document: doc, ID: doc.Identity(app.destination())}}
	o.namespaced, o.known = checker.Namespaced(o.ID.Group, o.ID.Kind)
	if o.namespaced = o.namespaced || !o.known; !o.namespaced {
		o.ID.Namespace = ""
	}
	o.excluded = !app.direct && argoCD.excludes(o.ID, app.cluster.Server)
	o.schedule()
	return o
}
