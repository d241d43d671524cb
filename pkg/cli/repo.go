package cli

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// repoFlags are the flags for repositories. Each list has been given if it is not nil.
type repoFlags struct {
	dirs, roots, urls, skip, labels, annotations, logins []string
	as                                                   string
}

// repoKeys are those that a file of flags may hold. Logins are left to be typed, since a file may come with a clone.
func repoKeys() []string {
	return []string{"repo", "root", "repo-url", "skip", "as", "cluster-label", "cluster-annotation"}
}

func (f *repoFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.dirs, "repo", nil,
		"run an Argo CD repository from its working copy in this `directory` (repeatable)")
	flags.StringArrayVar(&f.roots, "root", nil,
		"where its tree starts: the `path` of a manifest, directory, kustomization or chart (repeatable; default: found)")
	flags.StringArrayVar(&f.urls, "repo-url", nil, "another `URL` that means the working copy, or DIR=URL (repeatable)")
	flags.StringSliceVar(&f.skip, "skip", nil,
		"leave out its Applications that match a `pattern`, or keep them with !PATTERN (repeatable)")
	flags.StringVar(&f.as, "as", "", "have the local cluster stand for the repository's cluster of this `name` or URL")
	flags.StringArrayVar(&f.labels, "cluster-label", nil, "give that cluster a label: `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&f.annotations, "cluster-annotation", nil,
		"give that cluster an annotation: `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&f.logins, "repo-creds", nil,
		"a `file` of Argo CD's Secrets for private repositories and registries (repeatable)")
}

func (f *repoFlags) build(flags *pflag.FlagSet, problems *problem.List) workflow.Repos {
	// An empty value, as in --skip=, undoes an earlier run's.
	given := func(flag string, values []string) []string {
		if !flags.Changed(flag) {
			return nil
		}
		return slices.DeleteFunc(append([]string{}, values...), func(value string) bool { return value == "" })
	}
	repos := workflow.Repos{
		Dirs: given("repo", f.dirs), Roots: given("root", f.roots), URLs: given("repo-url", f.urls),
		Skip: given("skip", f.skip), LoginFiles: f.logins,
		Labels:      keyValues("cluster-label", given("cluster-label", f.labels), problems),
		Annotations: keyValues("cluster-annotation", given("cluster-annotation", f.annotations), problems),
	}
	if flags.Changed("as") {
		repos.As = &f.as
	}
	for _, pattern := range repos.Skip {
		if _, err := path.Match(strings.TrimPrefix(pattern, "!"), ""); err != nil {
			problems.Errorf(problem.Place{File: "--skip"}, "%q is not a valid pattern: use *, ? and [a-z]", pattern)
		}
	}
	return repos
}

func keyValues(flag string, values []string, problems *problem.List) map[string]string {
	if values == nil {
		return nil
	}
	pairs := map[string]string{}
	for _, text := range values {
		key, value, found := strings.Cut(text, "=")
		faults := validation.IsQualifiedName(key)
		if flag == "cluster-label" {
			faults = append(faults, validation.IsValidLabelValue(value)...)
		}
		if at := (problem.Place{File: "--" + flag}); !found {
			problems.Errorf(at, "%q: write KEY=VALUE", text)
		} else if len(faults) > 0 {
			problems.Errorf(at, "%q: %s", text, faults[0])
		}
		pairs[key] = value
	}
	return pairs
}
