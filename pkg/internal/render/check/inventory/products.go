package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxOrdinals bounds the claims that are listed for one StatefulSet.
const maxOrdinals = 100

// addProducts adds what a well-known controller makes of an object. It reports whether that is all that it makes.
func (v *Inventory) addProducts(o Object) bool {
	spec, namespace := yamldoc.Get(o.Node, "spec"), o.ID.Namespace
	opaque := func(kind, namespace string, names ...string) {
		for _, name := range names {
			v.provide(core(kind, namespace, name)).unknown = true
		}
	}
	switch o.ID.Kind + "." + o.ID.Group {
	case "ExternalSecret.external-secrets.io":
		v.addExternalSecret(spec, namespace, o.ID.Name)
	case "ClusterExternalSecret.external-secrets.io":
		name := cmp.Or(yamldoc.String(spec, "externalSecretName"), o.ID.Name)
		v.addExternalSecret(yamldoc.Get(spec, "externalSecretSpec"), Any, name)
	case "Certificate.cert-manager.io":
		p := v.provide(core(secret, namespace, yamldoc.String(spec, "secretName")), "tls.crt", "tls.key", "ca.crt")
		p.unknown = p.unknown || len(find(spec, "keystores", "additionalOutputFormats")) > 0
		v.addCopies(secret, yamldoc.String(spec, "secretName"), keysOf(spec, "secretTemplate.annotations"))
	case "Bundle.trust.cert-manager.io":
		opaque(configMap, Any, o.ID.Name)
		opaque(secret, Any, o.ID.Name)
	case "SealedSecret.bitnami.com":
		v.provide(core(secret, namespace, o.ID.Name), keysOf(spec, "encryptedData", "template.data")...)
		v.addCopies(secret, o.ID.Name, keysOf(spec, "template.metadata.annotations"))
	case "SopsSecret.isindir.github.com":
		opaque(secret, namespace, values(spec, "secretTemplates.name")...)
	case "SecretProviderClass.secrets-store.csi.x-k8s.io":
		opaque(secret, namespace, values(spec, "secretObjects.secretName")...)
	case "VaultStaticSecret.secrets.hashicorp.com", "VaultDynamicSecret.secrets.hashicorp.com",
		"VaultPKISecret.secrets.hashicorp.com":
		opaque(secret, namespace, values(spec, "destination.name")...)
	case "OnePasswordItem.onepassword.com":
		opaque(secret, namespace, o.ID.Name)
	case "Ingress.networking.k8s.io", "Gateway." + gatewayGroup:
		if hasAny(annotationsOf(o), "cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme") {
			opaque(secret, namespace, values(spec, "tls.secretName", "listeners.tls.certificateRefs.name")...)
		}
		return o.ID.Kind == "Ingress" // A Gateway's controller makes pods and a Service for it.
	case "StatefulSet.apps":
		v.addClaims(o)
	case "PersistentVolume.":
		// A class needs no object where its volumes are made by hand.
		class := yamldoc.String(spec, "storageClassName")
		v.provide(yamldoc.Identity{Group: "storage.k8s.io", Kind: "StorageClass", Name: class})
	case "Service.":
		if name := annotation(o, "service.beta.openshift.io/serving-cert-secret-name"); name != "" {
			opaque(secret, namespace, name)
		}
	case "Secret.", "ConfigMap.":
		v.addCopies(o.ID.Kind, o.ID.Name, annotationsOf(o))
	default:
		// Crossplane's resources, of whatever kind, name their Secret in this field.
		for _, ref := range find(spec, "writeConnectionSecretToRef") {
			opaque(secret, cmp.Or(yamldoc.String(ref, "namespace"), namespace), yamldoc.String(ref, "name"))
		}
		return false
	}
	return true
}

func annotation(o Object, key string) string {
	return yamldoc.String(o.Node, "metadata", "annotations", key)
}

func (v *Inventory) addExternalSecret(spec *yaml.Node, namespace, name string) {
	target := yamldoc.Get(spec, "target")
	if yamldoc.String(target, "creationPolicy") == "None" {
		return
	}
	kind := cmp.Or(yamldoc.String(target, "manifest", "kind"), secret)
	name = cmp.Or(yamldoc.String(target, "name"), name)
	keys := keysOf(target, "template.data")
	// A template's keys take the place of those that were fetched, unless it says otherwise.
	keepsFetched := len(keys) == 0 || yamldoc.String(target, "template", "mergePolicy") == "Merge"
	if keepsFetched {
		keys = append(keys, values(spec, "data.secretKey")...)
	}
	p := v.provide(core(kind, namespace, name), keys...)
	p.unknown = p.unknown || keepsFetched && len(find(spec, "dataFrom")) > 0 ||
		len(find(target, "template.templateFrom")) > 0 ||
		slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "{{") })
	v.addCopies(kind, name, keysOf(target, "template.metadata.annotations"))
}

// addCopies adds a ConfigMap or Secret to every namespace, if its annotations ask a controller to copy it.
func (v *Inventory) addCopies(kind, name string, annotations []string) {
	if hasAny(annotations, "reflector.v1.k8s.emberstack.com/reflection-auto-enabled", "kubed.appscode.com/sync",
		"replicator.v1.mittwald.de/replicate-to", "replicator.v1.mittwald.de/replicate-to-matching") {
		v.provide(core(kind, Any, name)).unknown = true
	}
}

// isFilledIn reports whether a controller adds keys to a ConfigMap or Secret.
func isFilledIn(o Object) bool {
	return yamldoc.String(o.Node, "type") == "kubernetes.io/service-account-token" ||
		hasAny(annotationsOf(o), "reflector.v1.k8s.emberstack.com/reflects", "replicator.v1.mittwald.de/replicate-from",
			"secret-generator.v1.mittwald.de/autogenerate", "secret-generator.v1.mittwald.de/type",
			"service.beta.openshift.io/inject-cabundle") ||
		hasAny(keysOf(o.Node, "metadata.labels"), "config.openshift.io/inject-trusted-cabundle")
}

func (v *Inventory) addClaims(set Object) {
	replicas, _ := strconv.Atoi(yamldoc.String(set.Node, "spec", "replicas")) // One that is absent is 1.
	first, _ := strconv.Atoi(yamldoc.String(set.Node, "spec", "ordinals", "start"))
	for _, template := range values(set.Node, "spec.volumeClaimTemplates.metadata.name") {
		for i := range min(max(replicas, 1), maxOrdinals) {
			v.provide(core(claim, set.ID.Namespace, template+"-"+set.ID.Name+"-"+strconv.Itoa(first+i)))
		}
	}
}
