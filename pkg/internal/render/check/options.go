package check

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const createNamespace = "CreateNamespace=true"

// syncOption is one that Argo CD reads, from an Application's syncOptions or from an object's annotation.
type syncOption struct {
	values                  string
	ofApplication, ofObject bool
}

func syncOptions() map[string]syncOption {
	const flag = "true false"
	return map[string]syncOption{
		"ApplyOutOfSyncOnly":          {flag, true, false},
		"ClientSideApplyMigration":    {flag, true, false},
		"CreateNamespace":             {flag, true, false},
		"Delete":                      {flag + " confirm", true, true},
		"FailOnSharedResource":        {flag, true, false},
		"Force":                       {flag, false, true},
		"Prune":                       {flag + " confirm", true, true},
		"PruneLast":                   {flag, true, true},
		"PrunePropagationPolicy":      {"foreground background orphan", true, false},
		"Replace":                     {flag, true, true},
		"RespectIgnoreDifferences":    {flag, true, false},
		"ServerSideApply":             {flag, true, true},
		"SkipDryRunOnMissingResource": {flag, true, true},
		"Validate":                    {flag, true, true},
	}
}

// whyIgnored says why Argo CD passes over a sync option. It compares whole texts, and reports no mistake.
func whyIgnored(text string, onObject bool) string {
	known := syncOptions()
	name, value, _ := strings.Cut(text, "=")
	option, exists := known[name]
	switch values := strings.Fields(option.values); {
	case name == "ServerSideDiff":
		return "it belongs in the Application's annotation argocd.argoproj.io/compare-options"
	case !exists:
		return "there is no such option" + problem.Suggest(name, slices.Collect(maps.Keys(known)))
	case strings.Contains(value, ","):
		return "write each option as an item of its own"
	case !slices.Contains(values, value):
		return "write " + name + "=" + strings.Join(values, " or "+name+"=")
	case value == "false" && (!option.ofObject || !option.ofApplication): // That is the default anyway.
	case onObject && !option.ofObject:
		return "it belongs in the Application's spec.syncPolicy.syncOptions"
	case !onObject && !option.ofApplication:
		return "it belongs in an object's annotation " + optionsAnnotation
	}
	return ""
}

func checkSyncOptions(app *application, policy *yaml.Node) (found findings) {
	for _, node := range yamldoc.Items(yamldoc.Get(policy, "syncOptions")) {
		if why := whyIgnored(node.Value, false); why != "" && (!app.IsSet() || !strings.Contains(node.Value, "{{")) {
			found.warnf("sync-option", app.self, node, "has the sync option %q, which Argo CD ignores: %s", node.Value, why)
		}
	}
	return found
}

func checkSyncPolicy(app *application) (found findings) {
	finalizers := []string{
		argo.ResourcesFinalizerName, argo.ForegroundPropagationPolicyFinalizer, argo.BackgroundPropagationPolicyFinalizer,
	}
	for _, node := range yamldoc.Items(yamldoc.Get(app.Node, "metadata", "finalizers")) {
		if hint := problem.Suggest(node.Value, finalizers); hint != "" && !slices.Contains(finalizers, node.Value) {
			found.warnf("argocd-annotation", app.self, node,
				"has the finalizer %q, which nothing removes, so it could never be deleted%s", node.Value, hint)
		}
	}
	if app.parent == nil || app.Generated { // Any other is checked as its parent's object.
		found = append(found, checkAnnotations(app.self)...)
	}
	policy := yamldoc.Get(app.Node, "spec", "syncPolicy")
	found = append(found, checkSyncOptions(app, policy)...)
	if node := yamldoc.Get(policy, "managedNamespaceMetadata"); node != nil && len(node.Content) > 0 &&
		!app.hasOption(createNamespace) {
		found.warnf(ruleIgnored, app.self, node, "has managedNamespaceMetadata, which needs the sync option "+createNamespace)
	}
	for _, key := range []string{"duration", "maxDuration"} {
		text := yamldoc.String(policy, "retry", "backoff", key)
		_, notSeconds := strconv.Atoi(text)
		if _, err := time.ParseDuration(text); text != "" && err != nil && notSeconds != nil {
			found.warnf(ruleIgnored, app.self, nearest(policy, "retry", "backoff", key),
				"cannot retry after %q: write a duration such as 30s or 2m", text)
		}
	}
	return found
}

// annotationValues has the annotations that steer a sync, with the values of those that take a list of words.
func annotationValues() map[string]string {
	return map[string]string{
		"sync-options":       "",
		"sync-wave":          "",
		"hook":               "PreSync Sync PostSync SyncFail Skip PreDelete PostDelete",
		"hook-delete-policy": "HookSucceeded HookFailed BeforeHookCreation",
		"compare-options": "IgnoreExtraneous ServerSideDiff=true ServerSideDiff=false " +
			"IncludeMutationWebhook=true IncludeMutationWebhook=false",
	}
}

func checkAnnotations(o *object) (found findings) {
	for key, value := range yamldoc.Pairs(yamldoc.Get(o.Node, "metadata", "annotations")) {
		if strings.HasPrefix(key.Value, "argo") {
			found = append(found, checkAnnotation(o, key.Value, value)...)
		}
	}
	return found
}

func checkAnnotation(o *object, key string, at *yaml.Node) (found findings) {
	const prefix, rule = "argocd.argoproj.io/", "argocd-annotation"
	domain, name, _ := strings.Cut(key, "/")
	words, known := annotationValues()[name]
	switch ours := domain+"/" == prefix; {
	case !ours && known && problem.Suggest(domain+"/", []string{prefix}) != "":
		found.warnf(rule, o, at, "has the annotation %s, which Argo CD ignores (did you mean %q?)", key, prefix+name)
	case !ours:
	case !known:
		if hint := problem.Suggest(name, slices.Collect(maps.Keys(annotationValues()))); hint != "" {
			found.warnf(rule, o, at, "has the annotation %s, which Argo CD ignores%s", key, hint)
		}
	case name == "sync-wave":
		if _, err := strconv.Atoi(at.Value); err != nil && yamldoc.String(at) != "" {
			found.warnf(rule, o, at, "has the sync wave %q, which Argo CD ignores: write a whole number", at.Value)
		}
	case name == "sync-options":
		for _, text := range o.listed(key) {
			if why := whyIgnored(text, true); why != "" {
				found.warnf("sync-option", o, at, "has the sync option %q, which Argo CD ignores: %s", text, why)
			}
		}
	default:
		for _, text := range o.listed(key) {
			if values := strings.Fields(words); !slices.Contains(values, text) {
				found.warnf(rule, o, at, "has the %s %q, which Argo CD does not know%s", name, text,
					cmp.Or(problem.Suggest(text, values), ": use one of "+strings.Join(values, ", ")))
			}
		}
	}
	return found
}
