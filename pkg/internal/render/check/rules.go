package check

import (
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// Rule is a kind of finding. Its name never changes, since users silence findings by it.
type Rule struct{ Name, Summary string }

// The rules that the checks refer to in more than one place.
const (
	// RuleInput is for what is found while the flags and the packages are read and planned.
	RuleInput       = "input"
	ruleRender      = "render"
	ruleNotRendered = "not-rendered"
	ruleApplication = "invalid-application"
	ruleIgnored     = "ignored-setting"
)

// Rules returns every rule, in the order of docs/validate.md.
func Rules() []Rule {
	return []Rule{
		{RuleInput, "A flag, a file or a Package document is at fault"},
		{ruleRender, "A source or an ApplicationSet cannot be rendered"},
		{render.RuleDeprecated, "A kustomization has a deprecated field"},
		{ruleNotRendered, "An Application was not rendered in spite of --fetch"},

		{schema.RuleInvalid, "The API server would refuse an object"},
		{schema.RuleUnknownField, "A field is not in the object's schema"},
		{schema.RuleAPIVersion, "An API version is not served"},
		{schema.RuleUnknownKind, "A built-in group has no such kind"},
		{schema.RuleClusterSetting, "An object needs a setting that a default cluster lacks"},

		{"missing-configmap", "Nothing makes a ConfigMap"},
		{"missing-secret", "Nothing makes a Secret"},
		{"missing-key", "A ConfigMap or Secret lacks a key"},
		{"missing-serviceaccount", "Nothing makes a ServiceAccount"},
		{"missing-claim", "Nothing makes a PersistentVolumeClaim"},
		{"missing-service", "Nothing makes a Service"},
		{"missing-port", "A Service or a container lacks a port"},
		{"missing-namespace", "Nothing makes a Namespace"},
		{"missing-crd", "Nothing installs the CRD of a custom resource"},
		{"missing-role", "Nothing makes the role of a binding"},
		{"missing-class", "Nothing makes a storage, ingress, priority or runtime class"},
		{"missing-target", "Nothing makes a workload to scale, a Gateway, a secret store or an issuer"},
		{ruleImageTag, "A container would not run the image that is built for it"},
		{ruleUnusedImage, "Nothing names an image that is built"},
		{"empty-selector", "A selector matches no pod"},
		{"two-owners", "Two Applications deploy one object"},
		{render.RuleRepeated, "One source has an object twice"},
		{"core-object", "An Application would replace an object of the core"},
		{render.RuleNothing, "A source or a generator gives nothing"},
		{render.RuleNoCluster, "A clusters generator selects no cluster"},

		{ruleApplication, "Argo CD would refuse an Application's sources or destination"},
		{"no-namespace", "Neither an object nor its Application names a namespace"},
		{"cannot-apply", "An object cannot be applied in the way that Argo CD would apply it"},
		{"excluded-kind", "Argo CD is set to pass over a kind"},
		{tree.CycleRule, "Applications make each other"},
		{"name-clash", "Two Applications have one name"},
		{"application-namespace", "An Application is in a namespace where Argo CD does not look"},
		{"local-revision", "A cnoe:// directory is asked for a branch that it does not have"},
		{"missing-cluster", "Nothing registers a destination cluster"},
		{"missing-project", "Nothing makes an AppProject"},
		{"invalid-project", "An AppProject has a role, a window or a pattern that is not valid"},
		{"project-source", "The project does not allow a source"},
		{"project-destination", "The project does not allow a cluster or a namespace"},
		{"project-kind", "The project does not allow a kind"},
		{"sync-option", "Argo CD does not know a sync option"},
		{"argocd-annotation", "Argo CD does not know a hook, a wave, an annotation or a finalizer"},
		{ruleIgnored, "A field of an Application has no effect"},

		{"no-roots", "A repository has no Application to start from"},
		{"unread-root", "Nothing deploys an Application, and it cannot be read"},
		{"other-remote", "A URL looks like the repository's own, and is not one of its remotes"},
		{"unused-repository", "No Application reads a repository"},
		{"cluster-metadata", "A template reads a label or an annotation that its cluster lacks"},
		{"not-runnable", "A repository's published copy would not do what its working copy says"},
	}
}
