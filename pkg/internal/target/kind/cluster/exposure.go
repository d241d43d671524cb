package cluster

import (
	"net"
	"slices"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

// Exposed reports whether the ingress is published beyond loopback, by --listen-address or by a kind configuration.
func (c *Config) Exposed() bool {
	return slices.ContainsFunc(c.cluster.Nodes[c.ingress].ExtraPortMappings, func(m v1alpha4.PortMapping) bool {
		ingress := m.ContainerPort == 80 || m.ContainerPort == 443 || int(m.HostPort) == c.mark.Platform.Port
		return ingress && !net.ParseIP(m.ListenAddress).IsLoopback()
	})
}
