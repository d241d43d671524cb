package plan

import (
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// SkippedAnnotation has the reason for which an Application is kept from running.
const SkippedAnnotation = "idpbuilder.dev/skipped"

// Survey is what rendering has found in the repositories, and so what a plan cannot work out by itself.
// Its JSON form is stored in the cluster.
type Survey struct {
	// Repositories are by the source's ID.
	Repositories map[string]*Surveyed `json:"repositories"`
	// Cluster is the one that the local cluster stands for, if that needs a Secret. Others are the rest.
	Cluster *Cluster  `json:"cluster,omitempty"`
	Others  []Cluster `json:"-"`
	// Servers are the URL of that cluster, and the patterns by which AppProjects allow it.
	Servers []string `json:"servers,omitempty"`
	// Namespace is that of the repositories' Argo CD, if it is not argocd.
	Namespace string `json:"namespace,omitempty"`
	// Settings are the keys of its argocd-cm that are taken over.
	Settings map[string]string `json:"settings,omitempty"`
	// Members are the Applications and ApplicationSets of the tree, parents first.
	Members []Member `json:"members,omitempty"`
	// Places says where each of their objects is written. The Group of its keys is empty.
	Places map[kube.Ref]problem.Place `json:"-"`
}

// Surveyed is what has been found in one repository.
type Surveyed struct {
	// Roots are the objects that are applied directly, as they are written.
	Roots []Root `json:"roots,omitempty"`
	// Branches are the names under which Applications ask for the working copy.
	Branches []string `json:"branches,omitempty"`
	// Tags has the revisions that they pin. Once they are published they are not needed again.
	Tags map[string]filetree.Tree `json:"-"`
	// Commits has the tag of each commit among those.
	Commits map[string]string `json:"commits,omitempty"`
	// Projects are the AppProjects that allow the repository by a pattern.
	Projects []string `json:"projects,omitempty"`
}

// Root is an Application or ApplicationSet that nothing else deploys, or an object that stands beside one.
type Root struct {
	// From is the file or directory that it was found in, by its path from the top of the repository.
	From   string         `json:"from,omitempty"`
	At     problem.Place  `json:"at"`
	Object map[string]any `json:"object"`
	// Node, which is not stored, has the object's order and lines.
	Node    *yaml.Node `json:"-"`
	Skipped bool       `json:"skipped,omitempty"`
}

// NewRoot returns the root for a document.
func NewRoot(from string, doc yamldoc.Document) Root {
	return Root{From: from, At: doc.At(nil), Object: doc.Unstructured().Object, Node: doc.Node}
}

// Document returns a copy of the root, which the caller may change.
func (r Root) Document() yamldoc.Document {
	if r.Node != nil {
		return yamldoc.Document{File: r.At.File, Node: yamldoc.Copy(r.Node)}
	}
	node := yamldoc.NodeOf(r.Object)
	node.Line = r.At.Line
	return yamldoc.Document{File: r.At.File, Node: node}
}

// Cluster is one of a repository's clusters.
type Cluster struct {
	Name        string            `json:"name"`
	Server      string            `json:"server,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Member is an Application or ApplicationSet of the tree, as it is named in the cluster.
type Member struct {
	kube.Ref
	// Package is the short name of the repository or package that its root belongs to.
	Package string `json:"package"`
	// Parent is KIND/NAME of the one that makes it, and empty for a root.
	Parent string        `json:"parent,omitempty"`
	At     problem.Place `json:"at"`
	// Digest stands for all that its objects are rendered from, and is empty if that is not known.
	Digest string `json:"digest,omitempty"`
	// Images are those of the plan's that its objects may name.
	Images []string `json:"images,omitempty"`
	// Hooks says that it has sync hooks, or may have.
	Hooks bool `json:"hooks,omitempty"`
	// Skipped says why it is not run. Held says that it will exist all the same, and so must be kept from running.
	Skipped string `json:"skipped,omitempty"`
	Held    bool   `json:"held,omitempty"`
	// Refused counts the Applications of a set that Argo CD will not make, since they are for other clusters.
	Refused int `json:"refused,omitempty"`
}

// Members returns those of the repositories' trees, by their names in the cluster.
func (p *Plan) Members() map[kube.Ref]Member {
	members := map[kube.Ref]Member{}
	if p.Overrides.Survey == nil {
		return members
	}
	for _, member := range p.Overrides.Survey.Members {
		// An Application for another cluster may have the name of one that runs.
		if first, taken := members[member.Ref]; !taken || first.Skipped != "" && !first.Held {
			members[member.Ref] = member
		}
	}
	return members
}
