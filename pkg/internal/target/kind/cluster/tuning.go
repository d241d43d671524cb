package cluster

import (
	"context"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

// These patches name no apiVersion, so kind turns extraArgs into the form that the node's kubeadm takes.
const (
	// The controller manager's start is a long series of requests, which its default rate stretches to seconds.
	controllerRatePatch = `kind: ClusterConfiguration
controllerManager:
  extraArgs: {kube-api-qps: "200", kube-api-burst: "400"}
`
	// A lone candidate gains nothing from an election. After a restart it would wait for its own old lease to end.
	noElectionPatch = `kind: ClusterConfiguration
controllerManager:
  extraArgs: {leader-elect: "false"}
scheduler:
  extraArgs: {leader-elect: "false"}
`
	// One large image must not hold up every other pod. Past its rate, the kubelet would fail a pull and back off.
	parallelPullsPatch = `kind: KubeletConfiguration
serializeImagePulls: false
registryPullQPS: 0
`
	// patchesDir is in every node image, so kubeadm finds it even if nothing has been put there.
	patchesDir      = "/kind/manifests"
	patchesDirPatch = "kind: InitConfiguration\npatches: {directory: " + patchesDir + "}\n"
	// Go lets a heap grow to twice what is live. A limit would cost less time, but would stall a cluster with many CRDs.
	smallHeapsScript = `for name in kube-apiserver kube-controller-manager kube-scheduler etcd; do
  echo "spec: {containers: [{name: $name, env: [{name: GOGC, value: '40'}]}]}" >"$0/$name.yaml"
done
printf '\nGOGC=40\n' >>/etc/default/kubelet`
)

// shrinkHeaps prepares the control plane's pods and its kubelet. If it fails, they only take more memory.
func (e *Engine) shrinkHeaps(ctx context.Context, c *Config) {
	if c.SmallHeaps {
		_, _ = e.run(ctx, "exec", controlPlane(c.cluster.Name), "sh", "-ec", smallHeapsScript, patchesDir)
	}
}

// tune changes kind's defaults where they only cost a small cluster time. The user's patches come later, and win.
func (c *Config) tune() {
	patches := []string{controllerRatePatch, parallelPullsPatch, patchesDirPatch}
	if countRole(c.cluster.Nodes, v1alpha4.ControlPlaneRole) == 1 {
		patches = append(patches, noElectionPatch)
	}
	c.cluster.KubeadmConfigPatches = append(patches, c.cluster.KubeadmConfigPatches...)
}
