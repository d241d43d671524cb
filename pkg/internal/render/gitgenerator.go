package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

func (e expansion) fromGit(ctx context.Context, g *argo.GitGenerator) ([]parameters, error) {
	if len(g.Directories)+len(g.Files) == 0 {
		return nil, problem.New("a git generator needs directories or files")
	}
	repo, err := e.git(ctx, g.RepoURL, g.Revision, "")
	if err != nil {
		return nil, err
	}
	var sets []parameters
	if len(g.Directories) > 0 {
		sets, err = e.directories(repo, g)
	} else {
		sets, err = e.files(repo, g)
	}
	for _, params := range sets {
		if err == nil {
			err = e.addValues(params, g.Values)
		}
	}
	return sets, err
}

func (e expansion) directories(repo *repository, g *argo.GitGenerator) ([]parameters, error) {
	var (
		sets     []parameters
		included []string
	)
	for _, item := range g.Directories {
		if !item.Exclude {
			included = append(included, item.Path)
		}
	}
	err := walkToward(repo, included, func(name string, isDir bool) error {
		if !isDir || strings.Contains("/"+name, "/.") {
			return fs.SkipDir
		}
		chosen := map[bool]bool{}
		for _, item := range g.Directories {
			if matches, _ := path.Match(item.Path, name); matches {
				chosen[!item.Exclude] = true
			}
		}
		if chosen[true] && !chosen[false] {
			sets = append(sets, e.withPath(parameters{}, g.PathParamPrefix, name, ""))
		}
		return nil
	})
	return sets, err
}

func (e expansion) files(repo *repository, g *argo.GitGenerator) ([]parameters, error) {
	var included, names []string
	patterns := map[bool][]*regexp.Regexp{}
	for _, item := range g.Files {
		if patterns[!item.Exclude] = append(patterns[!item.Exclude], pathspec(item.Path)); !item.Exclude {
			included = append(included, item.Path)
		}
	}
	err := walkToward(repo, included, func(name string, isDir bool) error {
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }
		if !isDir && slices.ContainsFunc(patterns[true], matches) && !slices.ContainsFunc(patterns[false], matches) {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	var sets []parameters
	for _, name := range names {
		text, err := repo.read(name)
		if err != nil {
			return nil, faultAt(repo.at(name), "%v", err)
		}
		found := make([]parameters, 1)
		if kubeyaml.Unmarshal(text, &found[0]) != nil && kubeyaml.Unmarshal(text, &found) != nil {
			if _, problems := decode(repo.at(name).File, text); len(problems) > 0 {
				return nil, problems
			}
			return nil, faultAt(repo.at(name), "a git generator's file must hold a mapping, or a list of mappings")
		}
		for _, params := range found {
			if e.goTemplate == nil || params == nil {
				params = flatten(params)
			}
			sets = append(sets, e.withPath(params, g.PathParamPrefix, path.Dir(name), path.Base(name)))
		}
	}
	return sets, nil
}

// walkToward walks the deepest directory that holds all that the patterns can match, and gives paths from the top.
// A matrix may run a generator for each of a repository's directories.
func walkToward(repo *repository, patterns []string, visit func(name string, isDir bool) error) error {
	if len(patterns) == 0 {
		return nil
	}
	base := ""
	for i, pattern := range patterns {
		pattern = path.Clean(pattern)
		dir := path.Dir(pattern[:strings.IndexAny(pattern+"*", `*?[\`)])
		if i == 0 {
			base = dir
		}
		for base != "." && base != "/" && !strings.HasPrefix(dir+"/", base+"/") {
			base = path.Dir(base)
		}
	}
	if resolved, isDir, err := repo.resolve(base); errors.Is(err, errMissing) {
		return nil
	} else if err != nil || !isDir || resolved != base {
		base = "."
	}
	return repo.walk(base, false, func(name string, isDir bool) error { return visit(path.Join(base, name), isDir) })
}

// pathspec reads a pattern as git ls-files does: * crosses directories, and a directory's name matches all below it.
func pathspec(pattern string) *regexp.Regexp {
	if pattern = path.Clean(pattern); pattern == "." {
		pattern = "*"
	}
	literal := "^" + regexp.QuoteMeta(pattern) + "(/|$)"
	wild := regexp.MustCompile(`(?s)\*+|\[[^\]]+\]|\\?.`).ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token[0] == '*':
			return ".*"
		case token == "?":
			return "."
		case token[0] == '[' && len(token) > 1:
			return strings.Replace(token, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	if both, err := regexp.Compile(literal + "|^" + wild + "$"); err == nil {
		return both
	}
	return regexp.MustCompile(literal)
}

// withPath adds the parameters that describe a directory, and a file in it if one is named.
func (e expansion) withPath(params parameters, prefix, dir, file string) parameters {
	fields := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		fields["filename"], fields["filenameNormalized"] = file, normalize(file)
	}
	if e.goTemplate != nil {
		fields["path"], fields["segments"] = dir, strings.Split(dir, "/")
		if prefix != "" {
			params[prefix] = map[string]any{"path": fields}
		} else {
			params["path"] = fields
		}
		return params
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	params[name] = dir
	for key, value := range fields {
		params[name+"."+key] = value
	}
	for i, segment := range strings.Split(dir, "/") {
		params[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return params
}
