package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	ingressLabel       = "ingress-ready"
	kubeletCredentials = "/var/lib/kubelet/config.json"
)

// Config is a checked plan for a cluster.
type Config struct {
	// SmallHeaps has the control plane spend time to save memory.
	SmallHeaps bool

	cluster *v1alpha4.Cluster
	// ingress is the index of the node that runs the ingress.
	ingress int
	mark    finished
	// ignoresCertsDir is set when containerd will not read the files in which we set up registries.
	ignoresCertsDir bool
}

// Configure plans a cluster, from the user's kind configuration if there is one, and adds to it what the platform
// needs. The settings have passed their own checks. It reads nothing outside its arguments.
// Its error is a problem.List.
func Configure(p settings.Platform, n settings.Node) (*Config, error) {
	c := &Config{
		cluster: &v1alpha4.Cluster{TypeMeta: v1alpha4.TypeMeta{Kind: "Cluster", APIVersion: apiVersion}},
		mark:    finished{Platform: p, Node: n},
	}
	if n.KindConfig != "" {
		var problems problem.List
		if c.cluster, problems = readTemplate(p, n); problems.Err() != nil {
			return nil, problems.Err()
		}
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
	if err := append(c.patchContainerd(), c.check()...).Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// addWorkers adds the workers that the kind configuration lacks. They run the first node's image.
func (c *Config) addWorkers() error {
	wanted, nodes := c.mark.Node.Workers, c.cluster.Nodes
	given := countRole(nodes, v1alpha4.WorkerRole)
	if wanted > 0 && given > wanted {
		return problem.New(
			"--workers is %d, and --kind-config has %d workers: leave --workers out, or raise it", wanted, given)
	}
	for range wanted - given {
		c.cluster.Nodes = append(c.cluster.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: nodes[0].Image})
	}
	return nil
}

func countRole(nodes []v1alpha4.Node, role v1alpha4.NodeRole) (count int) {
	for _, node := range nodes {
		if node.Role == role {
			count++
		}
	}
	return count
}

func (c *Config) completeNode(node *v1alpha4.Node) {
	n := c.mark.Node
	node.Image = cmp.Or(node.Image, "kindest/node:"+n.KubeVersion)
	for i := range node.ExtraPortMappings {
		m := &node.ExtraPortMappings[i]
		m.ListenAddress = cmp.Or(m.ListenAddress, n.ListenAddress)
		m.Protocol = cmp.Or(m.Protocol, v1alpha4.PortMappingProtocolTCP)
	}
	mounts := slices.DeleteFunc(node.ExtraMounts, func(m v1alpha4.Mount) bool { return m.HostPath == unusedCertsDir })
	hasLogins := slices.ContainsFunc(mounts, func(m v1alpha4.Mount) bool { return m.ContainerPath == kubeletCredentials })
	if n.RegistryConfig != "" && !hasLogins {
		mounts = append(mounts, v1alpha4.Mount{HostPath: n.RegistryConfig, ContainerPath: kubeletCredentials, Readonly: true})
	}
	node.ExtraMounts = mounts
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
		labelled := func(node v1alpha4.Node) bool { return node.Labels[ingressLabel] == "true" }
		c.ingress = max(0, slices.IndexFunc(nodes, labelled))
	}
	given := c.ports()
	for _, extra := range c.mark.Node.ExtraPorts {
		m := c.mapping(extra.HostPort, extra.ContainerPort)
		sameButForAddress := func(other v1alpha4.PortMapping) bool {
			other.ListenAddress = m.ListenAddress
			return other == m
		}
		if !slices.ContainsFunc(given, sameButForAddress) {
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

	c.mark.IngressNode = c.nodeName(c.ingress)
}

// nodeName follows kind, which names nodes by role, and numbers those after the first.
func (c *Config) nodeName(index int) string {
	role := c.cluster.Nodes[index].Role
	name := c.cluster.Name + "-" + string(role)
	if earlier := countRole(c.cluster.Nodes[:index], role); earlier > 0 {
		name += strconv.Itoa(earlier + 1)
	}
	return name
}

// NodeNames returns the names that the nodes get, sorted.
func (c *Config) NodeNames() (names []string) {
	for i := range c.cluster.Nodes {
		names = append(names, c.nodeName(i))
	}
	slices.Sort(names)
	return names
}

func (c *Config) mapping(hostPort, nodePort int) v1alpha4.PortMapping {
	return v1alpha4.PortMapping{
		HostPort: int32(hostPort), ContainerPort: int32(nodePort),
		ListenAddress: c.mark.Node.ListenAddress, Protocol: v1alpha4.PortMappingProtocolTCP,
	}
}
