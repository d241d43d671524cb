package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// BuildOptionsKey is the setting of Argo CD that has the flags of kustomize build.
const BuildOptionsKey = "kustomize.buildOptions"

const (
	applicationHealthKey = "resource.customizations.health.argoproj.io_Application"
	setHealthKey         = "resource.customizations.health.argoproj.io_ApplicationSet"

	// skippedIsHealthy goes before the health check of an Application, so that no sync wave waits for a skipped one.
	skippedIsHealthy = `local skipped = (obj.metadata.annotations or {})["` + SkippedAnnotation + `"]
if skipped ~= nil then
  return {status = "Healthy", message = "Skipped: " .. skipped}
end
`
	// A set that also has Applications for other clusters would be Degraded. A run judges each set by itself.
	setIsHealthy = `return {status = "Healthy"}` + "\n"
)

// takeOver gives the core's Argo CD the settings of the repositories' own, and what skipping needs.
func (p *planner) takeOver() {
	survey := p.plan.Overrides.Survey
	if survey == nil {
		return
	}
	for _, object := range p.plan.Core[core.ArgoCD] {
		get := func(key string) string { return yamldoc.String(object.Node, "data", key) }
		set := func(key, value string) { yamldoc.Set(object.Node, yamldoc.Scalar(value), "data", key) }
		switch object.Kind() + " " + object.Name() {
		case "ConfigMap argocd-cm":
			for _, key := range slices.Sorted(maps.Keys(survey.Settings)) {
				// The core's other settings guard volumes.
				if get(key) == "" || key == BuildOptionsKey || key == applicationHealthKey {
					set(key, survey.Settings[key])
				}
			}
			set(applicationHealthKey, skippedIsHealthy+cmp.Or(get(applicationHealthKey), setIsHealthy))
			set(setHealthKey, setIsHealthy)
		case "ConfigMap argocd-cmd-params-cm":
			const key = "applicationsetcontroller.global.preserved.annotations"
			set(key, strings.TrimPrefix(get(key)+",argocd.argoproj.io/skip-reconcile,"+SkippedAnnotation, ","))
		}
	}
}

// addLogins puts the user's Secrets among the core's objects, which are applied directly and never printed.
func (p *planner) addLogins() {
	for _, file := range p.plan.Overrides.Repositories.Logins {
		docs, problems := yamldoc.Decode(file.Name, file.Data)
		if p.problems.Add(problems); len(docs)+len(problems) == 0 {
			p.problems.Errorf(problem.Place{File: file.Name}, "holds no Secret")
		}
		for _, doc := range docs {
			secretType := load.SecretType(doc)
			taken := slices.ContainsFunc(p.plan.Core[core.ArgoCD], func(object yamldoc.Document) bool {
				return object.Kind() == "Secret" && object.Name() == doc.Name()
			})
			switch {
			case secretType != "repository" && secretType != "repo-creds":
				p.problems.Errorf(doc.At(nil), "a login is a Secret of v1 with the label %s: repository, or repo-creds",
					load.SecretTypeLabel)
			case taken || len(validation.IsDNS1123Subdomain(doc.Name())) > 0:
				p.problems.Errorf(doc.At(nil), "the Secret's name %q is taken or not valid: choose another", doc.Name())
			case yamldoc.Get(doc.Node, "stringData", "url") == nil && yamldoc.Get(doc.Node, "data", "url") == nil:
				p.problems.Errorf(doc.At(nil), "Secret %s has no url, which says what the login is for", doc.Name())
			default:
				dropServerFields(doc.Node)
				yamldoc.Set(doc.Node, yamldoc.Scalar(argoNamespace), "metadata", "namespace")
				p.plan.Core[core.ArgoCD] = append(p.plan.Core[core.ArgoCD], doc)
			}
		}
	}
}

// StandInName is that of the Secret which gives the local cluster the name and labels of one of a repository's.
const StandInName = "idpbuilder-cluster"

func standIn(cluster *Cluster) (_ yamldoc.Document, needed bool) {
	if cluster == nil {
		return yamldoc.Document{}, false
	}
	secret := argoSecret(StandInName, "cluster",
		map[string]string{"name": cluster.Name, "server": redirect.InCluster, "config": "{}"})
	for field, values := range map[string]map[string]string{"labels": cluster.Labels, "annotations": cluster.Annotations} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			yamldoc.Set(secret.Node, yamldoc.Scalar(values[key]), "metadata", field, key)
		}
	}
	return secret, true
}

func argoSecret(name, secretType string, values map[string]string) yamldoc.Document {
	secret := kube.Secret(argoNamespace, name, values)
	secret.SetLabels(map[string]string{load.SecretTypeLabel: secretType})
	secret.SetAnnotations(map[string]string{}) // so that the order of the fields is fixed
	return yamldoc.Document{File: "core:" + core.ArgoCD, Node: yamldoc.NodeOf(secret.Object)}
}
