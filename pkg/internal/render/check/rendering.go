package check

import (
	"path"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// checkRendering adds what rendering has found, but for what the other findings say already.
//
// A fault in a plain directory is certain, and so is a limit that was passed. A cluster may see a chart or a
// kustomization differently, through its build options or the APIs that it has.
func checkRendering(apps []*application, others findings, options Options) (found findings) {
	refused := map[string]bool{}
	for _, f := range others {
		if f.Severity == problem.Error && (f.Rule == schema.RuleInvalid || f.Rule == ruleApplication) {
			refused[f.Object] = true
		}
	}
	for _, app := range apps {
		isRefused := refused[nameOf(app.self.ID)]
		for _, p := range app.Problems.Under(ruleRender) {
			switch {
			case isRefused && !p.Limit && p.File == app.File && repeatsSpecFault(p):
			case p.Rule == render.RuleNothing && app.allowsEmpty():
			case p.Rule == render.RuleNoCluster && app.Package.IsRepo():
				// A repository has sets for add-ons that only some clusters ask for.
				found.skip(app.self, "the template of "+app.self.title(), "its generator selects none of the known clusters")
			default:
				one := found.adopt(app.self, p)
				if p.Rule == render.RuleDeprecated {
					one.shared, one.gist = true, ""
				}
				// Argo CD does run a cycle, though it can never delete it.
				one.doubtful = one.doubtful || app.needsATool() || p.Rule == tree.CycleRule && !app.Package.IsRepo()
			}
		}
		switch {
		case app.unrendered == "":
		case options.Fetched && app.Skipped != "" && !app.leftOut && app.Exclusion != tree.Replaces:
			found.adopt(app.self, problem.Problem{
				Place: app.At(nil), Severity: problem.Warning, Rule: ruleNotRendered,
				Message: app.self.title() + ": " + app.Skipped,
			})
			fallthrough
		default:
			found.skip(app.self, app.self.title(), app.unrendered)
			found[len(found)-1].always = app.reported
		}
	}
	return found
}

// repeatsSpecFault reports whether the renderer has only stumbled over a spec that is not valid.
func repeatsSpecFault(p problem.Problem) bool {
	return p.Severity == problem.Warning || slices.ContainsFunc([]string{" is not valid: ", "has neither spec.source",
		"needs a repoURL"}, func(words string) bool { return strings.Contains(p.Message, words) })
}

func (a *application) allowsEmpty() bool {
	return yamldoc.Value(yamldoc.Get(a.Node, "spec", "syncPolicy", "automated", "allowEmpty")) == true
}

// readsChart reports whether its objects come from a chart.
func (a *application) readsChart() bool {
	return slices.ContainsFunc(a.Read, func(name string) bool { return path.Base(name) == "Chart.yaml" })
}

func (a *application) needsATool() bool {
	return a.Templated || a.readsChart() || slices.ContainsFunc(a.Read, func(name string) bool {
		return strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization") || path.Ext(name) == ".jsonnet"
	})
}
