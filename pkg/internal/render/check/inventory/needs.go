package inventory

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// need is a reference from one object to another.
type need struct {
	id yamldoc.Identity
	at *yaml.Node
	// parts are the keys or the ports that it names.
	parts []*yaml.Node
	// ifNear makes it count only where something much like it is there.
	ifNear bool
}

// needs collects the references of one object.
type needs struct {
	namespace string
	list      []need
}

// add adds a reference by name, unless there is no name. It is within the object's namespace, if ref gives no other.
func (n *needs) add(group, kind string, ref *yaml.Node, field string, parts ...string) {
	name := yamldoc.Get(ref, field)
	if yamldoc.String(name) == "" || yamldoc.Value(yamldoc.Get(ref, "optional")) == true {
		return
	}
	id := yamldoc.Identity{Group: group, Kind: kind, Name: name.Value}
	if !strings.HasPrefix(kind, "Cluster") && !strings.HasSuffix(kind, "Class") {
		id.Namespace = cmp.Or(yamldoc.String(ref, "namespace"), n.namespace)
	}
	n.list = append(n.list, need{id: id, at: name, parts: find(ref, parts...)})
}

// each adds a reference to a kind of the core group for each of some nodes.
func (n *needs) each(kind string, refs []*yaml.Node, field string, parts ...string) {
	for _, ref := range refs {
		n.add("", kind, ref, field, parts...)
	}
}

func needsOf(o Object) []need {
	n, spec := &needs{namespace: o.ID.Namespace}, yamldoc.Get(o.Node, "spec")
	templates := find(spec, "volumeClaimTemplates")
	if pod := yamldoc.Get(templateOf(o), "spec"); pod != nil {
		n.ofPod(pod, values(spec, "volumeClaimTemplates.metadata.name"))
	}
	switch o.ID.Kind + "." + o.ID.Group {
	case "StatefulSet.apps":
		for _, template := range templates {
			n.add("storage.k8s.io", "StorageClass", yamldoc.Get(template, "spec"), "storageClassName")
		}
	case "PersistentVolumeClaim.":
		if yamldoc.String(spec, "volumeName") == "" {
			n.add("storage.k8s.io", "StorageClass", spec, "storageClassName")
		}
	case "ServiceAccount.":
		n.each(secret, find(o.Node, "imagePullSecrets"), "name")
	case "Ingress.networking.k8s.io":
		n.each(service, find(spec, "defaultBackend.service", "rules.http.paths.backend.service"), "name",
			"port.number", "port.name")
		// Such a backend is the name of an action in an annotation, for AWS's controller.
		n.list = slices.DeleteFunc(n.list, func(one need) bool {
			return len(one.parts) > 0 && one.parts[0].Value == "use-annotation"
		})
		n.each(secret, find(spec, "tls"), "secretName")
		n.add("networking.k8s.io", "IngressClass", spec, "ingressClassName")
	case "HTTPRoute." + gatewayGroup, "GRPCRoute." + gatewayGroup, "TCPRoute." + gatewayGroup,
		"TLSRoute." + gatewayGroup, "UDPRoute." + gatewayGroup:
		n.each(service, ofKind(service, find(spec, "rules.backendRefs")), "name", "port")
		for _, parent := range ofKind("Gateway", find(spec, "parentRefs")) {
			n.add(gatewayGroup, "Gateway", parent, "name")
		}
	case "Gateway." + gatewayGroup:
		n.each(secret, ofKind(secret, find(spec, "listeners.tls.certificateRefs")), "name")
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
		"MutatingWebhookConfiguration.admissionregistration.k8s.io":
		n.each(service, find(o.Node, "webhooks.clientConfig.service"), "name", "port")
	case "APIService.apiregistration.k8s.io":
		n.each(service, find(spec, "service"), "name", "port")
	case "RoleBinding." + rbacGroup, "ClusterRoleBinding." + rbacGroup:
		n.ofBinding(o)
	case "HorizontalPodAutoscaler.autoscaling":
		target := yamldoc.Document{Node: yamldoc.Get(spec, "scaleTargetRef")}
		if kind := target.Kind(); kind == "Deployment" || kind == "StatefulSet" {
			n.add("apps", kind, target.Node, "name")
		} else if kind != "" {
			n.add(target.Identity("").Group, kind, target.Node, "name")
		}
	case "Rollout.argoproj.io":
		n.each(service, find(spec, "strategy.blueGreen"), "activeService")
		n.each(service, find(spec, "strategy.blueGreen"), "previewService")
		n.each(service, find(spec, "strategy.canary"), "stableService")
		n.each(service, find(spec, "strategy.canary"), "canaryService")
	case "ExternalSecret.external-secrets.io":
		ref := yamldoc.Get(spec, "secretStoreRef")
		n.add(o.ID.Group, cmp.Or(yamldoc.String(ref, "kind"), "SecretStore"), ref, "name")
	case "Certificate.cert-manager.io":
		if ref := yamldoc.Get(spec, "issuerRef"); cmp.Or(yamldoc.String(ref, "group"), o.ID.Group) == o.ID.Group {
			n.add(o.ID.Group, cmp.Or(yamldoc.String(ref, "kind"), "Issuer"), ref, "name")
		}
	}
	return n.list
}

// ofKind keeps the references that are to a kind, which is their default.
func ofKind(kind string, refs []*yaml.Node) []*yaml.Node {
	return slices.DeleteFunc(refs, func(ref *yaml.Node) bool { return cmp.Or(yamldoc.String(ref, "kind"), kind) != kind })
}

// ofPod adds the references of a pod. A StatefulSet's claims replace its volumes of the same names.
func (n *needs) ofPod(pod *yaml.Node, replaced []string) {
	if yamldoc.String(pod, "serviceAccountName") != "" {
		n.add("", serviceAccount, pod, "serviceAccountName")
	} else {
		n.add("", serviceAccount, pod, "serviceAccount")
	}
	if !strings.HasPrefix(yamldoc.String(pod, "priorityClassName"), "system-") {
		n.add("scheduling.k8s.io", "PriorityClass", pod, "priorityClassName")
	}
	n.add("node.k8s.io", "RuntimeClass", pod, "runtimeClassName")
	n.each(secret, find(pod, "imagePullSecrets"), "name")
	for _, container := range find(pod, "initContainers", "containers") {
		n.each(configMap, find(container, "envFrom.configMapRef", "env.valueFrom.configMapKeyRef"), "name", "key")
		n.each(secret, find(container, "envFrom.secretRef", "env.valueFrom.secretKeyRef"), "name", "key")
	}
	for _, volume := range find(pod, "volumes") {
		if !slices.Contains(replaced, yamldoc.String(volume, "name")) {
			n.each(configMap, find(volume, "configMap", "projected.sources.configMap"), "name", "items.key")
			n.each(secret, find(volume, "secret"), "secretName", "items.key")
			n.each(secret, find(volume, "projected.sources.secret", "csi.nodePublishSecretRef"), "name", "items.key")
			n.each(claim, find(volume, "persistentVolumeClaim"), "claimName")
		}
	}
}

func (n *needs) ofBinding(binding Object) {
	// The control plane's own roles are many, and differ by version.
	if role := roleOf(binding); !strings.HasPrefix(role.Name, "system:") && strings.HasSuffix(role.Kind, "Role") {
		n.add(rbacGroup, role.Kind, yamldoc.Get(binding.Node, "roleRef"), "name")
	}
	// It does no harm to grant rights to an account that may come one day.
	for _, subject := range find(binding.Node, "subjects") {
		if id := subjectOf(binding, subject); id.Kind == serviceAccount {
			n.list = append(n.list, need{id: id, at: subject, ifNear: true})
		}
	}
}
