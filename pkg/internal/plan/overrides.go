package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// File is a file that a flag names.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Overrides are the user's lasting changes to the core and to packages. Their JSON form is stored in the cluster.
type Overrides struct {
	// Custom has the -c files of each component.
	Custom  map[string][]File `json:"custom,omitempty"`
	Patches []File            `json:"patches,omitempty"`
	// Values are by package.
	Values map[string]map[string]any `json:"values,omitempty"`
	// Displaced has, by a package's ID, the names of built-in Applications that its own Applications make.
	Displaced    map[string][]string `json:"displaced,omitempty"`
	Repositories RepositoryOptions   `json:"repositories,omitzero"`
	Survey       *Survey             `json:"survey,omitempty"`
}

// Changes are the overrides that one run gives.
type Changes struct {
	// Custom replaces the files of the components that it has.
	Custom map[string][]File
	// Patches replaces all patches, unless it is nil.
	Patches []File
	// Values and then Set change the values that they name.
	Values       []File
	Set          []string
	Repositories RepositoryOptions
}

func (p *planner) mergeOverrides() {
	merged := Overrides{Custom: map[string][]File{}, Patches: p.Overrides.Patches}
	maps.Copy(merged.Custom, p.Overrides.Custom)
	maps.Copy(merged.Custom, p.Changes.Custom)
	maps.DeleteFunc(merged.Custom, func(_ string, files []File) bool { return len(files) == 0 })
	if p.Changes.Patches != nil {
		merged.Patches = p.Changes.Patches
	}
	merged.Repositories = p.Overrides.Repositories.with(p.Changes.Repositories)
	merged.Displaced = maps.Clone(p.Overrides.Displaced)
	merged.Survey = cmp.Or(p.Survey, p.Overrides.Survey)
	p.plan.Overrides = merged
	p.readAssignments()
}

func (p *planner) buildCore() {
	p.plan.Core = map[string][]yamldoc.Document{}
	for _, component := range core.Components() {
		objects, err := core.Objects(component, p.Platform, p.Credentials)
		if err != nil {
			p.problems.Errorf(nowhere(), "%v", err)
		}
		for _, file := range p.plan.Overrides.Custom[component] {
			overridden, problems := core.Override(objects, component, file.Name, file.Data, p.Platform, p.Credentials)
			objects = overridden
			p.problems.Add(problems)
		}
		p.plan.Core[component] = objects
	}
}

func isCore(name string) bool { return slices.Contains(core.Components(), name) }
