package render

import (
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/common"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Cluster is what generators see of a cluster's Secret.
type Cluster struct {
	Name, Server, Project string
	// Labels include the one that makes it a cluster's Secret.
	Labels, Annotations map[string]string
}

// clusters gives those that the selector matches, by name. Without a selector, the local cluster needs no Secret.
func (e expansion) clusters(g *argo.ClusterGenerator) ([]parameters, error) {
	selector := g.Selector.DeepCopy()
	metav1.AddLabelToSelector(selector, common.LabelKeySecretType, common.LabelValueSecretTypeCluster)
	wanted, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, problem.New("the selector of a clusters generator is not valid: %v", err)
	}
	byName := map[string]Cluster{}
	for _, cluster := range e.Clusters {
		if wanted.Matches(labels.Set(cluster.Labels)) {
			byName[cluster.Name] = cluster
		}
	}
	var sets []parameters
	addsLocal := len(g.Selector.MatchLabels)+len(g.Selector.MatchExpressions) == 0
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sets = append(sets, e.withMetadata(byName[name].parameters(), byName[name]))
		addsLocal = addsLocal && byName[name].Server != argo.KubernetesInternalAPIServerAddr
	}
	if addsLocal {
		local := Cluster{Name: argo.KubernetesInClusterName, Server: argo.KubernetesInternalAPIServerAddr}
		sets = append(sets, local.parameters())
	}
	for _, params := range sets {
		if err := e.addValues(params, g.Values); err != nil {
			return nil, err
		}
	}
	if g.FlatList {
		return []parameters{{"clusters": sets}}, nil
	}
	return sets, nil
}

func (c Cluster) parameters() parameters {
	return parameters{"name": c.Name, "nameNormalized": normalize(c.Name), "server": c.Server, "project": c.Project}
}

// withMetadata adds labels and annotations. As in Argo CD they are maps of strings, for which index gives
// an empty text when a key is missing, and which dig and hasKey refuse.
func (e expansion) withMetadata(params parameters, c Cluster) parameters {
	metadata := map[string]any{"labels": c.Labels}
	if len(c.Annotations) > 0 {
		annotations := maps.Clone(c.Annotations)
		for _, hidden := range []string{
			argo.AnnotationKeyRefresh, argo.AnnotationKeyHydrate, common.AnnotationKeyAppInstance,
			common.AnnotationInstallationID, corev1.LastAppliedConfigAnnotation,
		} {
			delete(annotations, hidden)
		}
		metadata["annotations"] = annotations
	}
	if e.goTemplate == nil {
		maps.Copy(params, flatten(parameters{"metadata": metadata}))
	} else {
		params["metadata"] = metadata
	}
	return params
}
