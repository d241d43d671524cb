package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// CheckImmutable refuses a change to the settings that went into the nodes when idpbuilder made them.
func (i Intent) CheckImmutable() (problems problem.List) {
	keep := func(flag string, before, after any) {
		if before != after {
			problems.Errorf(problem.Place{File: "--" + flag}, "the cluster %s was made with %s, and that cannot change: "+
				"leave the flag out, or give --recreate to delete the cluster and start again",
				i.Before.Platform.Name, describeFlag(flag, before))
		}
	}
	before, after := i.Before.Node, i.RecordedNode()
	keep("port", i.Before.Platform.Port, i.After.Platform.Port)
	keep("protocol", i.Before.Platform.Protocol, i.After.Platform.Protocol)
	keep("kube-version", before.KubeVersion, after.KubeVersion)
	keep("workers", before.Workers, after.Workers)
	keep("listen-address", before.ListenAddress, after.ListenAddress)
	keep("extra-ports", sortedPorts(before), sortedPorts(after))
	keep("kind-config", before.KindConfig, after.KindConfig)
	keep("registry-config", before.RegistryConfig, after.RegistryConfig)
	return problems
}

func describeFlag(flag string, value any) string {
	switch {
	case value == "":
		return "no --" + flag
	case flag == "kind-config": // of which only a fingerprint is known
		return "another kind configuration"
	}
	return fmt.Sprintf("--%s %v", flag, value)
}

func sortedPorts(node settings.Node) string {
	var pairs []string
	for _, mapping := range node.ExtraPorts {
		pairs = append(pairs, fmt.Sprintf("%d:%d", mapping.HostPort, mapping.ContainerPort))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}
