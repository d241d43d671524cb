package cluster

import (
	"slices"
	"testing"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

func TestTuning(t *testing.T) {
	const users = "kind: KubeletConfiguration\nserializeImagePulls: true\n"
	plane, worker := v1alpha4.Node{Role: v1alpha4.ControlPlaneRole}, v1alpha4.Node{Role: v1alpha4.WorkerRole}
	for name, test := range map[string]struct {
		nodes    []v1alpha4.Node
		election bool
	}{
		"one node":             {[]v1alpha4.Node{plane}, false},
		"workers":              {[]v1alpha4.Node{worker, plane, worker}, false},
		"three control planes": {[]v1alpha4.Node{plane, plane, plane}, true},
	} {
		c := &Config{cluster: &v1alpha4.Cluster{Nodes: test.nodes, KubeadmConfigPatches: []string{users}}}
		c.tune()
		patches := c.cluster.KubeadmConfigPatches
		if election := !slices.Contains(patches, noElectionPatch); election != test.election {
			t.Errorf("%s: leader election is %v", name, election)
		}
		if patches[len(patches)-1] != users {
			t.Errorf("%s: the user's patch is not the last of %q", name, patches)
		}
	}
}
