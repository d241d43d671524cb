package settings

import (
	"fmt"
	"strconv"
	"strings"
)

// Node holds the choices that are fixed when a cluster is made.
// Its JSON form is part of the record in the cluster.
type Node struct {
	KubeVersion   string        `json:"kubeVersion"`
	ListenAddress string        `json:"listenAddress"`
	ExtraPorts    []PortMapping `json:"extraPorts,omitempty"`
	// Workers is the number of nodes beside the control plane. Zero leaves that to the kind configuration.
	Workers int `json:"workers,omitempty"`
	// KindConfig is the text of the user's kind configuration template.
	KindConfig string `json:"kindConfig,omitempty"`
	// RegistryConfig is the absolute path of the kubelet's registry credentials.
	RegistryConfig string `json:"registryConfig,omitempty"`
}

// DefaultNode returns the node that create makes when given no flags.
func DefaultNode() Node {
	return Node{KubeVersion: "v1.34.3", ListenAddress: "127.0.0.1"}
}

// PortMapping publishes a port of the node on the host.
type PortMapping struct {
	HostPort      int `json:"hostPort"`
	ContainerPort int `json:"containerPort"`
}

// ParsePort reads a TCP port number.
func ParsePort(text string) (int, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port: give a number from 1 to 65535", text)
	}
	return int(port), nil
}

// ParsePortMappings reads a list of the form HOST:NODE,HOST:NODE.
func ParsePortMappings(text string) ([]PortMapping, error) {
	var mappings []PortMapping
	seen := map[int]bool{}
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		host, node, ok := strings.Cut(pair, ":")
		if !ok {
			return nil, fmt.Errorf("%q is not a pair of ports: write HOST:NODE, such as 2222:32222", pair)
		}
		var m PortMapping
		var err error
		if m.HostPort, err = ParsePort(host); err != nil {
			return nil, err
		}
		if m.ContainerPort, err = ParsePort(node); err != nil {
			return nil, err
		}
		if seen[m.HostPort] {
			return nil, fmt.Errorf("host port %d is given twice", m.HostPort)
		}
		seen[m.HostPort] = true
		mappings = append(mappings, m)
	}
	return mappings, nil
}
