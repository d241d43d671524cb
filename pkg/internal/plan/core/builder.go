package core

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

type fields = map[string]any

// builder adds to a component's generated objects. It keeps the first error.
type builder struct {
	file      string
	namespace string
	objects   []yamldoc.Document
	err       error
}

func (b *builder) encode(value any) yamldoc.Document {
	doc, err := yamldoc.FromValue(b.file, value)
	b.err = cmp.Or(b.err, err)
	return doc
}

func (b *builder) add(apiVersion, kind string, metadata, body fields) {
	body["apiVersion"], body["kind"], body["metadata"] = apiVersion, kind, metadata
	b.objects = append(b.objects, b.encode(body))
}

func (b *builder) named(name string) fields { return fields{"name": name, "namespace": b.namespace} }

// set changes one field of a generated object.
func (b *builder) set(kind, name string, value any, keys ...string) {
	for _, object := range b.objects {
		if object.Kind() == kind && object.Name() == name {
			yamldoc.Set(object.Node, b.encode(value).Node, keys...)
			return
		}
	}
	b.err = cmp.Or(b.err, fmt.Errorf("%s has no %s %s", b.file, kind, name))
}

func (b *builder) addNamespace() { b.add("v1", "Namespace", fields{"name": b.namespace}, fields{}) }

func (b *builder) addSecret(metadata fields, data map[string]string) {
	b.add("v1", "Secret", metadata, fields{"type": "Opaque", "data": secretData(data)})
}

func (b *builder) addKeyPair(name string, c credentials.Credentials) {
	b.add("v1", "Secret", b.named(name), fields{"type": "kubernetes.io/tls", "data": secretData(map[string]string{
		"tls.crt": string(c.Cert), "tls.key": string(c.Key), "ca.crt": string(c.CACert),
	})})
}

// addCA puts the platform's CA, without any key, where pods of a namespace can mount it.
func (b *builder) addCA(namespace string, c credentials.Credentials) {
	metadata := fields{"name": certificateSecret, "namespace": namespace}
	b.addSecret(metadata, map[string]string{"ca.crt": string(c.CACert)})
}

func secretData(plain map[string]string) map[string]string {
	data := make(map[string]string, len(plain))
	for key, value := range plain {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return data
}

// route sends one path of a core service's hosts to a port of a Service.
type route struct {
	name, path string
	// rewrite is what the path becomes, with $2 for the part that follows it.
	rewrite     string
	service     string
	port        int
	annotations map[string]string
}

func (b *builder) addIngress(hosts []string, r route) {
	const prefix = "nginx.ingress.kubernetes.io/"
	// Uploads and streams pass through as they come.
	annotations := fields{prefix + "proxy-request-buffering": "off", prefix + "proxy-read-timeout": "600"}
	for name, value := range r.annotations {
		annotations[prefix+name] = value
	}
	path := fields{
		"path": r.path, "pathType": "Prefix",
		"backend": fields{"service": fields{"name": r.service, "port": fields{"number": r.port}}},
	}
	if r.rewrite != "" {
		path["path"], path["pathType"] = r.path+"(/|$)(.*)", "ImplementationSpecific"
		annotations[prefix+"use-regex"], annotations[prefix+"rewrite-target"] = "true", r.rewrite
	}
	var rules []fields
	for _, host := range hosts {
		rule := fields{"http": fields{"paths": []fields{path}}}
		// An Ingress cannot name an address, but a rule with no host matches it.
		if net.ParseIP(host) == nil {
			rule["host"] = host
		}
		rules = append(rules, rule)
	}
	metadata := b.named(r.name)
	metadata["annotations"] = annotations
	spec := fields{"ingressClassName": "nginx", "rules": rules}
	b.add("networking.k8s.io/v1", "Ingress", metadata, fields{"spec": spec})
}

// hostsOf returns every host by which the named service is reached.
func hostsOf(service string, p settings.Platform) []string {
	hosts := credentials.Hosts(p)
	if p.PathRouting {
		return hosts
	}
	hosts = slices.DeleteFunc(hosts, func(host string) bool { return net.ParseIP(host) != nil })
	for i, host := range hosts {
		hosts[i] = service + "." + host
	}
	return hosts
}
