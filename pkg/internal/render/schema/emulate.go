package schema

import (
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	clientfeatures "k8s.io/client-go/features"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/capabilities"
)

// emulate sets Kubernetes's code up as kube-apiserver's --emulated-version and --allow-privileged do.
// That code keeps both for the whole process.
func emulate(minor int) {
	const reach = 3 // How many earlier versions the code can stand in for.
	own := libraryMinor()
	set := func(gates featuregate.MutableVersionedFeatureGate, minor int) {
		// It fails only for gates that were set by hand.
		utilruntime.Must(gates.SetEmulationVersion(version.MajorMinor(1, uint(minor))))
	}

	// client-go reads its gates from the same place, and they must not change under a running watch.
	unchanged := feature.DefaultMutableFeatureGate.DeepCopy()
	set(unchanged, own)
	clientfeatures.ReplaceFeatureGates(clientGates{unchanged})

	set(feature.DefaultMutableFeatureGate, min(max(minor, own-reach), own))
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
}

// checkedSince returns the minor version in which a field began to be validated, where no feature gate says so.
func checkedSince(kind, path string) int {
	under := func(steps string) bool {
		_, found := cutStep(path, steps)
		return found
	}
	switch {
	case kind == "StatefulSet" && under("spec.serviceName"):
		return 33
	case kind == "StatefulSet" && (under("spec.volumeClaimTemplates") || under("spec.template.spec")),
		kind == "HorizontalPodAutoscaler" && strings.HasSuffix(path, ".apiVersion"):
		return 34
	}
	return 0
}

type clientGates struct{ gates featuregate.FeatureGate }

func (c clientGates) Enabled(name clientfeatures.Feature) bool {
	return c.gates.Enabled(featuregate.Feature(name))
}
