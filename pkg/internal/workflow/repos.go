package workflow

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Repos are the flags for repositories. What is nil was not given, and what is empty undoes an earlier run's.
type Repos struct {
	// Dirs are the working copies.
	Dirs []string
	// Roots are paths, from the current directory or from the top of a repository.
	Roots []string
	// URLs are more for the repositories, each as URL or DIR=URL.
	URLs                []string
	Skip                []string
	As                  *string
	Labels, Annotations map[string]string
	// LoginFiles hold Secrets for Argo CD.
	LoginFiles []string
}

// changesTheTree reports whether any flag is given that decides what a repository deploys.
func (r Repos) changesTheTree() bool {
	return r.Dirs != nil || r.Skip != nil || r.As != nil || r.Labels != nil || r.Annotations != nil
}

// readRepositories reads the working copies, and returns them with the choices that the flags make.
func (in *inputs) readRepositories(loader load.Loader) ([]*load.Source, plan.RepositoryOptions) {
	flags := in.Repos
	var private []string
	for _, name := range flags.LoginFiles {
		private = append(private, absolute(name))
	}
	sources, problems := loader.LoadRepositories(flags.Dirs, private)
	in.problems.Add(problems)
	options := plan.RepositoryOptions{
		Skip: flags.Skip, As: flags.As, Labels: flags.Labels, Annotations: flags.Annotations,
		Logins: in.files(flags.LoginFiles),
	}
	if problems.Err() == nil {
		options.Roots = in.assign("--root", flags.Roots, sources, in.rootOf)
		options.URLs = in.assign("--repo-url", flags.URLs, sources, urlOf)
	}
	return sources, options
}

// assign sorts a flag's values by the repository that each is for. With no values, each repository's entry is nil.
func (in *inputs) assign(
	flag string, values []string, sources []*load.Source, find func(string, []*load.Source) (*load.Source, string, error),
) map[string][]string {
	if values == nil {
		return nil
	}
	entries := map[string][]string{}
	for _, src := range sources {
		if entries[src.ID] = nil; len(values) > 0 {
			entries[src.ID] = []string{}
		}
	}
	for _, value := range values {
		if len(sources) == 0 && in.Exported == nil {
			in.problems.Errorf(problem.Place{File: flag}, "is about a repository: name that too, with --repo")
		} else if src, entry, err := find(value, sources); err != nil && in.Exported == nil {
			in.problems.Errorf(problem.Place{File: flag}, "%s: %v", fetch.Redact(value), err)
		} else if err == nil { // At an earlier revision, it may not have been there yet.
			entries[src.ID] = append(entries[src.ID], entry)
		}
	}
	return entries
}

// rootOf finds a path among the files of the repositories, and returns it from the top of its own.
func (in *inputs) rootOf(name string, sources []*load.Source) (*load.Source, string, error) {
	has := func(src *load.Source, inside string) bool {
		files := src.Directories["."].Files
		_, isFile := files[inside]
		return isFile || len(files.Below(inside)) > 0
	}
	for _, fromTop := range []bool{false, true} {
		for _, src := range sources {
			full := absolute(name)
			if fromTop {
				full = filepath.Join(src.Location, name)
			}
			resolved, _ := filepath.EvalSymlinks(full) // Only an earlier revision may have it.
			inside, err := filepath.Rel(src.Location, cmp.Or(resolved, full))
			if err == nil && has(src, filepath.ToSlash(inside)) {
				return src, filepath.ToSlash(inside), nil
			}
		}
	}
	return nil, "", errors.New("no such file or directory in the repository, or Git ignores it")
}

// urlOf returns the repository that a value of --repo-url is for, and the URL's key.
func urlOf(value string, sources []*load.Source) (*load.Source, string, error) {
	dir, url, hasDir := strings.Cut(value, "=")
	if !hasDir || strings.Contains(dir, "://") {
		dir, url = "", value
	}
	key := load.RepositoryKey(url)
	if !strings.Contains(url, ":") || strings.HasSuffix(key, "/") {
		return nil, "", errors.New("write a Git URL, as the Applications do")
	}
	for _, src := range sources {
		sameName := func(remote string) bool { return path.Base(remote) == path.Base(key) }
		names := append([]string{strings.ToLower(src.Name)}, src.Repository.Remotes...)
		isIt := len(sources) == 1 || slices.ContainsFunc(names, sameName)
		if dir != "" {
			resolved, _ := filepath.EvalSymlinks(absolute(dir)) // One that does not exist is no repository's.
			isIt = resolved == src.Location
		}
		if isIt {
			return src, key, nil
		}
	}
	return nil, "", errors.New("say which --repo it is for, as DIR=URL")
}
