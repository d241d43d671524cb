package tree

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// The parts of the platform, as a reason names them.
const (
	ownArgoCD  = "Argo CD"
	ownIngress = "ingress"
	ownNetwork = "network"
	ownDNS     = "DNS"
)

// platform recognises the Applications that would take the place of a part of it.
type platform struct {
	// parts has the part that each of the core's objects belongs to.
	parts map[yamldoc.Identity]string
	// charts has the part that each well-known chart installs.
	charts map[string]string
	// mention finds the name of a dependency, of a chart in a kustomization, or of the repository of a remote base.
	mention *regexp.Regexp
}

func newPlatform(p *plan.Plan) platform {
	found := platform{parts: map[yamldoc.Identity]string{}, charts: map[string]string{}}
	names := map[string]string{core.ArgoCD: ownArgoCD, core.Gitea: "Gitea", core.Ingress: ownIngress, core.DNS: ownDNS}
	for component, objects := range p.Core {
		for _, object := range objects {
			if object.Kind() != "Namespace" {
				found.parts[object.Identity("")] = names[component]
			}
		}
	}
	for part, charts := range map[string]string{
		ownArgoCD:  "argo-cd argocd-operator",
		ownIngress: "ingress-nginx nginx-ingress nginx-ingress-controller traefik contour haproxy-ingress kong",
		ownNetwork: "cilium calico tigera-operator flannel kube-router kube-ovn antrea weave-net aws-vpc-cni",
		ownDNS:     "coredns",
	} {
		for chart := range strings.FieldsSeq(charts) {
			found.charts[chart] = part
		}
	}
	found.mention = regexp.MustCompile(`(?m)^[\s-]*name: *["']?([\w-]+)|github(?:usercontent)?\.com/[\w-]+/([\w-]+)`)
	return found
}

// replacedBy returns the part that an Application would replace, or nothing.
func (p platform) replacedBy(app Application) string {
	if app.Skipped != "" || app.Problems.Err() != nil {
		return p.byName(app)
	}
	namespace := yamldoc.String(app.Node, "spec", "destination", "namespace")
	var part string
	for _, object := range app.Objects {
		// Argo CD comes first, as the part that matters most.
		if found := p.partOf(object, namespace); part == "" || found == ownArgoCD {
			part = found
		}
	}
	hasPods := slices.ContainsFunc(app.Objects, func(object yamldoc.Document) bool {
		return object.Kind() == "Deployment" || object.Kind() == "DaemonSet"
	})
	hasClass := slices.ContainsFunc(app.Objects, func(object yamldoc.Document) bool {
		return object.Kind() == "IngressClass"
	})
	if part == "" && hasClass && hasPods {
		return ownIngress
	}
	return part
}

func (p platform) partOf(object yamldoc.Document, namespace string) string {
	id := object.Identity(namespace)
	switch id.Kind {
	case "ArgoCD":
		return ownArgoCD
	case "Installation":
		if id.Group == "operator.tigera.io" {
			return ownNetwork
		}
	case "ConfigMap":
		if id.Name == "argocd-cm" { // whatever the repository calls its Argo CD's namespace
			return ownArgoCD
		}
	case "DaemonSet":
		for _, volume := range yamldoc.Items(yamldoc.Get(object.Node, "spec", "template", "spec", "volumes")) {
			if strings.HasSuffix(path.Clean(yamldoc.String(volume, "hostPath", "path")), "/cni/net.d") {
				return ownNetwork
			}
		}
	}
	clusterWide := id
	clusterWide.Namespace = ""
	return cmp.Or(p.parts[id], p.parts[clusterWide])
}

// byName is for an Application that could not be rendered. It goes by the charts and bases that it names.
func (p platform) byName(app Application) string {
	var names []string
	files := slices.Clone(app.Read)
	for i, name := range files {
		files[i] = strings.TrimPrefix(name, filepath.ToSlash(app.Package.Origin)+"/")
	}
	for _, source := range app.Sources() {
		// A chart's repository may be named after another of its charts.
		name := cmp.Or(yamldoc.String(source, "chart"), yamldoc.String(source, "repoURL"))
		names = append(names, strings.TrimSuffix(path.Base(name), ".git"))
		files = append(files, path.Join(yamldoc.String(source, "path"), "Chart.yaml"))
	}
	for _, name := range files {
		if base := strings.ToLower(path.Base(name)); base == "chart.yaml" || strings.HasPrefix(base, "kustomization") {
			for _, match := range p.mention.FindAllStringSubmatch(string(app.Package.Trees["."][name].Data), -1) {
				names = append(names, match[1]+match[2])
			}
		}
	}
	for _, name := range names {
		if part := p.charts[name]; part != "" {
			return part
		}
	}
	return ""
}
