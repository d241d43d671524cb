package core

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const checksumAnnotation = "idpbuilder.dev/config-checksum"

// Stamp finishes a component's objects, after overrides and patches. Each pod template gets a checksum
// of the ConfigMap and Secret data that the pod reads only at its start, so that a change rolls it.
// A Secret's stringData moves to its data, since server-side apply never removes a key given as stringData.
func Stamp(objects []yamldoc.Document) {
	data := map[source]map[string]string{}
	for _, object := range objects {
		if object.Kind() == "Secret" {
			foldStringData(object.Node)
		} else if object.Kind() != "ConfigMap" {
			continue
		}
		values := map[string]string{}
		for _, field := range []string{"data", "binaryData"} {
			for key, value := range yamldoc.Pairs(yamldoc.Get(object.Node, field)) {
				values[key.Value] = value.Value
			}
		}
		data[source{object.Kind(), object.Namespace(), object.Name()}] = values
	}
	for _, object := range objects {
		template := yamldoc.Get(object.Node, "spec", "template")
		if !isWorkload(object) || template == nil {
			continue
		}
		var read []byte
		for _, use := range uses(object.Namespace(), yamldoc.Get(template, "spec")) {
			values := data[use.source]
			for _, key := range slices.Sorted(maps.Keys(values)) {
				if use.keys == nil || slices.Contains(use.keys, key) {
					read = fmt.Appendf(read, "%q %q %q\n", use.name, key, values[key])
				}
			}
		}
		sum := sha256.Sum256(read)
		yamldoc.Set(template, yamldoc.Scalar(fmt.Sprintf("%x", sum[:16])), "metadata", "annotations", checksumAnnotation)
	}
}

func foldStringData(secret *yaml.Node) {
	plain := yamldoc.Get(secret, "stringData")
	if plain == nil || plain.Kind != yaml.MappingNode {
		return
	}
	for key := range yamldoc.Pairs(plain) {
		encoded := base64.StdEncoding.EncodeToString([]byte(yamldoc.String(plain, key.Value)))
		yamldoc.Set(secret, yamldoc.Scalar(encoded), "data", key.Value)
	}
	at := slices.Index(secret.Content, plain)
	secret.Content = slices.Delete(secret.Content, at-1, at+1)
}

// source identifies a ConfigMap or a Secret.
type source struct{ kind, namespace, name string }

// use is a pod's reading of some keys of a source, or of all when keys is nil.
type use struct {
	source
	keys []string
}

// uses returns what a pod reads only at its start.
func uses(namespace string, pod *yaml.Node) []use {
	var found []use
	add := func(kind string, ref *yaml.Node) {
		if ref == nil {
			return
		}
		u := use{source: source{kind, namespace, yamldoc.String(ref, "name") + yamldoc.String(ref, "secretName")}}
		for _, item := range append([]*yaml.Node{ref}, yamldoc.Items(yamldoc.Get(ref, "items"))...) {
			if key := yamldoc.String(item, "key"); key != "" {
				u.keys = append(u.keys, key)
			}
		}
		// Argo CD reads these again whenever it needs them.
		if !slices.Contains([]string{"argocd-ssh-known-hosts-cm", "argocd-tls-certs-cm", "argocd-gpg-keys-cm"}, u.name) {
			found = append(found, u)
		}
	}
	yamldoc.Walk(pod, func(node *yaml.Node) {
		for key, ref := range yamldoc.Pairs(node) {
			switch key.Value {
			case "configMap", "configMapRef", "configMapKeyRef":
				add("ConfigMap", ref)
			case "secret", "secretRef", "secretKeyRef":
				add("Secret", ref)
			}
		}
	})
	return found
}
