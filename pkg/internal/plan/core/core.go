// Package core gives the Kubernetes objects of the parts that every platform has.
// What is the same everywhere is generated from hack/; what follows from a platform's settings is added here.
package core

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// The components.
const (
	ArgoCD  = "argocd"
	Gitea   = "gitea"
	Ingress = "nginx"
	DNS     = "coredns"
)

const (
	// GiteaUser is Gitea's administrator.
	GiteaUser = "giteaAdmin"
	// IngressService is the Service in front of the ingress's pod.
	IngressService = ingressName
	// GiteaInternalURL reaches Gitea from a pod, without the ingress.
	GiteaInternalURL = "http://my-gitea-http.gitea.svc.cluster.local:3000"
)

//go:embed manifests/*.yaml manifests/*.json
var manifests embed.FS

// Components returns the names of the components.
func Components() []string { return []string{ArgoCD, Gitea, Ingress, DNS} }

// Versions returns the version of each component but DNS, which comes with the node image.
func Versions() map[string]string {
	var versions map[string]string
	// The file is generated and embedded, and a test reads it.
	content, _ := manifests.ReadFile("manifests/versions.json")
	_ = json.Unmarshal(content, &versions)
	return versions
}

// NamespaceOf returns the namespace of a component.
func NamespaceOf(component string) string {
	return map[string]string{ArgoCD: "argocd", Gitea: "gitea", Ingress: "ingress-nginx", DNS: "kube-system"}[component]
}

// Objects returns all of a component but its CRDs, in the order in which to apply it server-side.
// DNS's Deployment holds only the fields to force over kubeadm's.
func Objects(component string, p settings.Platform, c credentials.Credentials) ([]yamldoc.Document, error) {
	if !slices.Contains(Components(), component) {
		return nil, problem.New("%q is not a core component%s", component, problem.Suggest(component, Components()))
	}
	// Hosts go into a Corefile and an INI file, which cannot quote them.
	for _, host := range credentials.Hosts(p) {
		if net.ParseIP(host) == nil && len(validation.IsDNS1123Subdomain(host)) > 0 {
			return nil, problem.New("%q is not a host name: use letters, digits, hyphens and dots", host)
		}
	}
	content, err := manifests.ReadFile("manifests/" + component + ".yaml")
	if err != nil {
		return nil, err
	}
	b := &builder{file: "core:" + component, namespace: NamespaceOf(component)}
	var problems problem.List
	if b.objects, problems = yamldoc.Decode(b.file, content); len(problems) > 0 {
		return nil, fmt.Errorf("reading the embedded manifests: %s", problems.Error())
	}
	switch component {
	case ArgoCD:
		b.argoCD(p, c)
	case Gitea:
		b.gitea(p, c)
	case Ingress:
		b.ingressController(p, c)
	case DNS:
		b.dns(p)
	}
	if p.Existing.On {
		b.fitExisting(component, p.Existing)
	}
	sortForApply(b.objects)
	return b.objects, b.err
}

// sortForApply puts namespaces first and workloads last, so that a pod finds what it needs when it starts.
func sortForApply(objects []yamldoc.Document) {
	rank := func(object yamldoc.Document) int {
		switch {
		case object.Kind() == "Namespace":
			return 0
		case isWorkload(object):
			return 2
		}
		return 1
	}
	slices.SortStableFunc(objects, func(a, b yamldoc.Document) int { return cmp.Compare(rank(a), rank(b)) })
}

func isWorkload(object yamldoc.Document) bool {
	return kube.Ref{Kind: object.Kind()}.IsWorkload()
}
