package cluster

import (
	"net"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// check finds what kind would refuse only once --recreate has deleted the old cluster.
func (c *Config) check() problem.List {
	var problems problem.List
	at := problem.Place{File: templateName}
	if countRole(c.cluster.Nodes, v1alpha4.ControlPlaneRole) == 0 {
		problems.Errorf(at, "no node has the role control-plane")
	}
	for _, node := range c.cluster.Nodes {
		if node.Role != v1alpha4.ControlPlaneRole && node.Role != v1alpha4.WorkerRole {
			problems.Errorf(at, "%q is not a node's role: use control-plane or worker", node.Role)
		}
		for _, m := range node.ExtraPortMappings {
			if m.HostPort < -1 || m.HostPort > 65535 || m.ContainerPort < 1 || m.ContainerPort > 65535 {
				problems.Errorf(at,
					"hostPort %d, containerPort %d: a port is a number from 1 to 65535", m.HostPort, m.ContainerPort)
			}
			if net.ParseIP(m.ListenAddress) == nil {
				problems.Errorf(at, "listenAddress %q is not an IP address", m.ListenAddress)
			}
		}
		for _, m := range node.ExtraMounts {
			if m.HostPath == "" || !path.IsAbs(m.ContainerPath) {
				problems.Errorf(at, "the mount at %q needs a hostPath and an absolute containerPath", m.ContainerPath)
			} else if m.Readonly && strings.HasPrefix(certsDir+"/", path.Clean(m.ContainerPath)+"/") {
				problems.Errorf(at, "the mount at %s is read-only, but the settings for Gitea's registry "+
					"are written there: mount each registry's own directory under %s",
					m.ContainerPath, certsDir)
			}
		}
	}
	network := c.cluster.Networking
	if !slices.Contains([]string{"ipv4", "ipv6", "dual"}, string(network.IPFamily)) {
		problems.Errorf(at, "ipFamily %q: use ipv4, ipv6 or dual", network.IPFamily)
	}
	if !slices.Contains([]string{"iptables", "ipvs", "nftables", "none"}, string(network.KubeProxyMode)) {
		problems.Errorf(at, "kubeProxyMode %q: use iptables, ipvs, nftables or none", network.KubeProxyMode)
	}
	for subnet := range strings.SplitSeq(network.PodSubnet+","+network.ServiceSubnet, ",") {
		if _, _, err := net.ParseCIDR(subnet); err != nil {
			problems.Errorf(at, "%q is not a subnet, such as 10.244.0.0/16", subnet)
		}
	}
	problems.Add(c.checkClashes())
	return problems
}

func (c *Config) checkClashes() problem.List {
	type port struct {
		number   int32
		protocol v1alpha4.PortMappingProtocol
	}
	var problems problem.List
	seen := map[port][]net.IP{}
	for _, m := range c.ports() {
		key, ip := port{m.HostPort, m.Protocol}, net.ParseIP(m.ListenAddress)
		overlaps := func(other net.IP) bool { return other.Equal(ip) || other.IsUnspecified() || ip.IsUnspecified() }
		if slices.ContainsFunc(seen[key], overlaps) {
			problems.Errorf(problem.Place{},
				"host port %d is published twice: give it in only one of --port, --extra-ports and --kind-config", m.HostPort)
			continue
		}
		seen[key] = append(seen[key], ip)
	}
	return problems
}
