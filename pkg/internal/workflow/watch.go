package workflow

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/build"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/watch"
)

// Watcher is told which files a run reads.
type Watcher = watch.Watcher

// localPaths returns the packages and files on this machine that a request names.
func localPaths(request Request) (paths []string) {
	names := slices.Concat(request.Packages, request.ValuesFiles, request.PatchFiles,
		request.Repos.Dirs, request.Repos.LoginFiles)
	for _, files := range request.CustomFiles {
		names = append(names, files...)
	}
	for _, name := range names {
		if ref, err := fetch.Parse(name); err == nil && ref.Path != "" {
			paths = append(paths, ref.Path)
		}
	}
	return paths
}

// localDirectories returns the directories that local packages publish, which may lie outside the packages.
func localDirectories(sources []*load.Source) (directories []string) {
	for _, src := range sources {
		if !filepath.IsAbs(src.Location) {
			continue
		}
		dir := src.Location
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			dir = filepath.Dir(dir)
		} else {
			directories = append(directories, dir)
		}
		for _, name := range slices.Sorted(maps.Keys(src.Directories)) {
			directories = append(directories, filepath.Join(dir, name))
		}
	}
	return directories
}

// readAndWatch watches the packages from now on, so that a save during the run is not missed.
func (r Run) readAndWatch(ctx context.Context) (*inputs, error) {
	in, err := r.read(ctx)
	if err == nil && r.Watcher != nil {
		err = r.Watcher.Add(localDirectories(in.plan.Given)...)
	}
	return in, err
}

// watchSources watches what images and Secrets are made from, before any of it is read.
func (r Run) watchSources(p *plan.Plan) error {
	if r.Watcher == nil {
		return nil
	}
	for _, image := range p.Images {
		if image.Dir == "" || image.Package != nil && image.Package.Remote() {
			continue
		}
		sources, problems := build.Locate(image)
		if problems.Err() != nil { // A save may bring what is missing.
			sources.Paths = []string{filepath.Join(image.Dir, image.Context)}
		}
		if err := r.Watcher.AddWith("image "+image.Key(), sources.Ignored, sources.Paths...); err != nil {
			return err
		}
	}
	return r.Watcher.AddWith("secrets", nil, suppliedFiles(p)...)
}
