package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// checkFixed refuses what an existing cluster cannot take.
func (b *builder) checkFixed(base Settings) {
	if !base.Platform.Guest.On {
		b.checkNodes(base)
	}
	if versions := core.Versions(); b.state.Format > 0 && !b.Upgrade && !maps.Equal(b.state.Components, versions) {
		b.in.problems.Errorf(problem.Place{}, "the cluster has %s from idpbuilder %s, and this idpbuilder has %s: "+
			"run `idpbuilder create --upgrade` to change them, or use that version", listVersions(b.state.Components), b.state.Binary, listVersions(versions))
	}
}

func (b *builder) checkNodes(base Settings) {
	was, now := b.state.Node, b.desired.Node
	if now.KindConfig == base.Node.KindConfig {
		now.KindConfig = was.KindConfig
	} else {
		now = record.Fingerprint(now)
	}
	fixed := func(flag string, was, now any) {
		if fmt.Sprint(was) != fmt.Sprint(now) {
			b.in.problems.Errorf(problem.Place{File: "--" + flag}, "the cluster %s was made with %s, and that cannot change: "+
				"leave the flag out, or give --recreate to delete the cluster and start again", b.Name, describe(flag, was))
		}
	}
	fixed("port", base.Platform.Port, b.desired.Platform.Port)
	fixed("protocol", base.Platform.Protocol, b.desired.Platform.Protocol)
	fixed("kube-version", was.KubeVersion, now.KubeVersion)
	fixed("workers", was.Workers, now.Workers)
	fixed("listen-address", was.ListenAddress, now.ListenAddress)
	fixed("extra-ports", sortedPorts(was), sortedPorts(now))
	fixed("kind-config", was.KindConfig, now.KindConfig)
	fixed("registry-config", was.RegistryConfig, now.RegistryConfig)
}

func describe(flag string, value any) string {
	switch {
	case value == "":
		return "no --" + flag
	case flag == "kind-config":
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

func listVersions(versions map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		parts = append(parts, name+" "+versions[name])
	}
	return strings.Join(parts, ", ")
}
