package check

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Ignore is the findings that the user has silenced.
type Ignore []silence

type silence struct{ rule, target string }

// ParseIgnore reads values of --ignore, each RULE or RULE:TARGET.
func ParseIgnore(values []string) (ignore Ignore, problems problem.List) {
	names, at := []string{"*"}, problem.Place{File: "--ignore"}
	for _, rule := range Rules() {
		names = append(names, rule.Name)
	}
	for _, value := range values {
		rule, target, hasTarget := strings.Cut(value, ":")
		rule, target = strings.TrimSpace(rule), strings.TrimSpace(target)
		switch {
		case !slices.Contains(names, rule):
			problems.Errorf(at, "%q names no rule%s: a finding ends with its rule in brackets",
				value, problem.Suggest(rule, names))
		case hasTarget && target == "" || !doublestar.ValidatePattern(filepath.ToSlash(target)):
			problems.Errorf(at, "%q needs an object or a file after the colon, such as Secret/shop/db or vendor/*.yaml", value)
		case hasTarget:
			ignore = append(ignore, silence{rule, path.Clean(filepath.ToSlash(target))})
		default:
			ignore = append(ignore, silence{rule: rule})
		}
	}
	return ignore, problems
}

// Filter returns the problems of planning that are not silenced.
func (i Ignore) Filter(problems problem.List) problem.List {
	return slices.DeleteFunc(slices.Clone(problems), func(p problem.Problem) bool {
		return p.Severity == problem.Warning && i.covers(problem.List{p}.Under(RuleInput)[0])
	})
}

// covers reports whether a problem is silenced. Others are the objects that it names beside its own.
func (i Ignore) covers(p problem.Problem, others ...string) bool {
	// There is no going on with a plan that could not be made.
	if p.Limit || p.Rule == RuleInput && p.Severity == problem.Error {
		return false
	}
	return slices.ContainsFunc(i, func(s silence) bool {
		isTarget := func(name string) bool { return name != "" && doublestar.MatchUnvalidated(s.target, name) }
		return (s.rule == p.Rule || s.rule == "*") &&
			(s.target == "" || isTarget(p.Object) || slices.ContainsFunc(others, isTarget) || s.coversFile(p.File))
	})
}

// coversFile matches the end of a file's path, or of a directory above it. So it does not matter from which
// directory of a repository the command is run.
func (s silence) coversFile(file string) bool {
	names := []string{filepath.ToSlash(file)}
	if whole, err := filepath.Abs(file); err == nil && strings.Contains(s.target, "/") {
		names = append(names, filepath.ToSlash(whole))
	}
	return file != "" && slices.ContainsFunc(names, func(name string) bool {
		return doublestar.MatchUnvalidated("**/"+strings.TrimPrefix(s.target, "/")+"/**", strings.TrimPrefix(name, "/"))
	})
}
