package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	api "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// find returns the built-in kind of a document. It returns nil if there is none to ask,
// and reports why if the cluster cannot have it either.
func (b *builtins) find(r *report) kind {
	gvk := gvkOf(r.doc)
	releases := b.releases[gvk.Kind]
	i := slices.IndexFunc(releases, func(r release) bool { return r.GroupVersion == gvk.GroupVersion() })
	switch {
	case gvk.Kind == "" || r.doc.APIVersion() == "":
	case i >= 0:
		if b.serves(r, releases[i]) && b.scheme.Recognizes(gvk) {
			return b.kinds.get(gvk, func() *builtin { return b.newKind(gvk) })
		}
	case len(releases) > 0 && (b.groups[gvk.Group] || !strings.Contains(gvk.Group, ".")): // A CRD's group has a dot.
		b.unknownVersion(r, gvk)
	case b.groups[gvk.Group]:
		b.unknownKind(r, gvk)
	}
	return nil
}

func (b *builtins) serves(r *report, asked release) bool {
	switch {
	case b.minor < asked.introduced:
		r.apiVersion(problem.Error, RuleAPIVersion, "is not served before Kubernetes 1.%d: %s",
			asked.introduced, b.advice(r, "choose a later --kube-version"))
		return false
	case !asked.existsIn(b.minor):
		r.apiVersion(problem.Error, RuleAPIVersion, "was removed in Kubernetes 1.%d: %s",
			asked.removed, b.advice(r, "no version replaces it, so remove the object"))
		return false
	case asked.isAlpha() && b.longStable(r.doc.Kind()):
		b.unknownVersion(r, gvkOf(r.doc))
		return false
	case !asked.onByDefault():
		b.switchedOff(r)
	}
	return true
}

func (b *builtins) switchedOff(r *report) {
	r.apiVersion(problem.Warning, RuleClusterSetting, "is not served by default in Kubernetes 1.%d: %s",
		b.minor, b.advice(r, "turn it on with the API server's --runtime-config"))
}

// longStable reports whether a kind has been stable for so long that none of its alphas is left.
func (b *builtins) longStable(kind string) bool {
	const lifeOfAlpha = 3
	return slices.ContainsFunc(b.releases[kind], func(r release) bool {
		return r.isStable() && r.introduced+lifeOfAlpha <= b.minor
	})
}

// mayBeUnheardOf reports whether the cluster might have an API that this binary's Kubernetes has not yet,
// or has no more.
func (b *builtins) mayBeUnheardOf(gvk api.GroupVersionKind) bool {
	if !b.groups[gvk.Group] || !regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`).MatchString(gvk.Version) {
		return false
	}
	return b.minor > libraryMinor() || strings.Contains(gvk.Version, "alpha")
}

func (b *builtins) unknownVersion(r *report, gvk api.GroupVersionKind) {
	if b.mayBeUnheardOf(gvk) && !b.longStable(gvk.Kind) {
		b.switchedOff(r)
		return
	}
	r.apiVersion(problem.Error, RuleAPIVersion, "is not served for this kind in Kubernetes 1.%d: %s",
		b.minor, b.advice(r, "no version of it is, so remove the object"))
}

func (b *builtins) unknownKind(r *report, gvk api.GroupVersionKind) {
	suggestion := problem.Suggest(gvk.Kind, slices.Collect(maps.Keys(b.releases)))
	if suggestion != "" || !b.mayBeUnheardOf(gvk) {
		r.add(problem.Error, RuleUnknownKind, yamldoc.Get(r.doc.Node, "kind"), "",
			fmt.Sprintf("no matches for kind %q in version %q%s", gvk.Kind, r.doc.APIVersion(), suggestion))
	}
}

// advice names the API version that the cluster serves a document's kind in, in its own group if it can.
func (b *builtins) advice(r *report, otherwise string) string {
	served := slices.DeleteFunc(slices.Clone(b.releases[r.doc.Kind()]), func(r release) bool {
		return !r.existsIn(b.minor) || !r.onByDefault()
	})
	if len(served) == 0 {
		return otherwise
	}
	group := gvkOf(r.doc).Group
	return "use " + served[max(0, slices.IndexFunc(served, func(r release) bool { return r.Group == group }))].String()
}
