package cluster

import (
	"errors"
	"io"
	"net/netip"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/pelletier/go-toml"
	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// CheckLate finds faults in the user's kind configuration that kind would meet only as it makes the cluster,
// when --recreate has deleted the old one. It reads the patches with kind's own parsers.
func (c *Config) CheckLate() (problems problem.List) {
	check := func(field string, err error) {
		if err != nil {
			problems.Errorf(problem.Place{File: templateName}, "%s: %v", field, err)
		}
	}
	merges, operations := c.cluster.KubeadmConfigPatches, c.cluster.KubeadmConfigPatchesJSON6902
	for _, node := range c.cluster.Nodes {
		merges = slices.Concat(merges, node.KubeadmConfigPatches)
		operations = slices.Concat(operations, node.KubeadmConfigPatchesJSON6902)
	}
	for _, patch := range merges {
		check("kubeadmConfigPatches", parseMergePatch(patch))
	}
	for _, patch := range operations {
		text, err := sigsyaml.YAMLToJSON([]byte(patch.Patch))
		if err == nil {
			_, err = jsonpatch.DecodePatch(text)
		}
		check("kubeadmConfigPatchesJSON6902", err)
	}
	for _, patch := range c.cluster.ContainerdConfigPatches {
		_, err := toml.Load(patch)
		check("containerdConfigPatches", err)
	}
	for _, patch := range c.cluster.ContainerdConfigPatchesJSON6902 {
		_, err := jsonpatch.DecodePatch([]byte(patch))
		check("containerdConfigPatchesJSON6902", err)
	}
	network := c.cluster.Networking
	check("podSubnet", checkFamilies(network.PodSubnet, network.IPFamily))
	check("serviceSubnet", checkFamilies(network.ServiceSubnet, network.IPFamily))
	if network.APIServerPort < -1 || network.APIServerPort > 65535 {
		check("apiServerPort", errors.New("a port is a number from 1 to 65535"))
	}
	return problems
}

func parseMergePatch(patch string) error {
	for decoder := yaml.NewDecoder(strings.NewReader(patch)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if root := document.Content[0]; root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return errors.New("a patch is a mapping, with the kind of the document that it changes")
		}
	}
}

// checkFamilies takes subnets that are known to parse.
func checkFamilies(subnets string, family v1alpha4.ClusterIPFamily) error {
	var v4, v6 int
	for subnet := range strings.SplitSeq(subnets, ",") {
		if prefix, _ := netip.ParsePrefix(subnet); prefix.Addr().Is4() {
			v4++
		} else {
			v6++
		}
	}
	if v4 > 1 || v6 > 1 || family == v1alpha4.IPv4Family && v6 > 0 || family == v1alpha4.IPv6Family && v4 > 0 {
		return errors.New("give one subnet of the ipFamily, or with ipFamily: dual, one of each")
	}
	return nil
}
