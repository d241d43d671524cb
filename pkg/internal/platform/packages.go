package platform

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/observe"
	"github.com/idpbuilder/idpbuilder/pkg/internal/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/yamldoc"
)

// Package is one row of `get packages`, in the shape that CNOE's scripts read: a core component or an Application.
type Package struct {
	Name             string
	Namespace        string
	Type             string
	GitRepository    string
	ArgocdRepository string
	// Status is "true" when it is synced and healthy.
	Status string
}

// Packages returns the rows with the given Application or package names, or else all.
func (p *Platform) Packages(ctx context.Context, names []string) ([]Package, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	observer, err := observe.Start(ctx, p.client)
	if err != nil {
		return nil, err
	}
	if _, err := p.client.Resource(kube.Ref{Group: "argoproj.io", Kind: "ApplicationSet"}); err != nil {
		return nil, fmt.Errorf("the cluster has no Argo CD yet: run `idpbuilder create` again (%w)", err)
	}
	if err := observer.FollowArgoCD(ctx); err != nil {
		return nil, err
	}
	rows, known := []Package{}, []string{}
	add := func(pkg string, row Package, ready bool) {
		row.Status, known = strconv.FormatBool(ready), append(known, pkg, row.Name)
		if len(names) == 0 || slices.Contains(names, pkg) || slices.Contains(names, row.Name) {
			rows = append(rows, row)
		}
	}
	for _, component := range [][2]string{{core.ArgoCD, "argocd"}, {core.Gitea, "gitea"}, {core.Ingress, "ingress-nginx"}} {
		ready := !slices.ContainsFunc(p.Record.Core, func(ref kube.Ref) bool { return ref.Namespace == component[1] && !deploy.Ready(observer, ref) })
		add(component[0], Package{Name: component[0], Namespace: component[1], Type: "core"}, ready)
	}
	platform := p.Record.Platform
	for _, pkg := range p.Record.Packages {
		for _, ref := range pkg.Applications {
			row := Package{Name: ref.Name, Namespace: ref.Namespace, Type: "custom",
				ArgocdRepository: platform.URL(core.ArgoCD) + "/" + strings.ToLower(ref.Kind) + "s/" + ref.Namespace + "/" + ref.Name}
			row.GitRepository = repositoryOf(observer, ref)
			if path, ours := strings.CutPrefix(row.GitRepository, core.GiteaInternalURL); ours {
				row.GitRepository = platform.URL(core.Gitea) + strings.TrimSuffix(path, ".git")
			}
			add(pkg.Name, row, deploy.Ready(observer, ref))
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no package or Application is called %q%s", name, problem.Suggest(name, known))
		}
	}
	return rows, nil
}

func repositoryOf(observer *observe.Observer, ref kube.Ref) string {
	if set := observer.Sets.Get(ref.Namespace, ref.Name); set != nil && ref.Kind == "ApplicationSet" {
		return set.Spec.Template.Spec.GetSource().RepoURL
	} else if app := observer.Applications.Get(ref.Namespace, ref.Name); app != nil {
		return app.Spec.GetSource().RepoURL
	}
	return ""
}

// Listing is one row of `package list`.
type Listing struct {
	Name        string `json:"name"`
	Source      string `json:"source"`
	Default     bool   `json:"default"`
	Installed   bool   `json:"installed"`
	Description string `json:"description,omitempty"`
}

// List returns the built-in packages, and those that a platform has. The platform may be nil.
func List(p *Platform) ([]Listing, error) {
	catalog, err := Catalog()
	if err != nil {
		return nil, err
	}
	var rows []Listing
	for _, name := range catalog.Names() {
		definitions, _ := catalog.Get(name).Definitions() // the catalog has checked them
		rows = append(rows, Listing{Name: name, Source: catalog.Get(name).Origin, Default: slices.Contains(catalog.Reference, name),
			Description: yamldoc.String(definitions.Packages[0].Node, "spec", "description")})
	}
	if p == nil {
		return rows, nil
	}
	for _, pkg := range p.Record.Packages {
		if i := slices.IndexFunc(rows, func(row Listing) bool { return row.Name == pkg.ID }); i >= 0 && pkg.Builtin {
			rows[i].Installed = true
		} else {
			rows = append(rows, Listing{Name: pkg.Name, Source: pkg.Location, Installed: true})
		}
	}
	return rows, nil
}
