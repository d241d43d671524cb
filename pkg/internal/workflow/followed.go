package workflow

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// followedNamespaces finds where the ApplicationSets deploy that Secrets follow. One that cannot be generated here
// keeps what was found before.
func followedNamespaces(
	ctx context.Context, p *plan.Plan, options tree.Options,
) (followed map[string][]string, problems problem.List) {
	followed = maps.Clone(p.Overrides.Followed)
	options.Plan, options.RootsOnly = p, true
	for _, pkg := range p.Packages {
		generated := map[*plan.Application]tree.Tree{}
		for _, secret := range pkg.Spec.Secrets {
			set, key := pkg.Set(secret.NamespacesOf), plan.FollowedKey(pkg, secret.NamespacesOf)
			if set == nil {
				continue
			} else if generated[set] == nil {
				alone := *pkg
				alone.Applications = []*plan.Application{set}
				generated[set] = tree.Render(ctx, []*plan.Package{&alone}, options)
			}
			for _, rendered := range generated[set] {
				_, known := followed[key]
				why := rendered.Skipped
				if faults := rendered.Problems.Of(problem.Error); len(faults) > 0 {
					why = faults[0].String()
				}
				switch {
				case why == "":
					followed[key] = localNamespaces(rendered.Children)
				case options.LocalOnly || known:
					problems.Warnf(secret.At, "the namespaces of Secret %s are not known: %s", secret.Name, why)
				default:
					problems.Errorf(secret.At, "the namespaces of Secret %s are not known, so list them: %s", secret.Name, why)
				}
			}
		}
	}
	return followed, problems
}

func localNamespaces(applications []yamldoc.Document) []string {
	namespaces := []string{}
	for _, app := range applications {
		to := yamldoc.Get(app.Node, "spec", "destination")
		name := yamldoc.String(to, "namespace")
		server := strings.TrimSuffix(yamldoc.String(to, "server"), "/")
		isHere := server == redirect.InCluster || yamldoc.String(to, "name") == "in-cluster"
		if isHere && len(validation.IsDNS1123Label(name)) == 0 && !slices.Contains(namespaces, name) {
			namespaces = append(namespaces, name)
		}
	}
	slices.Sort(namespaces)
	return namespaces
}
