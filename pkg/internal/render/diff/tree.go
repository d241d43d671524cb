package diff

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Reach says whether an Application of a tree has the same inputs on the other side, and whether it is known to make
// no other Applications.
type Reach func(tree.Application) (untouched, leaf bool)

// SideOf returns what some of a plan's packages deploy, and their tree. reach may be nil.
func SideOf(packages []*plan.Package, rendered tree.Tree, reach Reach) Side {
	var side Side
	for _, pkg := range packages {
		side.Owners = append(side.Owners, PackageOf(pkg))
	}
	followed := map[string]bool{}
	for _, app := range rendered {
		if len(app.Path) > 1 && !app.Generated {
			followed[app.At(nil).String()+app.Kind()+app.Name()] = true
		}
	}
	var above []*Owner
	for _, app := range rendered {
		owner := &Owner{
			Kind: app.Kind(), Namespace: cmp.Or(app.Namespace(), core.ArgoCD), Name: app.Name(), Definition: app.Document,
			Cluster: app.Cluster, Unknown: app.Problems.Of(problem.Error), Varies: app.Varies,
			notRun: app.Excluded != "",
			Objects: slices.DeleteFunc(slices.Clone(app.Objects), func(doc yamldoc.Document) bool {
				return load.IsApplication(doc) && followed[doc.At(nil).String()+doc.Kind()+doc.Name()]
			}),
		}
		if reach != nil {
			untouched, leaf := reach(app)
			owner.Untouched, owner.Unreached = untouched, untouched && leaf
		}
		if above = above[:min(len(above), len(app.Path)-1)]; len(above) > 0 {
			owner.Parent = above[len(above)-1]
		}
		if app.Skipped != "" {
			owner.Unknown.Errorf(problem.Place{}, "%s", strings.TrimPrefix(app.Skipped, render.ErrUnsupported.Error()+": "))
		} else if app.Excluded != "" && len(owner.Unknown)+len(app.Objects)+len(app.Children) == 0 && app.Digest == "" {
			owner.Excluded = true
			owner.Unknown.Errorf(problem.Place{}, "%s", app.Excluded)
		}
		if app.Digest == "" && len(app.Objects) > 0 {
			owner.Varies = append(slices.Clone(owner.Varies), "$ARGOCD_APP_REVISION")
		}
		side.Owners, above = append(side.Owners, owner), append(above, owner)
	}
	return side
}

// CoreOf returns the components of a plan's core, which packages and flags can change.
func CoreOf(p *plan.Plan) (owners []*Owner) {
	for _, name := range slices.Sorted(maps.Keys(p.Core)) {
		owners = append(owners, &Owner{Kind: CoreKind, Name: name, Objects: p.Core[name]})
	}
	return owners
}

// PackageOf returns what a package has beside its Applications. The rest of its Package document has its effect
// on other objects, and shows there.
func PackageOf(pkg *plan.Package) *Owner {
	owner := &Owner{Kind: PackageKind, Name: pkg.Name, Objects: slices.Clone(pkg.Objects)}
	add := func(apiVersion, kind string, metadata map[string]any, field string, content any) {
		text, _ := json.Marshal(content) // It was read from YAML.
		if docs, _ := yamldoc.Decode("", text); len(docs) == 1 && len(docs[0].Node.Content) > 0 {
			owner.Objects = append(owner.Objects, yamldoc.Document{Node: yamldoc.NodeOf(map[string]any{
				"apiVersion": apiVersion, "kind": kind, "metadata": metadata, field: yamldoc.Value(docs[0].Node),
			})})
		}
	}
	s := pkg.Spec
	add(spec.APIVersion, spec.Kind, map[string]any{"name": pkg.Name}, "spec", struct {
		Secrets []spec.Secret `json:"secrets,omitempty"`
		Gitea   spec.Gitea    `json:"gitea,omitzero"`
		ArgoCD  spec.ArgoCD   `json:"argocd,omitzero"`
		Links   []spec.Link   `json:"links,omitempty"`
	}{s.Secrets, s.Gitea, s.ArgoCD, s.Links})
	for _, secret := range pkg.Secrets {
		add("v1", "Secret", map[string]any{"name": secret.Name, "namespace": secret.Namespace}, "stringData", secret.Data)
	}
	return owner
}

// SchemasOf returns a checker that knows the CRDs of some sides. For a kind that several have, it takes the last.
func SchemasOf(kubeVersion string, sides ...Side) *schema.Checker {
	checker, known := schema.New(kubeVersion), map[string]bool{}
	for _, side := range slices.Backward(sides) {
		for _, owner := range side.Owners {
			for _, doc := range owner.Objects {
				if doc.Kind() == "CustomResourceDefinition" && !known[doc.Name()] {
					known[doc.Name()] = true
					_ = checker.AddCRD(doc) // Its faults are among the findings.
				}
			}
		}
	}
	return checker
}
