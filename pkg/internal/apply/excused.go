package apply

import (
	"context"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// Excused returns the packages that must not fail a run which is about others: those that are broken before it
// starts, and those that require them. What the named ones require is never excused.
func Excused(
	ctx context.Context, env *environment.Environment, p *plan.Plan, named, failedBefore []string, restarted bool,
) (excused []string, _ error) {
	if present, err := env.Cluster.FollowAnyArgoCD(ctx); !present || err != nil {
		return nil, err
	}
	needed, known := map[*plan.Package]bool{}, wait.Known(p)
	for _, pkg := range slices.Backward(p.Packages) { // each comes before what it requires
		needed[pkg] = needed[pkg] || slices.Contains(named, pkg.Name)
		for _, required := range pkg.Requires {
			needed[required] = needed[required] || needed[pkg]
		}
	}
	for _, pkg := range p.Packages {
		broken := func(app *plan.Application) bool {
			ref := kube.RefOf(app.Unstructured())
			return wait.Broken(env.Cluster, known, ref, pkg.Name, slices.Contains(failedBefore, pkg.Name), restarted)
		}
		isExcused := func(required *plan.Package) bool { return slices.Contains(excused, required.Name) }
		if !needed[pkg] && (slices.ContainsFunc(pkg.Requires, isExcused) || slices.ContainsFunc(pkg.Applications, broken)) {
			excused = append(excused, pkg.Name)
		}
	}
	return excused, nil
}
