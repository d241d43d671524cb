package core

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	proxySecret = "idpbuilder-proxy"
	extraCA     = "idpbuilder-extra-ca"
	// APIServerHost is, in the value of a container's variable, the address at which it reaches Kubernetes.
	APIServerHost = "$(KUBERNETES_SERVICE_HOST)"
)

// argoNetwork gives Argo CD's own containers the proxy and the extra authorities. Git, Helm and kustomize inherit both.
func (b *builder) argoNetwork(n settings.Network) {
	var direct []any
	if n.Proxy.On() {
		// gRPC uses a proxy too, and Argo CD's parts call each other by their short names.
		variables := n.Proxy.Variables(APIServerHost,
			"argocd-repo-server", "argocd-server", "argocd-redis", "argocd-dex-server", "argocd-commit-server")
		// Kubernetes expands APIServerHost only in env, not in a Secret. The rest may hold a password.
		for _, name := range []string{"NO_PROXY", "no_proxy"} {
			direct = append(direct, fields{"name": name, "value": variables[name]})
			delete(variables, name)
		}
		b.addSecret(b.named(proxySecret), variables)
	}
	if n.ExtraCA != "" {
		b.add("v1", "ConfigMap", b.named(extraCA), fields{"data": fields{"ca.crt": n.ExtraCA}})
	}
	for _, object := range b.objects {
		if !isWorkload(object) || object.Name() == "argocd-redis" {
			continue
		}
		pod := yamldoc.Get(object.Node, "spec", "template", "spec")
		main := yamldoc.Items(yamldoc.Get(pod, "containers"))[0]
		if n.Proxy.On() {
			b.extend(main, "env", direct...)
			b.extend(main, "envFrom", fields{"secretRef": fields{"name": proxySecret}})
		}
		if n.ExtraCA != "" {
			b.trust(pod, main)
		}
	}
}

// trust has an init container add the extra authorities to the image's bundle, which all of its programs read.
func (b *builder) trust(pod, main *yaml.Node) {
	const bundle, volume = "ca-certificates.crt", "idpbuilder-trust"
	b.extend(pod, "volumes",
		fields{"name": extraCA, "configMap": fields{"name": extraCA}},
		fields{"name": volume, "emptyDir": fields{}})
	b.extend(pod, "initContainers", fields{
		"name": volume, "image": yamldoc.String(main, "image"), "imagePullPolicy": "IfNotPresent",
		"command":         []string{"sh", "-ec", fmt.Sprintf("cat /etc/ssl/certs/%[1]s /extra/ca.crt >/trust/%[1]s", bundle)},
		"securityContext": yamldoc.Value(yamldoc.Get(main, "securityContext")),
		"volumeMounts":    []fields{{"name": extraCA, "mountPath": "/extra"}, {"name": volume, "mountPath": "/trust"}},
	})
	b.extend(main, "volumeMounts", fields{"name": volume, "mountPath": "/etc/ssl/certs", "readOnly": true})
}

// extend adds to the list under a key.
func (b *builder) extend(node *yaml.Node, key string, values ...any) {
	added := b.encode(fields{key: values})
	if list := yamldoc.Get(added.Node, key); list != nil {
		list.Content = append(yamldoc.Items(yamldoc.Get(node, key)), list.Content...)
		yamldoc.Set(node, list, key)
	}
}
