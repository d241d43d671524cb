package workflow

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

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
		rows = append(rows, Listing{
			Name:        name,
			Source:      catalog.Get(name).Origin,
			Default:     slices.Contains(catalog.Reference, name),
			Description: yamldoc.String(definitions.Packages[0].Node, "spec", "description"),
		})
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
