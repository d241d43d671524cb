package workflow

import (
	"context"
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
)

// outputMark is a file in each directory that Write made, and so may replace.
const outputMark = ".idpbuilder-render"

// Output is what render gives.
type Output struct {
	// Skipped says, for each Application that cannot be rendered here, why not.
	Skipped []string
	files   filetree.Tree
	// order has the Applications' files as the plan orders them.
	order []string
}

// Output encodes the Applications or, with manifests, what they deploy. With files it adds the published directories.
func (d *Draft) Output(ctx context.Context, manifests, files bool) (*Output, error) {
	out := &Output{files: filetree.Tree{outputMark: {}}}
	var results []Rendered
	for _, pkg := range d.Packages {
		for _, app := range pkg.Applications {
			results = append(results, Rendered{Application: app.Document, Objects: []yamldoc.Document{app.Document}})
			if !files {
				continue
			}
			for _, repository := range app.Repositories {
				for name, file := range repository.Files {
					out.files[path.Join("files", repository.Name, name)] = file
				}
			}
		}
	}
	if manifests {
		results = d.manifests(ctx)
	}
	var problems problem.List
	for _, result := range results {
		app := result.Application
		if problems.Add(result.Problems); result.Skipped != "" {
			out.Skipped = append(out.Skipped, fmt.Sprintf("%s: %s %s: %s", app.At(nil), app.Kind(), app.Name(), result.Skipped))
			continue
		}
		text, err := yamldoc.Encode(result.Objects...)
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
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	restoreLines(d.Plan, problems)
	return out, problems.Err()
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
