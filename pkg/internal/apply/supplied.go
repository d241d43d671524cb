package apply

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Source is a variable or a file of the user's, as one package names it.
type Source struct{ Package, From string }

// Supplied has the values of some. They are held in memory and in the packages' own Secrets, and nowhere else.
type Supplied map[Source]string

// LiveSupplied returns what earlier runs have put in the cluster's Secrets.
func LiveSupplied(ctx context.Context, client *kube.Client) (Supplied, error) {
	secrets, err := client.PrivateSecrets(ctx)
	values := Supplied{}
	for _, secret := range secrets {
		for key, from := range kube.PrivateKeys(&secret) {
			if from != "" && len(secret.Data[key]) > 0 {
				values[Source{secret.Labels[plan.PackageNameLabel], from}] = string(secret.Data[key])
			}
		}
	}
	return values, err
}

// content is what one Secret holds in one namespace.
type content struct {
	data map[string]string
	// private is what kube.PrivateAnnotation has.
	private map[string]string
	// missing is a source that has no value and no default.
	missing string
}

// contentOf fills in a Secret's keys.
func contentOf(pkg string, secret spec.Secret, namespace string, generated map[string]string, from Supplied) content {
	c, keys := content{data: map[string]string{}, private: map[string]string{}}, secret.Keys(namespace)
	for name, key := range keys {
		switch value, given := from[Source{pkg, key.Private()}]; {
		case given:
			c.data[name], c.private[name] = value, key.Private()
		case key.Literal != nil:
			c.data[name] = *key.Literal
		case key.Generated:
			c.data[name] = generated[name]
		case key.Template == nil:
			c.missing = key.Private()
		}
	}
	for name, key := range keys {
		if key.Template == nil {
			continue
		}
		c.data[name] = spec.Fill(*key.Template, namespace, c.data)
		if slices.ContainsFunc(spec.TemplateKeys(*key.Template), func(read string) bool { return c.private[read] != "" }) {
			c.private[name] = ""
		}
	}
	return c
}

// readsAtStart reports whether a pod has variables from one of some keys of a Secret. A mounted one changes by itself.
func readsAtStart(pod corev1.PodSpec, secret string, keys []string) bool {
	return slices.ContainsFunc(observe.Containers(pod), func(container corev1.Container) bool {
		return slices.ContainsFunc(container.EnvFrom, func(from corev1.EnvFromSource) bool {
			return from.SecretRef != nil && from.SecretRef.Name == secret
		}) || slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool {
			ref := cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{}).SecretKeyRef
			return ref != nil && ref.Name == secret && slices.Contains(keys, ref.Key)
		})
	})
}
