package workflow

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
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
	found, err := deploy.Inspect(ctx, p.client, p.Record)
	if err != nil {
		return nil, err
	}
	rows, known := []Package{}, []string{}
	add := func(pkg string, row Package, ready bool) {
		row.Status, known = strconv.FormatBool(ready), append(known, pkg, row.Name)
		if len(names) == 0 || slices.Contains(names, pkg) || slices.Contains(names, row.Name) {
			rows = append(rows, row)
		}
	}
	for _, component := range found.Core {
		if component.Name != core.DNS {
			add(component.Name, Package{Name: component.Name, Namespace: core.NamespaceOf(component.Name), Type: "core"}, component.Healthy)
		}
	}
	platform := p.Record.Platform
	for _, app := range found.Applications {
		row := Package{Name: app.Name, Namespace: app.Namespace, Type: "custom", GitRepository: app.Repository,
			ArgocdRepository: platform.URL(core.ArgoCD) + "/" + strings.ToLower(app.Kind) + "s/" + app.Namespace + "/" + app.Name}
		if path, ours := strings.CutPrefix(row.GitRepository, core.GiteaInternalURL); ours {
			row.GitRepository = platform.URL(core.Gitea) + strings.TrimSuffix(path, ".git")
		}
		add(app.Package, row, app.State == deploy.StateHealthy)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no package or Application is called %q%s", name, problem.Suggest(name, known))
		}
	}
	return rows, nil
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
