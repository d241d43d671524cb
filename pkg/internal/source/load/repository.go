package load

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/config"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const repositoryPrefix = "repo:"

// maxNamed bounds the files that a note lists.
const maxNamed = 5

// The limits of a repository, beside those of a package.
const (
	maxRepositoryFiles = 100_000
	// maxAttachment is the size past which a file could not be put in any object, and is taken for a picture or the like.
	maxAttachment = 1536 << 10
)

// Repository marks a source that is the working copy of an Argo CD repository. Its files are in the directory ".".
type Repository struct {
	// Remotes has the RepositoryKey of each of its Git remotes.
	Remotes []string `json:"remotes,omitempty"`
	// Enclosing is the work tree around a directory that is not the top of one, and EnclosingRemotes are its keys.
	Enclosing        string   `json:"-"`
	EnclosingRemotes []string `json:"-"`
}

// IsRepository reports whether the source was given as a repository, and not as a package.
func (i Identity) IsRepository() bool { return strings.HasPrefix(i.ID, repositoryPrefix) }

// LoadRepositories reads working copies. The files in private, by their absolute paths, are left out.
func (l Loader) LoadRepositories(dirs, private []string) (sources []*Source, problems problem.List) {
	for _, dir := range dirs {
		src, err := l.repository(dir, private, &problems)
		if err != nil {
			problems.Errorf(problem.Place{File: "--repo"}, "%s: %v", fetch.Redact(dir), err)
		} else if !slices.ContainsFunc(sources, func(other *Source) bool { return other.ID == src.ID }) {
			sources = append(sources, src)
		}
	}
	return sources, problems
}

func (l Loader) repository(given string, private []string, problems *problem.List) (*Source, error) {
	ref, err := fetch.Parse(given)
	if err != nil || ref.Path == "" {
		return nil, errors.New("name a directory: a repository is run from its working copy, so clone it first")
	}
	name, err := filepath.Abs(ref.Path)
	if err != nil {
		return nil, err
	}
	location, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, fmt.Errorf("no such directory%s", suggestSibling(name))
	}
	src := &Source{Identity: Identity{
		ID: repositoryPrefix + location, Name: filepath.Base(location), Location: location, Origin: filepath.Clean(ref.Path),
	}}
	if src.Repository, err = l.remotesOf(location); err != nil {
		return nil, err
	}
	d := disk{dir: location, ignorers: ignorers{}, held: l.Committed[name]}
	if copied, exported := l.Exported[name]; exported {
		d = disk{dir: copied}
	}
	files, err := readRepository(src, d)
	if err != nil {
		return nil, err
	}
	for _, file := range private {
		if resolved, err := filepath.EvalSymlinks(file); err == nil && within(location, resolved) {
			inside, _ := filepath.Rel(location, resolved) // it is within
			for _, alias := range aliases(files, filepath.ToSlash(inside)) {
				delete(files, alias)
			}
		}
	}
	src.Directories = map[string]Directory{".": {Base: src.Name, Files: files}}
	problems.Add(emptySubmodules(src, files))
	return src, nil
}

func (l Loader) remotesOf(dir string) (*Repository, error) {
	top, urls, err := l.Remotes(dir)
	var keys []string
	for _, url := range urls {
		keys = append(keys, RepositoryKey(url))
	}
	if keys = slices.Compact(slices.Sorted(slices.Values(keys))); top != dir {
		return &Repository{Enclosing: top, EnclosingRemotes: keys}, err
	}
	return &Repository{Remotes: keys}, err
}

// ReadCommit reads the files that one of a repository's commits has been exported to.
func ReadCommit(dir string) (filetree.Tree, error) { return readRepository(&Source{}, disk{dir: dir}) }

// readRepository notes what it leaves out. A repository holds much that Argo CD never reads, so that is no error.
func readRepository(src *Source, d disk) (_ filetree.Tree, err error) {
	if d.dir, err = filepath.EvalSymlinks(d.dir); err != nil {
		return nil, err
	}
	d.leaveOut = func(name, why string) { src.Notes = append(src.Notes, src.Path(name)+" is not published: it "+why) }
	directory := Directory{Files: maps.Clone(d.held)}
	maps.DeleteFunc(directory.Files, func(name string, file filetree.File) bool {
		return isAttachment(name, int64(len(file.Data)))
	})
	if d.held == nil {
		if directory, err = d.directory("."); err != nil {
			return nil, err
		}
	}
	delete(directory.Files, "idpbuilder.yaml") // whose patches would pass for manifests
	// A repository may have dozens of such files, and Git tracks most of them on purpose.
	before, r := directory.Files.Paths(), reader{src: &Source{Identity: src.Identity}}
	r.withholdPrivate(".", directory.Files)
	var withheld, published []string
	for _, name := range before {
		if _, kept := directory.Files[name]; !kept {
			withheld = append(withheld, src.Path(name))
		}
	}
	for _, warning := range r.problems {
		published = append(published, warning.File)
	}
	note := func(what string, names []string) {
		if more := len(names) - maxNamed; more > 0 {
			names = append(names[:maxNamed], fmt.Sprintf("and %d more", more))
		}
		if len(names) > 0 {
			src.Notes = append(src.Notes, "these files look like credentials, and "+what+": "+strings.Join(names, ", "))
		}
	}
	note("are not published", withheld)
	note("are published to a public repository in Gitea, because manifests read them", published)
	return directory.Files, nil
}

// isAttachment reports whether a file of a repository is too large to be of use to Argo CD.
func isAttachment(name string, size int64) bool {
	isSource := slices.Contains([]string{".tgz", ".jsonnet", ".libsonnet"}, path.Ext(name))
	return size > maxAttachment && !yamldoc.IsYAML(name) && !isSource
}

func emptySubmodules(src *Source, files filetree.Tree) (warnings problem.List) {
	modules := config.NewModules()
	if modules.Unmarshal(yamldoc.Text(files[".gitmodules"].Data)) != nil { // Git would have said so
		return nil
	}
	for _, module := range modules.Submodules {
		if len(files.Below(path.Clean(module.Path))) == 0 {
			warnings.Warnf(problem.Place{File: src.Path(module.Path)},
				"this submodule is not checked out, and so is published empty: run `git submodule update --init --recursive`")
		}
	}
	return warnings
}
