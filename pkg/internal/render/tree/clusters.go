package tree

import (
	"cmp"
	"encoding/base64"
	"maps"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// clusters returns those that generators see: the one that the local cluster stands for, and those that packages
// register. A repository's own Secrets reach Argo CD only by way of its survey.
func (o Options) clusters(packages []*plan.Package, rendered Tree) (clusters []render.Cluster) {
	add := func(objects []yamldoc.Document) {
		for _, object := range objects {
			if cluster, ok := ClusterOf(object); ok {
				clusters = append(clusters, cluster)
			}
		}
	}
	if survey := o.Plan.Overrides.Survey; survey != nil && o.Plan.AsWritten {
		if played := survey.Cluster; played != nil {
			clusters = append(clusters, seenAs(*played, redirect.InCluster))
		}
		for _, other := range survey.Others {
			if o.Whole {
				clusters = append(clusters, seenAs(other, other.Server))
			}
		}
	}
	add(o.Plan.Core[core.ArgoCD])
	for _, pkg := range packages {
		if !pkg.IsRepo() {
			add(pkg.Objects)
		}
	}
	for _, app := range rendered {
		for _, object := range app.Objects {
			if app.Package.IsRepo() || app.Cluster != "" || load.SecretType(object) != "cluster" {
				continue
			}
			if cmp.Or(object.Namespace(), yamldoc.String(app.Node, "spec", "destination", "namespace")) == core.ArgoCD {
				add([]yamldoc.Document{object})
			}
		}
	}
	return clusters
}

func seenAs(cluster plan.Cluster, server string) render.Cluster {
	labels := map[string]string{load.SecretTypeLabel: "cluster"}
	maps.Copy(labels, cluster.Labels)
	return render.Cluster{Name: cluster.Name, Server: server, Labels: labels, Annotations: cluster.Annotations}
}

// ClusterOf reads an object that is the Secret of a cluster.
func ClusterOf(object yamldoc.Document) (_ render.Cluster, is bool) {
	if load.SecretType(object) != "cluster" {
		return render.Cluster{}, false
	}
	value := func(key string) string {
		decoded, _ := base64.StdEncoding.DecodeString(yamldoc.String(object.Node, "data", key)) // Checks report it.
		return cmp.Or(yamldoc.String(object.Node, "stringData", key), string(decoded))
	}
	metadata := func(field string) map[string]string {
		values := map[string]string{}
		for key, value := range yamldoc.Pairs(yamldoc.Get(object.Node, "metadata", field)) {
			values[key.Value] = value.Value
		}
		return values
	}
	return render.Cluster{
		Name: value("name"), Server: strings.TrimRight(value("server"), "/"), Project: value("project"),
		Labels: metadata("labels"), Annotations: metadata("annotations"),
	}, true
}
