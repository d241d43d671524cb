// Package workflow holds the product's jobs. Each one reads, plans, and only then writes.
package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	custom "github.com/idpbuilder/idpbuilder/custom-packages"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/revision"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	reference "github.com/idpbuilder/idpbuilder/ref-implementation"
)

// Settings are the choices that a cluster remembers.
type Settings = target.Settings

// File is a file with its content.
type File = plan.File

// Origin says where a choice came from.
type Origin = plan.Origin

// Request is what a user asks of a platform, beside what it already has.
type Request struct {
	Name string
	// Context, when set, names a context of the kubeconfig, which is used in place of Name and the container engine.
	Context string
	// Edits change the settings that were given, and no others.
	Edits []func(*Settings)
	// Packages are sources as -p takes them.
	Packages []string
	Repos    Repos
	// CustomFiles has the -c files of each component. An empty name among them, or in PatchFiles, stands for none.
	CustomFiles map[string][]string
	PatchFiles  []string
	ValuesFiles []string
	Set         []string
	// Unset names the remembered values to forget.
	Unset []string
	// These are the file of flags, if it holds patches, values or images.
	InlinePatches, InlineValues, Images *File
	// Origins is that of plan.Changes.
	Origins  map[string]Origin
	Building Building
	Offline  bool
	Network  Network
	// Ignore has the findings to silence, as --ignore takes them.
	Ignore []string
	// Exported has, by the absolute path of a package, a repository or a file, the copy that is read in its place.
	Exported map[string]string
	// imagesDir, when set, is the copy that is read in place of the directory of Images.
	imagesDir string
	// committed is Exported for the repositories that are held in memory.
	committed map[string]filetree.Tree
	// Fetch lets a Draft read outside charts and repositories to find a repository's tree. A run always may.
	Fetch bool
	// Cache, when set, is shared with other requests, and Repeatable is that of tree.Options.
	Cache      *render.Cache
	Repeatable bool
	// Problems were found in the flags, and are reported together with the rest.
	Problems problem.List
	memory   *memory
	// spare is the Spare of tree.Options.
	spare func(yamldoc.Document, *render.Renderer) bool
}

// Catalog returns the built-in packages.
func Catalog() (*load.Catalog, error) { return load.NewCatalog(reference.FS(), custom.FS()) }

// inputs is a request with its packages and files read.
type inputs struct {
	Request
	plan     plan.Input
	fetcher  fetch.Fetcher
	history  *revision.History
	ignore   check.Ignore
	problems problem.List
}

func (r Request) read(ctx context.Context) (*inputs, error) {
	ctx = r.Network.Trusting(ctx)
	catalog, err := r.memory.catalog()
	if err != nil {
		return nil, err
	}
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	in := &inputs{Request: r, history: &revision.History{}, problems: slices.Clone(r.Problems)}
	in.fetcher = fetch.Fetcher{CacheDir: cache, Offline: r.Offline}
	loader := load.Loader{Catalog: catalog, Fetcher: in.fetcher, Kustomize: func(dir, root string) ([]byte, error) {
		text, warnings, err := tree.Kustomization(ctx, in.fetcher, dir, root)
		in.problems.Add(warnings)
		return text, err
	}}
	loader.Exported, loader.Committed, loader.Remotes = r.Exported, r.committed, revision.Remotes
	ignore, faults := check.ParseIgnore(r.Ignore)
	in.ignore, in.problems = ignore, append(in.problems, faults...)
	given, problems := loader.Load(ctx, r.Packages)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("reading the packages: %w", context.Cause(ctx))
	}
	in.problems.Add(problems)
	changes := plan.Changes{
		Custom:  map[string][]plan.File{},
		Patches: in.files(r.PatchFiles),
		Values:  in.files(r.ValuesFiles),
		Set:     r.Set, Unset: r.Unset, InlineValues: r.InlineValues, Images: r.Images, Origins: r.Origins,
	}
	if r.Images != nil {
		changes.ImagesDir = cmp.Or(r.imagesDir, filepath.Dir(absolute(r.Images.Name)))
	}
	for component, names := range r.CustomFiles {
		changes.Custom[component] = in.files(names)
	}
	if r.InlinePatches != nil {
		changes.Patches = append([]plan.File{*r.InlinePatches}, changes.Patches...)
	}
	var repositories []*load.Source
	repositories, changes.Repositories = in.readRepositories(loader)
	in.plan = plan.Input{Catalog: catalog, Given: append(given, repositories...), Changes: changes}
	return in, nil
}

// files returns nil only for no names at all.
func (in *inputs) files(names []string) []plan.File {
	if len(names) == 0 {
		return nil
	}
	files := []plan.File{}
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }) {
		data, err := readFile(cmp.Or(in.Exported[absolute(name)], name))
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			in.problems.Errorf(problem.Place{File: name}, "%v", err)
			continue
		}
		files = append(files, plan.File{Name: name, Data: data})
	}
	return files
}

// readFile reads one byte past the limit at most, which the YAML reader then refuses.
func readFile(name string) ([]byte, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		name = filepath.Join(home, rest)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, yamldoc.MaxFileSize+1))
}

// settle returns the settings with the request's edits. Those that are not valid give way to
// the base, so that planning can go on and find the other problems.
func (r Request) settle(base Settings) (Settings, problem.List) {
	edited := base
	for _, edit := range r.Edits {
		edit(&edited)
	}
	problems := append(edited.Platform.Check(), edited.Node.Check()...)
	if len(problems) > 0 {
		edited.Platform, edited.Node = base.Platform, base.Node
	}
	return edited, problems
}
