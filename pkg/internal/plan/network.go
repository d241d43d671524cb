package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// Secret is one whose content the plan gives. It is applied directly, since an Application or a repository
// would show that content to all who can read them.
type Secret struct {
	Namespace, Name string
	Data            map[string]string
}

// passNetwork gives the proxy, the authorities and the mirrors to the built-in Crossplane, which pulls its packages
// without the node. It returns the Secrets that the package then needs.
func (p *planner) passNetwork(pkg *Package) (secrets []Secret) {
	if !pkg.Builtin || pkg.ID != "crossplane" {
		return nil
	}
	network := p.Credentials.Network
	for _, app := range pkg.Applications {
		chart := crossplaneChart{
			values:    yamldoc.Get(app.Node, "spec", "source", "helm", "valuesObject"),
			namespace: yamldoc.String(app.Node, "spec", "destination", "namespace"),
		}
		if chart.values == nil {
			continue
		}
		if network.Proxy.On() {
			secrets = append(secrets, chart.useProxy(network.Proxy, p.Credentials.ArgoCDServerKey)...)
		}
		if network.ExtraCA != "" {
			chart.trust(network.ExtraCA)
		}
		chart.useMirrors(network.Mirrors)
	}
	return secrets
}

// crossplaneChart edits the values of Crossplane's chart. It leaves alone what a patch has set.
type crossplaneChart struct {
	values    *yaml.Node
	namespace string
}

// fromSecret is a variable's name, followed by where its value comes from. The chart takes only plain values, and
// has no envFrom. But it writes each name as it is, so the name can carry the entry's next line, at the chart's indent.
const fromSecret = "%[1]s\n            valueFrom: {secretKeyRef: {name: %[2]s, key: %[1]s}}"

func (c crossplaneChart) useProxy(proxy *settings.Proxy, salt string) []Secret {
	// Crossplane calls a function as NAME.NAMESPACE, over gRPC, which uses a proxy too.
	variables := proxy.Variables(core.APIServerHost, "."+c.namespace)
	// A new name rolls the pod. The salt keeps the name from confirming a guess at the password.
	digest := sha256.Sum256([]byte(salt + proxy.HTTP + " " + proxy.HTTPS))
	secret := Secret{c.namespace, fmt.Sprintf("idpbuilder-proxy-%.4x", digest), map[string]string{}}
	for _, container := range []string{"extraEnvVarsCrossplane", "extraEnvVarsCrossplaneInit"} {
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
			if yamldoc.Get(c.values, container, name) != nil {
				continue
			}
			value := variables[name]
			if hasLogin := strings.Contains(value, "@"); hasLogin {
				secret.Data[name] = value
				name, value = fmt.Sprintf(fromSecret, name, secret.Name), ""
			}
			yamldoc.Set(c.values, yamldoc.NodeOf(value), container, name)
		}
	}
	if len(secret.Data) == 0 {
		return nil
	}
	return []Secret{secret}
}

func (c crossplaneChart) trust(authorities string) {
	// A new name rolls the pod, which reads the file only once.
	name := fmt.Sprintf("idpbuilder-extra-ca-%.4x", sha256.Sum256([]byte(authorities)))
	if yamldoc.Get(c.values, "registryCaBundleConfig") == nil {
		yamldoc.Set(c.values, yamldoc.NodeOf(map[string]any{"name": name, "key": "ca.crt"}), "registryCaBundleConfig")
	}
	c.addObject(map[string]any{
		"apiVersion": "v1",
		"kind":       "ConfigMap",
		"metadata": map[string]any{
			"name":      name,
			"namespace": c.namespace,
			// The bundle may be too long for the annotation that a client-side apply adds.
			"annotations": map[string]any{"argocd.argoproj.io/sync-options": "ServerSideApply=true"},
		},
		"data": map[string]any{"ca.crt": authorities},
	})
}

func (c crossplaneChart) useMirrors(mirrors map[string]settings.Mirror) {
	for _, registry := range slices.Sorted(maps.Keys(mirrors)) {
		host, secure := strings.CutPrefix(mirrors[registry].Server, "https://")
		if !secure { // Crossplane speaks only HTTPS to most hosts, and would not fall back to the registry.
			continue
		}
		c.addObject(map[string]any{
			"apiVersion": "pkg.crossplane.io/v1beta1",
			"kind":       "ImageConfig",
			"metadata": map[string]any{
				"name": "idpbuilder-mirror-" + strings.ReplaceAll(registry, ":", "-"),
				// Crossplane installs its CRDs when it starts.
				"annotations": map[string]any{
					"argocd.argoproj.io/sync-wave":    "1",
					"argocd.argoproj.io/sync-options": "SkipDryRunOnMissingResource=true",
				},
			},
			"spec": map[string]any{
				"matchImages":  []any{map[string]any{"type": "Prefix", "prefix": registry + "/"}},
				"rewriteImage": map[string]any{"prefix": host + mirrors[registry].Prefix + "/"},
			},
		})
	}
}

func (c crossplaneChart) addObject(object map[string]any) {
	list := yamldoc.NodeOf([]any{object})
	list.Content = append(yamldoc.Items(yamldoc.Get(c.values, "extraObjects")), list.Content...)
	yamldoc.Set(c.values, list, "extraObjects")
}
