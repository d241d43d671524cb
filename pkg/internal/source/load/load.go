package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// Loader reads the packages that the user names.
type Loader struct {
	Catalog *Catalog
	Fetcher fetch.Fetcher
	// Kustomize builds the kustomization in dir. When root is not empty, it may read nothing outside root.
	Kustomize func(dir, root string) ([]byte, error)
	// Exported has, by a local package's absolute path, the copy from a commit that is read in its place.
	Exported map[string]string
	// Committed is Exported for a repository whose copy is in memory, and has no symbolic links.
	Committed map[string]filetree.Tree
	// Remotes returns the top of the work tree that holds a directory, if one does, and the URLs of its remotes.
	Remotes func(dir string) (top string, urls []string, err error)
}

// Load reads each source. What it returns for a package with problems is only good for finding more.
func (l Loader) Load(ctx context.Context, texts []string) ([]*Source, problem.List) {
	var sources []*Source
	var problems problem.List
	rules := ignorers{}
	for _, text := range texts {
		src, err := l.load(ctx, text, rules, &problems)
		if err != nil {
			problems.Errorf(problem.Place{}, "%v", err)
			continue
		}
		if twin := l.Catalog.Get(src.ID); twin != nil && twin.Digest() == src.Digest() && !src.declaresImages() {
			src.Builtin = true
		}
		sources = append(sources, src)
	}
	return sources, problems
}

func (l Loader) load(ctx context.Context, text string, rules ignorers, problems *problem.List) (*Source, error) {
	ref, err := fetch.Parse(text)
	switch {
	case err != nil:
		return nil, err
	case ref.Builtin != "":
		if src := l.Catalog.Get(ref.Builtin); src != nil {
			return src, nil
		}
		return nil, fmt.Errorf("%s: no such built-in package%s; `idpbuilder package list` shows them",
			text, problem.Suggest(ref.Builtin, l.Catalog.Names()))
	case ref.Git == nil:
		return l.fromDisk(ref.Path, disk{ignorers: rules}, Identity{Origin: filepath.Clean(ref.Path)}, problems)
	}
	root, err := l.Fetcher.Fetch(ctx, ref.Git)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	return l.fromDisk(filepath.Join(root, ref.Git.Dir), disk{checkout: root, repository: ref.Git.RepoName()},
		Identity{Origin: ref.Git.String(), Location: ref.Git.ID()}, problems)
}

func (l Loader) fromDisk(name string, d disk, id Identity, problems *problem.List) (*Source, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	copied, exported := l.Exported[name]
	resolved, info, err := d.resolve(cmp.Or(copied, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file or directory%s", id.Origin, suggestSibling(name))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", id.Origin, err)
	}
	id.Name, d.dir, d.base = d.baseOf(name), resolved, d.baseOf(name)
	if exported {
		location, _ := filepath.EvalSymlinks(name) // the working copy may no longer have it
		id.Location, d.ignorers = cmp.Or(location, name), nil
	} else if d.checkout == "" {
		id.Location = resolved
	}
	names := []string{filepath.Base(resolved)}
	if info.IsDir() {
		if names, err = yamlNames(os.DirFS(resolved)); err != nil {
			return nil, fmt.Errorf("%s: %w", id.Origin, err)
		}
	} else {
		d.dir, d.base = filepath.Dir(resolved), d.baseOf(filepath.Dir(resolved))
		id.Name = strings.TrimSuffix(id.Name, filepath.Ext(id.Name))
		id.Origin = directoryOfFile(id.Origin, names[0], d.checkout != "")
	}
	r := reader{src: &Source{Identity: id}, folder: &d}
	defer func() { r.src.Dir, r.src.Checkout = d.dir, d.checkout }()
	r.readFiles(names)
	if kustomization := slices.IndexFunc(names, isKustomization); info.IsDir() && kustomization >= 0 {
		r.build(names[kustomization], func() ([]byte, error) { return l.Kustomize(d.dir, d.checkout) })
	}
	r.finish()
	if r.found.empty() && r.problems.Err() == nil {
		at := problem.Place{File: id.Origin}
		hint := ""
		if info.IsDir() {
			hint = packageBelow(resolved, id)
		} else {
			at.File = id.Path(names[0])
		}
		r.problems.Errorf(at, "holds no Argo CD Application or ApplicationSet%s", hint)
	}
	problems.Add(r.problems)
	return r.src, nil
}

func directoryOfFile(origin, file string, remote bool) string {
	if remote {
		return strings.Replace(origin, "/"+file, "", 1)
	}
	return filepath.Dir(origin)
}

func isKustomization(name string) bool {
	return name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization"
}

// yamlNames lists the files at the top of a directory that may hold definitions. Hidden ones are
// editors' and file managers' own, such as .#app.yaml and ._app.yaml.
func yamlNames(dir fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(dir, ".")
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && (yamldoc.IsYAML(name) || isKustomization(name)) {
			names = append(names, name)
		}
	}
	return names, err
}

// packageBelow points to the directories one level down that hold Applications.
func packageBelow(dir string, id Identity) string {
	entries, _ := os.ReadDir(dir) // only a hint is lost
	var found []string
	for _, entry := range entries {
		if !entry.IsDir() || len(found) == 5 {
			continue
		}
		below := disk{dir: filepath.Join(dir, entry.Name())}
		names, _ := yamlNames(os.DirFS(below.dir))
		r := reader{src: &Source{}, folder: &below}
		if r.readFiles(names); !r.found.empty() {
			found = append(found, id.Path(entry.Name()))
		}
	}
	if len(found) == 0 {
		return " at its top level"
	}
	return " at its top level (did you mean " + strings.Join(found, " or ") + "?)"
}

func suggestSibling(name string) string {
	entries, _ := os.ReadDir(filepath.Dir(name)) // only a hint is lost
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return problem.Suggest(filepath.Base(name), names)
}
