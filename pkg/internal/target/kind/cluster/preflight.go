package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// Preflight returns, as a problem.List, what on this machine would keep the cluster from starting.
// replacing says that the cluster of the same name will be deleted first, which frees its ports.
func (e *Engine) Preflight(ctx context.Context, c *Config, replacing bool) error {
	problems := checkLogins(c.mark.Node.RegistryConfig)
	var busy []v1alpha4.PortMapping
	for _, m := range c.ports() {
		if err := bind(ctx, "tcp", net.JoinHostPort(m.ListenAddress, "0")); err != nil && ctx.Err() == nil {
			problems.Errorf(problem.Place{},
				"%s is not an address of this machine: choose another with --listen-address", m.ListenAddress)
		} else if inUse(ctx, m) {
			busy = append(busy, m)
		}
	}
	nodes, err := e.containers(ctx, "")
	if err != nil {
		return err
	}
	for _, m := range busy {
		at := slices.IndexFunc(nodes, func(node container) bool {
			return node.State.Status != "exited" && node.publishes(m.HostPort)
		})
		holder := ""
		if at >= 0 {
			// A node of ours under this name, when none is being replaced, is a killed run's. Create removes it.
			if nodes[at].cluster() == c.cluster.Name && (replacing || nodes[at].ours()) {
				continue
			}
			holder = " by cluster " + nodes[at].cluster()
		}
		problems.Errorf(problem.Place{}, "port %d on %s is in use%s: free it, or choose another with %s",
			m.HostPort, m.ListenAddress, holder, c.flagOf(m))
	}
	for _, node := range c.cluster.Nodes {
		if e.cgroupV1 && refusesCgroupV1(node.Image) && !c.allowsCgroupV1(node) {
			problems.Errorf(problem.Place{}, "%s does not start on this host, which has cgroup v1: "+
				"Kubernetes 1.35 and later need cgroup v2. Switch the host to it, or use --kube-version %s",
				node.Image, settings.DefaultNode().KubeVersion)
		}
	}
	return problems.Err()
}

// Warnings returns what will not work as expected in the cluster, once it is made.
func (c *Config) Warnings() problem.List {
	problems := checkLogins(c.mark.Node.RegistryConfig).Of(problem.Warning)
	if c.ignoresCertsDir {
		problems.Warnf(problem.Place{File: templateName}, "with registry.mirrors, containerd does not read %s, so the "+
			"nodes are not set up to pull from Gitea's registry: give the mirrors with --registry-mirror instead", certsDir)
	}
	return problems
}

func refusesCgroupV1(image string) bool {
	match := regexp.MustCompile(`:v1\.(\d+)\.`).FindStringSubmatch(image)
	if match == nil {
		return false
	}
	minor, _ := strconv.Atoi(match[1])
	return minor >= 35
}

// allowsCgroupV1 reports whether the user's configuration turns the kubelet's refusal off.
func (c *Config) allowsCgroupV1(node v1alpha4.Node) bool {
	patches := slices.Concat(c.cluster.KubeadmConfigPatches, node.KubeadmConfigPatches)
	return slices.ContainsFunc(patches, regexp.MustCompile(`failCgroupV1"?:\s*false`).MatchString)
}

// ports returns the mappings with a fixed port on the host.
func (c *Config) ports() []v1alpha4.PortMapping {
	var ports []v1alpha4.PortMapping
	for _, node := range c.cluster.Nodes {
		ports = append(ports, node.ExtraPortMappings...)
	}
	ports = append(ports, v1alpha4.PortMapping{
		HostPort: c.cluster.Networking.APIServerPort, ListenAddress: c.cluster.Networking.APIServerAddress,
		Protocol: v1alpha4.PortMappingProtocolTCP,
	})
	return slices.DeleteFunc(ports, func(m v1alpha4.PortMapping) bool { return m.HostPort <= 0 })
}

func (c *Config) flagOf(m v1alpha4.PortMapping) string {
	isExtra := func(extra settings.PortMapping) bool { return extra.HostPort == int(m.HostPort) }
	switch {
	case int(m.HostPort) == c.mark.Platform.Port:
		return "--port"
	case slices.ContainsFunc(c.mark.Node.ExtraPorts, isExtra):
		return "--extra-ports"
	}
	return "--kind-config"
}

func (c container) publishes(port int32) bool {
	for _, bindings := range c.HostConfig.PortBindings {
		for _, binding := range bindings {
			if binding.HostPort == fmt.Sprint(port) {
				return true
			}
		}
	}
	return false
}

// inUse reports whether something on this machine listens on a mapping's host port.
func inUse(ctx context.Context, m v1alpha4.PortMapping) bool {
	if m.Protocol == v1alpha4.PortMappingProtocolSCTP {
		return false
	}
	network, address := strings.ToLower(string(m.Protocol)), net.JoinHostPort(m.ListenAddress, fmt.Sprint(m.HostPort))
	// The engine may bind a low port that we may not.
	if err := bind(ctx, network, address); err != nil && !errors.Is(err, fs.ErrPermission) {
		return true
	}
	if network != "tcp" {
		return false
	}
	// macOS and Windows let one address be bound while another program listens on them all.
	connection, err := (&net.Dialer{Timeout: 200 * time.Millisecond}).DialContext(ctx, network, address)
	if err != nil {
		return false
	}
	_ = connection.Close()
	return true
}

func bind(ctx context.Context, network, address string) (err error) {
	var config net.ListenConfig
	var socket io.Closer
	if network == "udp" {
		socket, err = config.ListenPacket(ctx, network, address)
	} else {
		socket, err = config.Listen(ctx, network, address)
	}
	if err != nil {
		return err
	}
	return socket.Close()
}
