package cluster

import (
	"cmp"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	ingressLabel       = "ingress-ready"
	kubeletCredentials = "/var/lib/kubelet/config.json"
	certsDir           = "/etc/containerd/certs.d"
	certsDirPatch      = "[plugins.\"io.containerd.grpc.v1.cri\".registry]\n  config_path = \"" + certsDir + "\""
)

// Config is a checked plan for a cluster.
type Config struct {
	cluster *v1alpha4.Cluster
	// ingress is the index of the node that runs the ingress.
	ingress int
	mark    finished
}

// Configure plans a cluster, from the user's kind configuration if there is one, and adds to it what
// the platform needs. It reads nothing outside its arguments. Its error is a problem.List.
func Configure(p settings.Platform, n settings.Node) (*Config, error) {
	c := &Config{cluster: &v1alpha4.Cluster{TypeMeta: v1alpha4.TypeMeta{Kind: "Cluster", APIVersion: apiVersion}}, mark: finished{Platform: p, Node: n}}
	var problems problem.List
	if n.KindConfig != "" {
		c.cluster, problems = readTemplate(p, n)
	}
	problems.Add(settings.CheckName(p.Name))
	problems.Add(n.Check())
	if err := problems.Err(); err != nil {
		return nil, err
	}

	c.cluster.Name = p.Name
	if len(c.cluster.Nodes) == 0 {
		c.cluster.Nodes = []v1alpha4.Node{{}}
	}
	if err := c.addWorkers(); err != nil {
		return nil, err
	}
	for i := range c.cluster.Nodes {
		c.completeNode(&c.cluster.Nodes[i])
	}
	// kind's defaults keep the API server on loopback.
	v1alpha4.SetDefaultsCluster(c.cluster)
	c.placeIngress()
	c.tune()
	c.cluster.ContainerdConfigPatches = slices.Insert(c.cluster.ContainerdConfigPatches, 0, keepLayersPatch)
	// containerd refuses config_path together with the older ways to configure a registry.
	if !slices.ContainsFunc(c.cluster.ContainerdConfigPatches, regexp.MustCompile(`config_path|registry\.mirrors|registry\.configs\..*\.tls`).MatchString) {
		c.cluster.ContainerdConfigPatches = append(c.cluster.ContainerdConfigPatches, certsDirPatch)
	}
	if err := c.check().Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// addWorkers adds the workers that the kind configuration lacks. They run the first node's image.
func (c *Config) addWorkers() error {
	wanted, nodes := c.mark.Node.Workers, c.cluster.Nodes
	given := len(slices.DeleteFunc(slices.Clone(nodes), func(node v1alpha4.Node) bool { return node.Role != v1alpha4.WorkerRole }))
	if wanted > 0 && given > wanted {
		return problem.New("--workers is %d, and --kind-config has %d workers: leave --workers out, or raise it", wanted, given)
	}
	for range wanted - given {
		c.cluster.Nodes = append(c.cluster.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: nodes[0].Image})
	}
	return nil
}

func (c *Config) completeNode(node *v1alpha4.Node) {
	n := c.mark.Node
	node.Image = cmp.Or(node.Image, "kindest/node:"+n.KubeVersion)
	for i := range node.ExtraPortMappings {
		m := &node.ExtraPortMappings[i]
		m.ListenAddress, m.Protocol = cmp.Or(m.ListenAddress, n.ListenAddress), cmp.Or(m.Protocol, v1alpha4.PortMappingProtocolTCP)
	}
	node.ExtraMounts = slices.DeleteFunc(node.ExtraMounts, func(m v1alpha4.Mount) bool { return m.HostPath == unusedCertsDir })
	if n.RegistryConfig != "" && !slices.ContainsFunc(node.ExtraMounts, func(m v1alpha4.Mount) bool { return m.ContainerPath == kubeletCredentials }) {
		node.ExtraMounts = append(node.ExtraMounts, v1alpha4.Mount{HostPath: n.RegistryConfig, ContainerPath: kubeletCredentials, Readonly: true})
	}
	// kind mounts this directory itself, so it is there wherever kind works.
	node.ExtraMounts = append(node.ExtraMounts, v1alpha4.Mount{HostPath: "/lib/modules", ContainerPath: ownerMount, Readonly: true})
}

// placeIngress gives one node the ingress's label and port, and the extra ports:
// the node that has the port, or else the first with the label, or else the first.
func (c *Config) placeIngress() {
	p, nodes := c.mark.Platform, c.cluster.Nodes
	wanted := []v1alpha4.PortMapping{c.mapping(p.Port, map[string]int{"http": 80, "https": 443}[p.Protocol])}
	c.ingress = slices.IndexFunc(nodes, func(node v1alpha4.Node) bool {
		return slices.ContainsFunc(node.ExtraPortMappings, func(m v1alpha4.PortMapping) bool {
			return m.HostPort == wanted[0].HostPort && m.Protocol == wanted[0].Protocol
		})
	})
	if c.ingress >= 0 {
		wanted = nil
	} else {
		c.ingress = max(0, slices.IndexFunc(nodes, func(node v1alpha4.Node) bool { return node.Labels[ingressLabel] == "true" }))
	}
	given := c.ports()
	for _, extra := range c.mark.Node.ExtraPorts {
		m := c.mapping(extra.HostPort, extra.ContainerPort)
		if !slices.ContainsFunc(given, func(g v1alpha4.PortMapping) bool { g.ListenAddress = m.ListenAddress; return g == m }) {
			wanted = append(wanted, m)
		}
	}

	// With the label on another node too, the ingress might run where its port is not published.
	for _, node := range nodes {
		delete(node.Labels, ingressLabel)
	}
	node := &nodes[c.ingress]
	node.ExtraPortMappings = append(node.ExtraPortMappings, wanted...)
	if node.Labels == nil {
		node.Labels = map[string]string{}
	}
	node.Labels[ingressLabel] = "true"

	// kind names nodes by role, and numbers those after the first.
	c.mark.IngressNode = p.Name + "-" + string(node.Role)
	if earlier := slices.DeleteFunc(slices.Clone(nodes[:c.ingress]), func(n v1alpha4.Node) bool { return n.Role != node.Role }); len(earlier) > 0 {
		c.mark.IngressNode += strconv.Itoa(len(earlier) + 1)
	}
}

func (c *Config) mapping(hostPort, nodePort int) v1alpha4.PortMapping {
	return v1alpha4.PortMapping{
		HostPort: int32(hostPort), ContainerPort: int32(nodePort), ListenAddress: c.mark.Node.ListenAddress, Protocol: v1alpha4.PortMappingProtocolTCP,
	}
}

// check finds what kind would refuse only once --recreate has deleted the old cluster.
func (c *Config) check() problem.List {
	var problems problem.List
	at := problem.Place{File: templateName}
	if !slices.ContainsFunc(c.cluster.Nodes, func(node v1alpha4.Node) bool { return node.Role == v1alpha4.ControlPlaneRole }) {
		problems.Errorf(at, "no node has the role control-plane")
	}
	for _, node := range c.cluster.Nodes {
		if node.Role != v1alpha4.ControlPlaneRole && node.Role != v1alpha4.WorkerRole {
			problems.Errorf(at, "%q is not a node's role: use control-plane or worker", node.Role)
		}
		for _, m := range node.ExtraPortMappings {
			if m.HostPort < -1 || m.HostPort > 65535 || m.ContainerPort < 1 || m.ContainerPort > 65535 {
				problems.Errorf(at, "hostPort %d, containerPort %d: a port is a number from 1 to 65535", m.HostPort, m.ContainerPort)
			}
			if net.ParseIP(m.ListenAddress) == nil {
				problems.Errorf(at, "listenAddress %q is not an IP address", m.ListenAddress)
			}
		}
		for _, m := range node.ExtraMounts {
			if m.HostPath == "" || !path.IsAbs(m.ContainerPath) {
				problems.Errorf(at, "the mount at %q needs a hostPath and an absolute containerPath", m.ContainerPath)
			} else if m.Readonly && strings.HasPrefix(certsDir+"/", path.Clean(m.ContainerPath)+"/") {
				problems.Errorf(at, "the mount at %s is read-only, but the settings for Gitea's registry are written there: mount each registry's own directory under %s", m.ContainerPath, certsDir)
			}
		}
	}
	network := c.cluster.Networking
	if !slices.Contains([]v1alpha4.ClusterIPFamily{v1alpha4.IPv4Family, v1alpha4.IPv6Family, v1alpha4.DualStackFamily}, network.IPFamily) {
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
		if slices.ContainsFunc(seen[key], func(other net.IP) bool { return other.Equal(ip) || other.IsUnspecified() || ip.IsUnspecified() }) {
			problems.Errorf(problem.Place{}, "host port %d is published twice: give it in only one of --port, --extra-ports and --kind-config", m.HostPort)
			continue
		}
		seen[key] = append(seen[key], ip)
	}
	return problems
}
