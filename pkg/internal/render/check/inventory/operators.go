package inventory

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// operators has the custom resources whose products are not known. An operator names what it makes after the
// resource, as db-app for db, or as a field of the resource says.
type operators struct {
	// named is by namespace and name, and mentioned by the text of a field.
	named     map[[2]string]string
	mentioned map[string]string
}

func (v *Inventory) addOperated(o Object) {
	if makesNothing(o.ID) {
		return
	}
	why := "the controller of " + o.String() + " may make it"
	if deploysAnything(o.ID) {
		v.Open(Any, Any, why)
		v.OpenKinds(Any, why)
		return
	}
	v.Open(podKind, o.ID.Namespace, why)
	v.operators.named[[2]string{o.ID.Namespace, o.ID.Name}] = why
	// What serves all the resources of a kind is named after that, as prometheus-operated is.
	v.operators.named[[2]string{o.ID.Namespace, strings.ToLower(o.ID.Kind)}] = why
	yamldoc.Walk(yamldoc.Get(o.Node, "spec"), func(node *yaml.Node) {
		for key, value := range yamldoc.Pairs(node) {
			if key.Value != "namespace" && value.Value != "" && len(value.Value) <= validation.DNS1123SubdomainMaxLength {
				v.operators.mentioned[value.Value] = why
			}
		}
	})
}

// maker says which operator may make a thing, if any.
func (o operators) maker(id yamldoc.Identity) string {
	if why := o.mentioned[id.Name]; why != "" || len(o.named) == 0 || len(id.Name) > validation.DNS1123SubdomainMaxLength {
		return why
	}
	starts, ends := []int{0}, []int{len(id.Name)}
	for i, r := range id.Name {
		if r == '-' || r == '.' {
			starts, ends = append(starts, i+1), append(ends, i)
		}
	}
	for _, start := range starts {
		for _, end := range ends {
			for _, namespace := range []string{id.Namespace, ""} {
				if why := o.named[[2]string{namespace, id.Name[start:max(start, end)]}]; why != "" && start < end {
					return why
				}
			}
		}
	}
	return ""
}

// makesNothing reports whether a kind is built in, or is known to only configure something.
func makesNothing(id yamldoc.Identity) bool {
	switch id.Group {
	case "monitoring.coreos.com":
		return !slices.Contains([]string{"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"}, id.Kind)
	case "argoproj.io":
		return slices.Contains([]string{"Application", "ApplicationSet", "AppProject", "Rollout", "AnalysisTemplate",
			"ClusterAnalysisTemplate"}, id.Kind)
	case gatewayGroup:
		return id.Kind != "Gateway"
	case "cert-manager.io", "external-secrets.io", "generators.external-secrets.io", "keda.sh", "cilium.io",
		"metallb.io", "traefik.io", "traefik.containo.us", "networking.istio.io", "security.istio.io":
		return true
	}
	return !strings.Contains(id.Group, ".") || strings.HasSuffix(id.Group, ".k8s.io")
}

// deploysAnything reports whether an object has a controller install a chart or a bundle, as an Application does.
func deploysAnything(id yamldoc.Identity) bool {
	return slices.Contains([]string{
		"HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io", "HelmChart.helm.cattle.io",
		"Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "Subscription.operators.coreos.com",
		"ClusterExtension.olm.operatorframework.io", "App.kappctrl.k14s.io", "PackageInstall.packaging.carvel.dev",
	}, id.Kind+"."+id.Group)
}
