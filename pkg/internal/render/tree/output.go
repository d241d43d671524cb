package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// outputMark is a file in each directory that Write made, and so may replace.
const outputMark = ".idpbuilder-render"

// Output is a tree as YAML, with a file for each Application.
type Output struct {
	// Skipped says, for each Application that cannot be rendered here, why not.
	Skipped  []string
	Warnings problem.List
	files    filetree.Tree
	// order has the Applications' files as the plan orders them.
	order []string
}

// Unrendered returns a tree in which each Application's one object is that Application. The AppProjects that stand
// beside them come first, in the same way.
func Unrendered(packages []*plan.Package) (apps Tree) {
	for _, pkg := range packages {
		for _, object := range pkg.Objects {
			if load.IsProject(object) {
				apps = append(apps, Application{Document: object, Package: pkg, Objects: []yamldoc.Document{object}})
			}
		}
		for _, app := range pkg.Applications {
			apps = append(apps, Application{
				Document: app.Document, Parent: app, Package: pkg, Objects: []yamldoc.Document{app.Document},
			})
		}
	}
	return apps
}

// Descendants returns those that are not roots, each with itself as its one object. It keeps the faults that may
// have hidden more of them: those of sets, and of Applications that deploy to Argo CD's namespace.
func (t Tree) Descendants() (apps Tree) {
	for _, app := range t {
		namespace := yamldoc.String(app.Node, "spec", "destination", "namespace")
		if len(app.Path) > 1 {
			apps = append(apps, Application{
				Document: app.Document, Excluded: app.Excluded, Objects: []yamldoc.Document{app.Document},
			})
		}
		if app.Problems.Err() != nil || app.Skipped != "" && (app.IsSet() || namespace == core.ArgoCD) {
			app.Objects = nil
			apps = append(apps, app)
		}
	}
	return apps
}

// Output encodes the objects of the tree of a plan. An error among the tree's problems is its error,
// and the output then has the Applications that are not at fault.
func (t Tree) Output(p *plan.Plan) (*Output, error) {
	out := &Output{files: filetree.Tree{outputMark: {}}}
	var problems problem.List
	for _, app := range t {
		if app.Excluded != "" {
			continue
		}
		problems.Add(app.Problems)
		if app.Skipped != "" {
			out.Skipped = append(out.Skipped, fmt.Sprintf("%s: %s %s: %s", app.At(nil), app.Kind(), app.Name(), app.Skipped))
			continue
		}
		if len(app.Objects) == 0 && (app.IsSet() || app.Problems.Err() != nil) {
			continue
		}
		text, err := yamldoc.Encode(app.Objects...)
		if err != nil {
			return nil, fmt.Errorf("writing %s %s: %w", app.Kind(), app.Name(), err)
		}
		// A generated Application's name is whatever its template made of it.
		base := strings.NewReplacer("/", "-", `\`, "-", "\n", "-").Replace(app.Name())
		name := base + ".yaml"
		for n := 2; out.files[name].Data != nil; n++ {
			name = fmt.Sprintf("%s_%d.yaml", base, n)
		}
		out.files[name] = filetree.File{Data: append([]byte("# "+app.Kind()+": "+base+"\n"), text...)}
		out.order = append(out.order, name)
	}
	RestoreLines(p, problems)
	out.Warnings = problems.Of(problem.Warning).Sorted()
	return out, problems.Err()
}

// AddPublished adds the packages' directories as they will be published.
func (o *Output) AddPublished(packages []*plan.Package) {
	for _, pkg := range packages {
		for _, repository := range pkg.Published() {
			for name, file := range repository.Files {
				o.files[path.Join("files", repository.Name, name)] = file
			}
		}
	}
}

// Print writes the Applications' files as one YAML stream.
func (o *Output) Print(out io.Writer) error {
	for _, name := range o.order {
		if _, err := fmt.Fprintf(out, "---\n%s", o.files[name].Data); err != nil {
			return err
		}
	}
	return nil
}

// Write puts the output in dir, in place of any earlier output. It must be new, empty, or from an earlier Write.
func (o *Output) Write(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.New("--output-dir: %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, outputMark)); len(entries) > 0 && err != nil {
		return problem.New("--output-dir: %s holds files that render did not write: choose a new or empty directory", dir)
	}
	for _, entry := range entries {
		// Hidden files, such as .git, are the user's.
		if !strings.HasPrefix(entry.Name(), ".") && (entry.Name() == "files" || path.Ext(entry.Name()) == ".yaml") {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return o.files.Write(dir)
}
