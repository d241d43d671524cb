package core

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// fitExisting takes out of a component what is not ours to claim on a cluster that something else made.
func (b *builder) fitExisting(component string, g settings.Existing) {
	if component == DNS {
		// CoreDNS's own objects must never be in the inventory, by which things are deleted.
		b.objects = slices.DeleteFunc(b.objects, func(object yamldoc.Document) bool {
			return !g.DNS || object.Name() == "coredns"
		})
	}
	for _, object := range b.objects {
		if yamldoc.String(object.Node, "spec", "type") == "NodePort" {
			yamldoc.Set(object.Node, yamldoc.Scalar("ClusterIP"), "spec", "type")
			for _, port := range yamldoc.Items(yamldoc.Get(object.Node, "spec", "ports")) {
				yamldoc.Delete(port, "nodePort")
			}
		}
		if component == Ingress && isWorkload(object) {
			fitIngress(yamldoc.Get(object.Node, "spec", "template", "spec"), g)
		}
	}
}

func fitIngress(pod *yaml.Node, g settings.Existing) {
	const classless = "--providers.kubernetesIngressNGINX.watchIngressWithoutClass="
	for _, container := range yamldoc.Items(yamldoc.Get(pod, "containers")) {
		// An Ingress with no class may be another controller's.
		for _, arg := range yamldoc.Items(yamldoc.Get(container, "args")) {
			if strings.HasPrefix(arg.Value, classless) {
				arg.Value = classless + "false"
			}
		}
		for _, port := range yamldoc.Items(yamldoc.Get(container, "ports")) {
			if !g.IngressNode {
				yamldoc.Delete(port, "hostPort")
			}
		}
	}
	if !g.IngressNode {
		yamldoc.Delete(pod, "nodeSelector")
		yamldoc.Delete(pod, "tolerations")
	}
}
