package survey

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// holdsSettings reports whether an object configures a repository's own Argo CD, by itself or through its operator.
func holdsSettings(object yamldoc.Document) bool {
	return object.Kind() == "ConfigMap" && object.Name() == "argocd-cm" || object.Kind() == "ArgoCD"
}

// settings returns those of the repositories' own Argo CD that decide how sources render, compare and count as healthy.
func settings(roots []root, rendered tree.Tree, indexes []*index) map[string]string {
	found := map[string]string{}
	for _, r := range roots {
		addSettings(found, r.Document)
	}
	for _, app := range rendered {
		for _, object := range app.Objects {
			if app.Exclusion == tree.Replaces {
				addSettings(found, object)
			}
		}
	}
	if len(found) == 0 {
		return writtenSettings(indexes)
	}
	return withOwnOptions(found)
}

func addSettings(found map[string]string, object yamldoc.Document) {
	if !holdsSettings(object) {
		return
	}
	spec := yamldoc.Get(object.Node, "spec")
	addKeys(found, yamldoc.Get(object.Node, "data"))
	addKeys(found, yamldoc.Get(spec, "extraConfig"))
	if options := yamldoc.String(spec, "kustomizeBuildOptions"); options != "" {
		found[plan.BuildOptionsKey] = options
	}
	for _, check := range yamldoc.Items(yamldoc.Get(spec, "resourceHealthChecks")) {
		kind := strings.TrimPrefix(yamldoc.String(check, "group")+"_"+yamldoc.String(check, "kind"), "_")
		if key := "resource.customizations.health." + kind; len(validation.IsConfigMapKey(key)) == 0 {
			found[key] = yamldoc.String(check, "check")
		}
	}
}

func addKeys(found map[string]string, mapping *yaml.Node) {
	for key, value := range yamldoc.Pairs(mapping) {
		isTaken := strings.HasPrefix(key.Value, "resource.customizations") ||
			slices.Contains([]string{plan.BuildOptionsKey, "helm.valuesFileSchemes", "resource.compareoptions"}, key.Value)
		if isTaken && value.Value != "" && len(validation.IsConfigMapKey(key.Value)) == 0 {
			found[key.Value] = value.Value
		}
	}
}

// writtenSettings is for an Argo CD that the tree does not install, or that cannot be rendered here. It takes the
// first mapping in any file that has build options, as argocd-cm and the values of Argo CD's chart do.
func writtenSettings(indexes []*index) map[string]string {
	found := map[string]string{}
	for _, x := range indexes {
		for _, doc := range x.mentioning(plan.BuildOptionsKey) {
			yamldoc.Walk(doc.Node, func(node *yaml.Node) {
				if len(found) == 0 && yamldoc.String(node, plan.BuildOptionsKey) != "" {
					addKeys(found, node)
				}
			})
		}
	}
	return withOwnOptions(found)
}

// withOwnOptions keeps the build options that packages rely on, and drops a path that only another image has.
func withOwnOptions(found map[string]string) map[string]string {
	helmCommand := regexp.MustCompile(`--helm-command[= ]+\S+`)
	options := strings.Fields(helmCommand.ReplaceAllString(found[plan.BuildOptionsKey], ""))
	options = slices.DeleteFunc(options, func(option string) bool { return option == "--enable-helm" })
	if delete(found, plan.BuildOptionsKey); len(options) > 0 {
		found[plan.BuildOptionsKey] = strings.Join(append(options, "--enable-helm"), " ")
	}
	return found
}
