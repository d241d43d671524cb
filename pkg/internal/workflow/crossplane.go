package workflow

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// configureCrossplane passes the network's settings to the built-in Crossplane, which pulls its packages without
// the node. They go into its Application, which is never published, and leave alone what a patch has set.
func configureCrossplane(p *plan.Plan, n settings.Network) {
	for _, pkg := range p.Packages {
		for _, app := range pkg.Applications {
			if values := yamldoc.Get(app.Node, "spec", "source", "helm", "valuesObject"); values != nil && pkg.Builtin && pkg.ID == "crossplane" {
				setCrossplaneValues(values, yamldoc.String(app.Node, "spec", "destination", "namespace"), n)
			}
		}
	}
}

func setCrossplaneValues(values *yaml.Node, namespace string, n settings.Network) {
	type fields = map[string]any
	offer := func(value any, keys ...string) {
		if yamldoc.Get(values, keys...) == nil {
			yamldoc.Set(values, yamldoc.NodeOf(value), keys...)
		}
	}
	var objects []any
	if n.Proxy.On() {
		// Crossplane calls a function as NAME.NAMESPACE, over gRPC, which uses a proxy too.
		variables := n.Proxy.Variables(core.APIServerHost, "."+namespace)
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
			offer(variables[name], "extraEnvVarsCrossplane", name)
			offer(variables[name], "extraEnvVarsCrossplaneInit", name)
		}
	}
	if n.ExtraCA != "" {
		// A new name rolls the pod, which reads the file only once.
		name := fmt.Sprintf("idpbuilder-extra-ca-%.4x", sha256.Sum256([]byte(n.ExtraCA)))
		offer(fields{"name": name, "key": "ca.crt"}, "registryCaBundleConfig")
		objects = append(objects, fields{"apiVersion": "v1", "kind": "ConfigMap", "data": fields{"ca.crt": n.ExtraCA},
			"metadata": fields{"name": name, "namespace": namespace, "annotations": fields{"argocd.argoproj.io/sync-options": "ServerSideApply=true"}}})
	}
	for _, registry := range slices.Sorted(maps.Keys(n.Mirrors)) {
		// Crossplane speaks only HTTPS to most hosts, and would not fall back to the registry.
		if host, ok := strings.CutPrefix(n.Mirrors[registry].Server, "https://"); ok {
			objects = append(objects, fields{"apiVersion": "pkg.crossplane.io/v1beta1", "kind": "ImageConfig",
				"metadata": fields{"name": "idpbuilder-mirror-" + strings.ReplaceAll(registry, ":", "-"),
					// Crossplane installs its CRDs when it starts.
					"annotations": fields{"argocd.argoproj.io/sync-wave": "1", "argocd.argoproj.io/sync-options": "SkipDryRunOnMissingResource=true"}},
				"spec": fields{"matchImages": []any{fields{"type": "Prefix", "prefix": registry + "/"}}, "rewriteImage": fields{"prefix": host + n.Mirrors[registry].Prefix + "/"}}})
		}
	}
	if len(objects) > 0 {
		list := yamldoc.NodeOf(objects)
		list.Content = append(yamldoc.Items(yamldoc.Get(values, "extraObjects")), list.Content...)
		yamldoc.Set(values, list, "extraObjects")
	}
}
