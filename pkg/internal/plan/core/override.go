package core

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core/gotemplate"
)

// Override applies a --package-custom-file, which is a Go template, to a component's objects.
// Each object in it replaces the one of the same kind and name, or is added. The slice given is not changed.
func Override(
	objects []yamldoc.Document, component, file string, template []byte, p settings.Platform, c credentials.Credentials,
) ([]yamldoc.Document, problem.List) {
	const notAnObject = "not a Kubernetes object: it needs apiVersion, kind and metadata.name"
	values := gotemplate.ValuesOf(p)
	values.SelfSignedCert = string(c.CACert)
	docs, problems := gotemplate.Render(file, template, values)
	for _, doc := range docs {
		if doc.Node.Kind != yaml.MappingNode {
			problems.Errorf(doc.At(nil), notAnObject)
		}
	}
	if len(docs) == 0 && len(problems) == 0 {
		problems.Warnf(problem.Place{File: file}, "holds no object, so it changes nothing")
	}
	objects = slices.Clone(objects)
	for _, object := range yamldoc.Objects(docs) {
		if object.APIVersion() == "" || object.Kind() == "" || object.Name() == "" {
			problems.Errorf(object.At(nil), notAnObject)
			continue
		}
		if reason := unusable(component, object); reason != "" {
			problems.Warnf(object.At(nil), "%s %s is ignored: %s", object.Kind(), object.Name(), reason)
			continue
		}
		if object.Namespace() == "" && !clusterScoped(object.Kind()) {
			yamldoc.Set(object.Node, yamldoc.Scalar(NamespaceOf(component)), "metadata", "namespace")
		}
		at := slices.IndexFunc(objects, func(old yamldoc.Document) bool {
			sameNamespace := old.Namespace() == "" || old.Namespace() == object.Namespace()
			return old.Kind() == object.Kind() && old.Name() == object.Name() && sameNamespace
		})
		if at < 0 {
			objects = append(objects, object)
			continue
		}
		keepEssentials(objects[at], object, &problems)
		objects[at] = object
	}
	sortForApply(objects)
	return objects, problems
}

// clusterScoped goes by the kind's name, since planning has no cluster to ask.
func clusterScoped(kind string) bool {
	return strings.HasPrefix(kind, "Cluster") ||
		strings.HasSuffix(kind, "Class") ||
		strings.HasSuffix(kind, "WebhookConfiguration") ||
		slices.Contains([]string{
			"Namespace", "CustomResourceDefinition", "PersistentVolume", "APIService",
			"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		}, kind)
}

// unusable says why an object that was written for ingress-nginx or for Gitea's own chart cannot work here.
func unusable(component string, object yamldoc.Document) string {
	mentions := func(text string) (found bool) {
		yamldoc.Walk(object.Node, func(node *yaml.Node) { found = found || node.Value == text })
		return found
	}
	kind, name := object.Kind(), object.Name()
	configuresNginx := kind == "ConfigMap" && name == ingressName ||
		isWorkload(object) && mentions("/nginx-ingress-controller")
	startsGiteaChart := kind == "Secret" && (name == "my-gitea" || name == "my-gitea-init") ||
		isWorkload(object) && mentions("my-gitea-init")
	switch {
	case component == Ingress && configuresNginx:
		return "it configures ingress-nginx, and the ingress here is Traefik. " +
			"Use annotations on your Ingress, or --patch the arguments of Deployment " + ingressName
	case component == Ingress && strings.HasPrefix(name, "ingress-nginx") && strings.Contains(name, "-admission"):
		return "the ingress here is Traefik, which has no admission webhook"
	case component == Gitea && startsGiteaChart:
		return "it is part of the start-up of Gitea's own chart, which is not used here. " +
			"Put settings in Secret my-gitea-inline-config, or use --patch"
	}
	return ""
}

// keepEssentials carries over from a replaced object what the platform cannot do without,
// unless the replacement sets it.
func keepEssentials(old, replacement yamldoc.Document, problems *problem.List) {
	keep := func(keys ...string) {
		if value := yamldoc.Get(old.Node, keys...); value != nil && yamldoc.Get(replacement.Node, keys...) == nil {
			yamldoc.Set(replacement.Node, yamldoc.Copy(value), keys...)
		}
	}
	// Argo CD sees only the ConfigMaps and Secrets that have this label.
	keep("metadata", "labels", "app.kubernetes.io/part-of")
	switch old.Kind() + "/" + old.Name() {
	case "ConfigMap/argocd-cm":
		for _, key := range []string{"kustomize.buildOptions", "application.resourceTrackingMethod", "url"} {
			keep("data", key)
		}
		options := yamldoc.Get(replacement.Node, "data", "kustomize.buildOptions")
		if options != nil && !strings.Contains(options.Value, "--enable-helm") {
			problems.Warnf(replacement.At(options),
				"kustomize.buildOptions lacks --enable-helm, so a kustomization with helmCharts will not sync")
		}
	case "ConfigMap/argocd-cmd-params-cm", "Secret/argocd-secret", "Secret/gitea-credential":
		// A key of a Secret's stringData wins over the same key of its data.
		for key := range yamldoc.Pairs(yamldoc.Get(old.Node, "data")) {
			keep("data", key.Value)
		}
	}
}
