package plan

import (
	"maps"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// FollowedKey is that of an ApplicationSet's namespaces in Overrides.Followed.
func FollowedKey(pkg *Package, set string) string { return pkg.ID + " " + set }

// Set returns the package's ApplicationSet of a name, or nil.
func (p *Package) Set(name string) *Application {
	for _, app := range p.Applications {
		if app.Kind() == "ApplicationSet" && app.Name() == name {
			return app
		}
	}
	return nil
}

// followNamespaces gives each Secret the namespaces that its ApplicationSet was last found to deploy to.
func (p *planner) followNamespaces() {
	p.plan.Overrides.Followed = map[string][]string{}
	for _, pkg := range p.plan.Packages {
		for i := range pkg.Spec.Secrets {
			secret := &pkg.Spec.Secrets[i]
			key := FollowedKey(pkg, secret.NamespacesOf)
			followed, known := p.Overrides.Followed[key]
			switch {
			case secret.NamespacesOf == "":
			case pkg.Set(secret.NamespacesOf) == nil:
				var names []string
				for _, app := range pkg.Applications {
					names = append(names, app.Name())
				}
				p.problems.Errorf(secret.At, "the package has no ApplicationSet %q%s",
					secret.NamespacesOf, problem.Suggest(secret.NamespacesOf, names))
				continue
			case !known:
				continue
			default:
				p.plan.Overrides.Followed[key] = followed
				secret.Namespaces = slices.Compact(slices.Sorted(slices.Values(slices.Concat(secret.Namespaces, followed))))
			}
			for _, namespace := range slices.Sorted(maps.Keys(secret.ByNamespace)) {
				// Values may leave an environment out, so only a near miss is sure to be a mistake.
				hint := problem.Suggest(namespace, secret.Namespaces)
				if !slices.Contains(secret.Namespaces, namespace) && (hint != "" || secret.NamespacesOf == "") {
					p.problems.Warnf(secret.At, "Secret %s does not go to the namespace %s%s", secret.Name, namespace, hint)
				}
			}
		}
	}
}
