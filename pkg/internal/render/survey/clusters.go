package survey

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// inCluster is Argo CD's name for its own cluster.
const inCluster = "in-cluster"

func clustersAmong(objects []yamldoc.Document) (clusters []plan.Cluster) {
	for _, object := range objects {
		if c, is := tree.ClusterOf(object); is {
			delete(c.Labels, load.SecretTypeLabel)
			// Those would give the Secret that stands in for it to an Application.
			maps.DeleteFunc(c.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, "argocd.argoproj.io/") })
			clusters = append(clusters, plan.Cluster{
				Name: cmp.Or(c.Name, object.Name()), Server: c.Server, Labels: c.Labels, Annotations: c.Annotations,
			})
		}
	}
	return clusters
}

// declaredClusters returns those whose Secrets the repositories' trees would give to Argo CD.
func declaredClusters(roots []root, rendered tree.Tree) (clusters []plan.Cluster) {
	for _, r := range roots {
		clusters = append(clusters, clustersAmong([]yamldoc.Document{r.Document})...)
	}
	for _, app := range rendered {
		if app.Package.IsRepo() {
			clusters = append(clusters, clustersAmong(app.Objects)...)
		}
	}
	return clusters
}

// played returns the cluster that the local one stands for, or nil if that is just Argo CD's own.
func played(choices plan.RepositoryOptions, declared []plan.Cluster, indexes []*index) *plan.Cluster {
	as := strings.TrimRight(ptr.Deref(choices.As, ""), "/")
	if as != "" {
		// One that is asked for may be in a file that is applied by hand.
		for _, x := range indexes {
			declared = append(slices.Clip(declared), clustersAmong(x.mentioning(load.SecretTypeLabel))...)
		}
	}
	cluster := plan.Cluster{Name: cmp.Or(as, inCluster)}
	isIt := func(c plan.Cluster) bool {
		return c.Server == cmp.Or(as, redirect.InCluster) || as != "" && c.Name == as
	}
	switch i := slices.IndexFunc(declared, isIt); {
	case i >= 0:
		cluster = declared[i]
	case strings.Contains(as, "://"):
		cluster = plan.Cluster{Name: inCluster, Server: as}
	case as == "" && len(choices.Labels)+len(choices.Annotations) == 0:
		return nil
	}
	if cluster.Server == redirect.InCluster {
		cluster.Server = ""
	}
	cluster.Labels = overlay(cluster.Labels, choices.Labels)
	cluster.Annotations = overlay(cluster.Annotations, choices.Annotations)
	return &cluster
}

func overlay(base, top map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}

// others returns the declared clusters that the local one does not stand for, each once.
func others(declared []plan.Cluster, local *plan.Cluster) (clusters []plan.Cluster) {
	for _, c := range declared {
		isLocal := c.Server == redirect.InCluster || local != nil && c.Name == local.Name
		if !isLocal && !slices.ContainsFunc(clusters, func(other plan.Cluster) bool { return other.Name == c.Name }) {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// checkChoices warns of a --skip or an --as that makes no difference, which is how a misspelt one shows.
// It also names the labels and annotations that templates miss.
func checkChoices(choices plan.RepositoryOptions, declared []plan.Cluster, rendered tree.Tree) (warnings problem.List) {
	var names, clusters []string
	as, isKnown := strings.TrimRight(ptr.Deref(choices.As, ""), "/"), false
	for _, app := range rendered {
		if app.Package.IsRepo() {
			names, clusters = append(names, app.Name()), append(clusters, app.Cluster)
			yamldoc.Walk(yamldoc.Get(app.Node, "spec"), func(node *yaml.Node) {
				isKnown = isKnown || strings.TrimRight(node.Value, "/") == as || node.Value == "clusters"
			})
		}
	}
	for _, c := range declared {
		isKnown, clusters = isKnown || c.Name == as || c.Server == as, append(clusters, c.Name)
	}
	if !isKnown && as != "" {
		warnings.Warnf(problem.Place{File: "--as"}, "nothing in the tree names the cluster %q%s", as,
			problem.Suggest(as, clusters))
	}
	unfilled := regexp.MustCompile(`\{\{\s*metadata\.(label|annotation)s\.([^\s}]+)`)
	for _, app := range rendered {
		if !app.Generated || app.Excluded != "" {
			continue
		}
		yamldoc.Walk(yamldoc.Get(app.Node, "spec"), func(node *yaml.Node) {
			// Argo CD leaves a parameter that it does not have as it stands.
			if match := unfilled.FindStringSubmatch(node.Value); match != nil {
				warnings.Rule("cluster-metadata").Warnf(app.At(nil),
					"the local cluster has no %s %s: give it one with --cluster-%[1]s %[2]s=VALUE", match[1], match[2])
			}
		})
	}
	for _, pattern := range choices.Skip {
		if !slices.ContainsFunc(names, func(name string) bool { return tree.SkipMatches(pattern, name) }) {
			warnings.Warnf(problem.Place{File: "--skip"}, "%q matches no Application of a repository%s", pattern,
				problem.Suggest(pattern, names))
		}
	}
	return warnings
}
