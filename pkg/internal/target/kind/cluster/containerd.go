package cluster

import (
	"fmt"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// certsDir has a directory of settings for each registry.
const certsDir = "/etc/containerd/certs.d"

func configPathPatch(dir string) string {
	return fmt.Sprintf("[plugins.\"io.containerd.grpc.v1.cri\".registry]\n  config_path = %q", dir)
}

// patchContainerd has containerd read certsDir, unless the user's patches set up registries in one of the older ways.
// containerd runs no pod when it is given both.
func (c *Config) patchContainerd() (problems problem.List) {
	patches := c.cluster.ContainerdConfigPatches
	set := registrySettings(patches)
	switch {
	case set["config_path"]: // the user has chosen
	case set["mirrors"]:
		// containerd 2.2.0 has a config_path by default, so leaving ours out is not enough.
		patches, c.ignoresCertsDir = append(patches, configPathPatch("")), true
	case set["tls"]: // containerd 1 refuses it beside a config_path. Later ones ignore it, and read certsDir by default.
	default:
		patches = append(patches, configPathPatch(certsDir))
	}
	if set["mirrors"] && set["config_path"] {
		problems.Errorf(problem.Place{File: templateName}, "containerd refuses registry.mirrors together with "+
			"config_path: remove one, or give the mirrors with --registry-mirror")
	}
	c.cluster.ContainerdConfigPatches = slices.Insert(patches, 0, keepLayersPatch)
	return problems
}

// registrySettings returns the names of the settings that patches give a value, at any depth below "registry".
func registrySettings(patches []string) map[string]bool {
	set := map[string]bool{}
	var visit func(table map[string]any, inRegistry bool)
	visit = func(table map[string]any, inRegistry bool) {
		for key, value := range table {
			inner, isTable := value.(map[string]any)
			if inRegistry {
				set[key] = len(inner) > 0 || !isTable && value != ""
			}
			visit(inner, inRegistry || key == "registry")
		}
	}
	for _, patch := range patches {
		var table map[string]any
		_, _ = toml.Decode(patch, &table) // one that does not parse sets nothing, and is refused for that
		visit(table, false)
	}
	return set
}
