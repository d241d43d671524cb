package workflow

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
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
	var trees assess.Repositories
	if p.Record.HasRepository() {
		installed, _, err := p.installedPlan(ctx)
		if err != nil {
			return nil, err
		}
		trees = wait.Known(installed)
	}
	found, err := wait.Inspect(ctx, p.client, p.Record, trees, p.restarts)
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
			row := Package{Name: component.Name, Namespace: core.NamespaceOf(component.Name), Type: "core"}
			add(component.Name, row, component.Healthy)
		}
	}
	platform := p.Record.Platform
	for _, app := range slices.DeleteFunc(found.Applications, IsSkipped) {
		page := fmt.Sprintf("%s/%ss/%s/%s", platform.URL(core.ArgoCD), strings.ToLower(app.Kind), app.Namespace, app.Name)
		row := Package{
			Name: app.Name, Namespace: app.Namespace, Type: "custom", GitRepository: app.Repository, ArgocdRepository: page,
		}
		if path, ours := strings.CutPrefix(row.GitRepository, core.GiteaInternalURL); ours {
			row.GitRepository = platform.URL(core.Gitea) + strings.TrimSuffix(path, ".git")
		}
		add(app.Package, row, IsHealthy(app))
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no package or Application is called %q%s", name, problem.Suggest(name, known))
		}
	}
	return rows, nil
}
