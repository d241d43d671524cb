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
	// Images is the file of flags, if it declares any. Built has the last build of each image, by its Key.
	Images *File            `json:"images,omitempty"`
	Built  map[string]Built `json:"built,omitempty"`
	// Followed has the namespaces of each ApplicationSet that a Secret follows, by FollowedKey.
	Followed map[string][]string `json:"followed,omitempty"`
	// Origins are by a flag's name with its dashes, and by PACKAGE.KEY.
	Origins map[string]Origin `json:"origins,omitempty"`
}

// Changes are the overrides that one run gives.
type Changes struct {
	// Custom replaces the files of the components that it has.
	Custom map[string][]File
	// Patches replaces all patches, unless it is nil.
	Patches []File
	// Unset forgets the stored values that it names. InlineValues, which is the file of flags, then Values and then
	// Set change those that they name.
	Unset        []string
	InlineValues *File
	Values       []File
	Set          []string
	Repositories RepositoryOptions
	// Images replaces the stored file, unless it is nil. Its contexts start from ImagesDir.
	Images    *File
	ImagesDir string
	Built     map[string]Built
	// Origins has those of the flags that are given, and under "--set KEY" that of each in the file of flags.
	Origins map[string]Origin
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
	merged.Images = cmp.Or(p.Changes.Images, p.Overrides.Images)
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
		if component == core.Gitea {
			oneLogin := slices.ContainsFunc(p.plan.Packages, func(pkg *Package) bool { return pkg.Builtin && pkg.ID == "sso" })
			objects = append(objects, core.FrontDoor(p.Platform, p.plan.Links(), oneLogin))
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
