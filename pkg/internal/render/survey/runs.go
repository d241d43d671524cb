package survey

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/retag"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// run is an Application of the tree, with what becomes of it in the cluster.
type run struct {
	tree.Application
	parent *run
	// exists says that it will be in the cluster, whether or not it is skipped.
	exists bool
}

// runs are in the order of the tree.
type runs []*run

func newRuns(rendered tree.Tree) (all runs) {
	var path []*run
	for _, app := range rendered {
		r := &run{Application: app}
		if path = path[:len(app.Path)-1]; len(path) > 0 {
			r.parent = path[len(path)-1]
		}
		switch {
		case r.isRoot():
			r.exists = r.Excluded == ""
		case r.Generated:
			r.exists = r.parent.exists && r.Exclusion != tree.Elsewhere
		default:
			r.exists = r.parent.deploys()
		}
		path, all = append(path, r), append(all, r)
	}
	return all
}

// isRoot reports whether it is applied directly. So are the Applications of one that would replace the platform.
func (r *run) isRoot() bool {
	return r.parent == nil || r.parent.Exclusion == tree.Replaces && !r.Generated
}

func (r *run) deploys() bool { return r.exists && r.Excluded == "" }

// settle returns the roots as the whole tree shows them: without those that another Application deploys after all,
// with those that a skipped one would have, and with the skipped ones marked.
func settle(roots []root, all runs) (settled []root) {
	byNode, deployer, packages := map[*yaml.Node]*run{}, map[string]*run{}, map[string]root{}
	for _, r := range all {
		byNode[r.Node] = r
		for _, child := range r.Children {
			if r.deploys() && r.Package.IsRepo() && r.Parent.Name() != child.Name() {
				deployer[tree.ID(child)] = r
			}
		}
	}
	dropped := map[*yaml.Node]bool{}
	for _, r := range slices.Backward(roots) {
		packages[r.pkg.ID] = r
		// Only an outside chart can have hidden this until now.
		by := deployer[tree.ID(r.Document)]
		dropped[r.Node] = by != nil && !dropped[by.Parent.Node]
	}
	for _, r := range roots {
		r.skipped = byNode[r.Node] != nil && !byNode[r.Node].exists
		if !dropped[r.Node] && load.SecretType(r.Document) != "cluster" && !holdsSettings(r.Document) {
			settled = append(settled, r)
		}
	}
	for _, r := range all {
		pkg := packages[r.Package.ID].pkg
		if r.parent != nil && r.isRoot() && r.exists {
			settled = append(settled, root{Document: r.Document, pkg: pkg})
		}
		for _, object := range r.Objects {
			if r.Exclusion == tree.Replaces && load.ConfiguresArgoCD(object) && load.SecretType(object) != "cluster" {
				settled = append(settled, root{Document: object, pkg: pkg})
			}
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(settled, func(r root) bool {
		repeated := seen[nameOf(r.Document)] && !load.IsApplication(r.Document)
		seen[nameOf(r.Document)] = true
		return repeated
	})
}

// mentioned returns the images that some objects may name.
func mentioned(tags retag.Tags, objects []yamldoc.Document) []string {
	if len(tags) == 0 {
		return nil
	}
	var text strings.Builder
	for _, object := range objects {
		yamldoc.Walk(object.Node, func(node *yaml.Node) { text.WriteString(node.Value + "\n") })
	}
	return tags.Mentioned(text.String())
}

// members returns the tree as a plan keeps it. The namespace is that of the repositories' Argo CD.
func (all runs) members(draft *plan.Plan, namespace string) (members []plan.Member) {
	index := map[*run]int{}
	for _, r := range all {
		member := plan.Member{
			Ref:     kube.Ref{Group: "argoproj.io", Kind: r.Kind(), Namespace: r.Namespace(), Name: r.Name()},
			Package: r.Package.Name, At: r.At(nil), Skipped: r.Excluded,
			Held:  r.exists && r.Excluded != "" && !r.IsSet(),
			Hooks: r.Digest == "" || slices.ContainsFunc(r.Objects, isHook),
		}
		if member.Namespace == "" || member.Namespace == namespace {
			member.Namespace = core.ArgoCD
		}
		if r.parent != nil && (!r.isRoot() || !r.exists) {
			member.Parent = nameOf(r.parent.Document)
		}
		if !r.IsSet() {
			member.Digest, member.Images = r.Digest, mentioned(draft.Tags(r.Package), r.Objects)
		}
		if r.Generated && r.Exclusion == tree.Elsewhere {
			members[index[r.parent]].Refused++
		}
		index[r], members = len(members), append(members, member)
	}
	return members
}

func isHook(object yamldoc.Document) bool {
	annotations := yamldoc.Get(object.Node, "metadata", "annotations")
	return yamldoc.Get(annotations, "argocd.argoproj.io/hook") != nil || yamldoc.Get(annotations, "helm.sh/hook") != nil
}

// places says where each object that is deployed is written, under each namespace that it may turn out to have.
func (all runs) places() map[kube.Ref]problem.Place {
	places := map[kube.Ref]problem.Place{}
	for _, r := range all {
		for _, object := range r.Objects {
			if !r.deploys() {
				break
			}
			id := object.Identity(yamldoc.String(r.Node, "spec", "destination", "namespace"))
			places[kube.Ref{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}] = object.At(nil)
			places[kube.Ref{Kind: id.Kind, Name: id.Name}] = object.At(nil)
		}
	}
	return places
}

// namespaceOf returns the namespace that most of the repositories' Applications are in, unless that is argocd.
func namespaceOf(rendered tree.Tree) string {
	counts, most := map[string]int{}, core.ArgoCD
	for _, app := range rendered {
		if name := app.Namespace(); app.Package.IsRepo() && !app.Generated && name != "" && name != "default" {
			if counts[name]++; counts[name] > counts[most] {
				most = name
			}
		}
	}
	if most == core.ArgoCD {
		return ""
	}
	return most
}

// describe says which cluster is played, and what is skipped.
func describe(survey *plan.Survey) (notes []string) {
	if cluster := survey.Cluster; cluster != nil && (cluster.Name != inCluster || cluster.Server != "") {
		notes = append(notes, "the local cluster stands for "+strings.TrimSuffix(cluster.Name+" at "+cluster.Server, " at "))
	}
	var names, reasons []string
	for _, other := range survey.Others {
		names = append(names, other.Name)
	}
	if len(names) > 0 {
		notes = append(notes, "these clusters of the repository are never contacted: "+listed(names, ", "))
	}
	skipped := map[string][]string{}
	for _, member := range survey.Members {
		if member.Skipped != "" {
			if skipped[member.Skipped] == nil {
				reasons = append(reasons, member.Skipped)
			}
			skipped[member.Skipped] = append(skipped[member.Skipped], member.Name)
		}
	}
	for _, reason := range reasons {
		notes = append(notes, fmt.Sprintf("skipping %s (%s)", listed(skipped[reason], ", "), reason))
	}
	return notes
}
