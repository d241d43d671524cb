package check

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// checkApplications checks the Applications themselves, whether written or generated.
func checkApplications(p *plan.Plan, apps []*application, argoCD *argoCD) (found findings) {
	published := map[string]bool{}
	for _, pkg := range p.Packages {
		for i, repository := range pkg.Published() {
			published[repository.URL] = i > 0 || !pkg.IsRepo() // A working copy is given the branches that are asked for.
		}
	}
	for _, app := range apps {
		if app.direct || !app.checked() {
			continue
		}
		if namespace := app.self.ID.Namespace; app.parent != nil && !app.Generated && app.home == local &&
			!argoCD.watches(namespace) {
			found.warnf("application-namespace", app.self, nearest(app.Node, "metadata", "namespace"),
				"would be in the namespace %q, where Argo CD does not look: write namespace: argocd in its metadata", namespace)
		}
		if app.IsSet() && len(app.Children) == 0 { // Otherwise its Applications have all that its template has.
			found = append(found, checkSyncOptions(app, yamldoc.Get(app.Node, "spec", "template", "spec", "syncPolicy"))...)
		}
		if app.spec == nil {
			continue
		}
		if app.Skipped != "" { // Otherwise rendering has found the same.
			found = append(found, checkTools(app)...)
		}
		found = slices.Concat(found, checkSpec(app), checkCluster(app, argoCD), checkSyncPolicy(app))
		for source, node := range app.sources() {
			if revision := source.TargetRevision; published[source.RepoURL] && !plan.MayBeBranch(revision) {
				found.warnf("local-revision", app.self, nearest(node, "targetRevision"),
					"asks for %q, and a cnoe:// directory has only the branch %s", revision, plan.Branch)
			}
		}
	}
	return found
}

// sources iterates over the sources that Argo CD uses.
func (a *application) sources() iter.Seq2[argo.ApplicationSource, *yaml.Node] {
	return func(yield func(argo.ApplicationSource, *yaml.Node) bool) {
		switch {
		case a.spec.SourceHydrator != nil:
			_ = yield(a.spec.SourceHydrator.GetDrySource(), a.at("sourceHydrator", "drySource")) &&
				yield(a.spec.SourceHydrator.GetSyncSource(), a.at("sourceHydrator", "syncSource"))
		case a.spec.HasMultipleSources():
			for i, node := range yamldoc.Items(a.at("sources")) {
				if !yield(a.spec.Sources[i], node) {
					return
				}
			}
		case a.spec.Source != nil:
			yield(*a.spec.Source, a.at("source"))
		}
	}
}

// checkSpec finds what Argo CD's schema allows and its controller refuses.
func checkSpec(app *application) (found findings) {
	spec, self := app.spec, app.self
	switch {
	case spec == nil:
		return nil
	case spec.SourceHydrator != nil:
	case len(spec.GetSources()) == 0:
		found.errorf(ruleApplication, self, app.at(), "has no spec.source or spec.sources")
	default:
		found = checkSources(app)
	}
	if spec.Source != nil && spec.HasMultipleSources() {
		found.warnf(ruleIgnored, self, app.at("source"), "has spec.sources, so Argo CD passes over its spec.source")
	}
	to := spec.Destination
	if yamldoc.Get(app.Node, "spec", "destination") != nil && (to.Server == "") == (to.Name == "") {
		found.errorf(ruleApplication, self, app.at("destination"),
			"is not valid: spec.destination needs either server or name: write server: %s", local)
	}
	if faults := validation.IsDNS1123Label(to.Namespace); to.Namespace != "" && len(faults) > 0 {
		one := found.errorf(ruleApplication, self, app.at("destination", "namespace"),
			"is for the namespace %q, which no namespace can be called: %s", to.Namespace, faults[0])
		if one.doubtful = one.doubtful || !app.syncsAtOnce(); !app.hasOption(createNamespace) {
			one.Severity = problem.Warning // Its objects may all name their own.
		}
	}
	if app.Generated && spec.Project == "" {
		found.errorf(ruleApplication, self, app.at("project"), "has no spec.project, which a generated Application needs")
	}
	return found
}

func checkSources(app *application) (found findings) {
	several, refs := app.spec.HasMultipleSources(), map[string]bool{}
	for source, node := range app.sources() {
		refuse := func(field, format string, args ...any) {
			found.errorf(ruleApplication, app.self, nearest(node, field), format, args...)
		}
		hasPlace := source.Path != "" || source.Chart != ""
		switch {
		case yamldoc.Get(node, "repoURL") == nil: // The schema says so.
		case source.RepoURL == "":
			refuse("repoURL", "has a source with an empty repoURL")
		case !hasPlace && !several:
			refuse("", "has a source with no path or chart: write path: . for the top of the repository")
		case !hasPlace && source.Ref == "":
			refuse("", "has a source with no path, chart or ref: write path: . for the top of the repository")
		case source.Chart != "" && source.TargetRevision == "":
			refuse("chart", "needs a targetRevision, which is the version of the chart %s", source.Chart)
		}
		switch {
		case source.Ref == "" || !several:
		case refs[source.Ref]:
			refuse("ref", "has two sources with the ref %q", source.Ref)
		case strings.ContainsFunc(source.Ref, isNotInRef):
			refuse("ref", "has the ref %q: use only letters, digits, _ and -", source.Ref)
		}
		refs[source.Ref] = true
	}
	return found
}

// checkTools finds the options for which Argo CD renders no source, whatever files it has.
func checkTools(app *application) (found findings) {
	refs := map[string]argo.ApplicationSource{}
	for source := range app.sources() {
		if source.Ref != "" {
			refs["$"+source.Ref] = source
		}
	}
	for source, node := range app.sources() {
		hasHelm := source.Helm != nil && !source.Helm.IsZero()
		if hasHelm && (!source.Kustomize.IsZero() || source.Directory != nil && !source.Directory.IsZero()) {
			found.errorf(ruleApplication, app.self, node, "has a source with options for Helm and for another tool: keep one")
		}
		for _, file := range yamldoc.Items(yamldoc.Get(node, "helm", "valueFiles")) {
			name, _, _ := strings.Cut(file.Value, "/")
			switch ref, known := refs[name]; {
			case !strings.HasPrefix(name, "$") || !app.spec.HasMultipleSources():
			case !known:
				found.errorf(ruleApplication, app.self, file, "reads %s, and no source has the ref %q%s",
					file.Value, name[1:], problem.Suggest(name, slices.Collect(maps.Keys(refs))))
			case ref.Chart != "":
				found.errorf(ruleApplication, app.self, file, "reads %s from a chart: only a Git source can be referred to", name)
			}
		}
	}
	return found
}

func isNotInRef(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}

func checkCluster(app *application, argoCD *argoCD) (found findings) {
	to, at := app.spec.Destination, firstOf(app.at("destination"), "server", "name")
	wanted := app.clusterName()
	switch maker := cmp.Or(argoCD.clusterMaker, argoCD.maker); {
	case to.Server == "" && len(argoCD.names[to.Name]) > 1:
		found.errorf(ruleApplication, app.self, at, "is for the cluster %q, and %d clusters have that name",
			to.Name, len(argoCD.names[to.Name])).doubtful = true
	case argoCD.registers(app.cluster) || app.Cluster == "":
	case app.Package.IsRepo() && !resemblesLocal(wanted):
		found.skip(app.self, "the cluster "+wanted, "it may be registered outside the repository")
	case maker != "":
		found.skip(app.self, "the cluster "+wanted, maker)
	default:
		hint := ""
		if len(argoCD.servers) <= maxCandidates {
			hint = problem.Suggest(wanted, slices.AppendSeq(slices.Collect(maps.Keys(argoCD.servers)), maps.Keys(argoCD.names)))
		}
		one := found.warnf("missing-cluster", app.self, at,
			"is for the cluster %q, which no Secret registers%s", wanted, hint)
		one.shared, one.other = true, wanted
	}
	return found
}

func resemblesLocal(cluster string) bool {
	return problem.Suggest(cluster, []string{local, argo.KubernetesInClusterName}) != "" ||
		strings.Contains(cluster, "//kubernetes.default")
}

// maxCandidates bounds the names among which a spelling is looked for, so that many findings take linear time.
const maxCandidates = 200
