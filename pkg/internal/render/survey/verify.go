package survey

import (
	"context"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/revision"
)

// Verify renders a plan as it will be published, and finds what would not do as its survey expects.
// That is mostly text which a template puts together from parts, so that no replacement has reached it.
func Verify(ctx context.Context, p *plan.Plan, options tree.Options) (problems problem.List) {
	var asked requests
	options.Plan, options.Whole, options.Asked = p, false, asked.add
	own := slices.DeleteFunc(slices.Clone(p.Packages), func(pkg *plan.Package) bool { return pkg.Builtin })
	all, members := newRuns(tree.Render(ctx, own, options)), p.Members()
	for _, pkg := range p.Repositories() {
		problems.Add(escapes(pkg, all, &asked))
	}
	looksElsewhere := slices.ContainsFunc(p.Core[core.ArgoCD], func(object yamldoc.Document) bool {
		return yamldoc.String(object.Node, "data", "application.namespaces") != ""
	})
	for _, r := range all {
		if !r.Package.IsRepo() || !r.exists {
			continue
		}
		member := members[kube.Ref{Group: "argoproj.io", Kind: r.Kind(), Namespace: r.Namespace(), Name: r.Name()}]
		switch {
		case r.Excluded != "" && member.Skipped == "":
			problems.Errorf(r.At(nil), "%s %s would run, though %s: leave it out with --skip %[2]s",
				r.Kind(), r.Name(), r.Excluded)
		case r.Excluded != "":
		case r.Namespace() != core.ArgoCD && !looksElsewhere:
			problems.Errorf(r.At(nil), "%s %s is in the namespace %q, where Argo CD does not look: "+
				"patch it to argocd, or leave it out with --skip %[2]s", r.Kind(), r.Name(), r.Namespace())
		default:
			for _, cluster := range clustersAmong(r.Objects) {
				problems.Errorf(r.At(nil), "Application %s would give Argo CD the cluster %s, which it must not contact: "+
					"leave it out with --skip %[1]s", r.Name(), cluster.Name)
			}
		}
	}
	if surveyed := p.Overrides.Survey.Members; len(surveyed) > 0 && !slices.ContainsFunc(all, (*run).deploys) {
		problems.Errorf(surveyed[0].At, "nothing is left to run, as %s is skipped (%s): "+
			"choose a cluster with --as, or another --root", surveyed[0].Name, surveyed[0].Skipped)
	}
	return problems
}

// escapes reports the URLs and commits by which the published tree would still read the remote.
func escapes(pkg *plan.Package, all runs, asked *requests) (problems problem.List) {
	const advice = "since a template puts it together from parts, or it comes from another repository. " +
		"Write it whole, patch it in idpbuilder.yaml, or leave the Application out with --skip"
	urls, revisions := asked.of(pkg)
	// at finds the Application that has a text. One that has none is read by a generator or a kustomization.
	at := func(text string) (place problem.Place, runs bool) {
		place, runs = problem.Place{File: pkg.Origin}, true
		for _, r := range all {
			has := false
			yamldoc.Walk(yamldoc.Get(r.Node, "spec"), func(node *yaml.Node) { has = has || node.Value == text })
			if has && r.deploys() {
				return r.At(nil), true
			}
			runs = runs && !has
		}
		return place, runs
	}
	for _, url := range urls {
		if place, runs := at(url); runs && slices.Contains(pkg.Repositories[0].Keys, load.RepositoryKey(url)) {
			problems.Errorf(place, "%s would be read from the remote and not from the working copy, %s",
				fetch.Redact(url), advice)
		}
	}
	for _, name := range revisions {
		if _, isCommit := pkg.Repositories[0].Tags[revision.CommitTagPrefix+name]; isCommit {
			if place, runs := at(name); runs {
				problems.Errorf(place, "the commit %s would not be found in the published copy, %s", name, advice)
			}
		}
	}
	return problems
}
