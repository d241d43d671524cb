package inventory

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

type label struct{ namespace, key, value string }

// pods has the pods' templates by each of their labels.
type pods map[label][]*yaml.Node

// templateOf returns the pod of a workload, with its metadata and spec, or nil.
func templateOf(o Object) *yaml.Node {
	switch o.ID.Kind + "." + o.ID.Group {
	case "Pod.":
		return o.Node
	case "CronJob.batch":
		return yamldoc.Get(o.Node, "spec", "jobTemplate", "spec", "template")
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch",
		"ReplicationController.", "Rollout.argoproj.io", "Service.serving.knative.dev",
		"DeploymentConfig.apps.openshift.io", "Deployment.extensions", "DaemonSet.extensions":
		return yamldoc.Get(o.Node, "spec", "template")
	}
	return nil
}

func (p pods) add(o Object) {
	template := templateOf(o)
	for key, value := range yamldoc.Pairs(yamldoc.Get(template, "metadata", "labels")) {
		at := label{o.ID.Namespace, key.Value, value.Value}
		p[at] = append(p[at], template)
	}
}

// selected returns the pods that a selector matches, and whether that can be told before they run.
func (p pods) selected(namespace string, selector *yaml.Node) (templates []*yaml.Node, decided bool) {
	var wanted []label
	for key, value := range yamldoc.Pairs(selector) {
		if !isAddedToPods(key.Value) {
			wanted = append(wanted, label{namespace, key.Value, value.Value})
		}
	}
	if len(wanted) == 0 {
		return nil, false
	}
	for _, template := range p[slices.MinFunc(wanted, func(a, b label) int { return len(p[a]) - len(p[b]) })] {
		lacks := func(l label) bool { return yamldoc.String(template, "metadata", "labels", l.key) != l.value }
		if !slices.ContainsFunc(wanted, lacks) {
			templates = append(templates, template)
		}
	}
	return templates, true
}

// isAddedToPods reports whether a workload's controller gives its pods a label.
func isAddedToPods(key string) bool {
	return strings.HasPrefix(key, "batch.kubernetes.io/") || strings.HasSuffix(key, "pod-template-hash") ||
		slices.Contains([]string{"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "job-name",
			"controller-revision-hash", "deploymentconfig"}, key)
}
