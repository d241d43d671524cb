package load

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// ignorer says which files Git would ignore. A nil one ignores nothing.
type ignorer struct {
	// top is the directory from which rules apply: the work tree's, or else the package's.
	top      string
	patterns map[string][]gitignore.Pattern // by directory, its parents' included
	tracked  func() map[string]bool
}

// ignorers keeps each ignorer by its top, so that a work tree's index is read once.
type ignorers map[string]*ignorer

// of returns the rules for publishing root, for the package in dir.
func (all ignorers) of(dir, root string) *ignorer {
	nearest := root
	if within(dir, root) {
		nearest = dir
	}
	for top := root; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			// A directory that is ignored as a whole was still asked for by name.
			if i := all.at(top); !i.ignores(root, true) {
				return i
			}
			break
		}
	}
	if i := all.at(nearest); !i.ignores(root, true) {
		return i
	}
	return all.at(root)
}

func (all ignorers) at(top string) *ignorer {
	if all[top] != nil {
		return all[top]
	}
	patterns := slices.Concat( // later ones win
		readPatterns(userExcludesFile(), nil),
		readPatterns(filepath.Join(top, ".git", "info", "exclude"), nil),
		readPatterns(filepath.Join(top, ".gitignore"), nil),
	)
	all[top] = &ignorer{top: top, patterns: map[string][]gitignore.Pattern{top: patterns},
		tracked: sync.OnceValue(func() map[string]bool { return trackedPaths(top) })}
	return all[top]
}

func (i *ignorer) ignores(name string, isDir bool) bool {
	if i == nil || name == i.top || !within(i.top, name) {
		return false
	}
	segments := i.segments(name)
	if slices.Contains(segments, ".git") {
		return true
	}
	matched := gitignore.NewMatcher(i.patternsOf(filepath.Dir(name))).Match(segments, isDir)
	return matched && !i.tracked()[strings.Join(segments, "/")]
}

func (i *ignorer) segments(name string) []string {
	relative, _ := filepath.Rel(i.top, name) // name is within top
	return strings.Split(filepath.ToSlash(relative), "/")
}

func (i *ignorer) patternsOf(dir string) []gitignore.Pattern {
	if _, ok := i.patterns[dir]; !ok {
		own := readPatterns(filepath.Join(dir, ".gitignore"), i.segments(dir))
		i.patterns[dir] = slices.Concat(i.patternsOf(filepath.Dir(dir)), own)
	}
	return i.patterns[dir]
}

func readPatterns(file string, domain []string) []gitignore.Pattern {
	data, _ := os.ReadFile(file) // as in Git, a file that cannot be read has no rules
	var patterns []gitignore.Pattern
	for line := range strings.Lines(string(yamldoc.Text(data))) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

// userExcludesFile returns the user's core.excludesFile, or its default.
func userExcludesFile() string {
	home, _ := os.UserHomeDir()
	if global, err := config.LoadConfig(config.GlobalScope); err == nil {
		file := global.Raw.Section("core").Option("excludesfile")
		if rest, ok := strings.CutPrefix(file, "~/"); ok {
			return filepath.Join(home, rest)
		} else if file != "" {
			return file
		}
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

// trackedPaths returns the files in a work tree's index, and their directories. Git ignores none of them.
func trackedPaths(top string) map[string]bool {
	repository, err := git.PlainOpenWithOptions(top, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil
	}
	index, err := repository.Storer.Index()
	if err != nil {
		return nil
	}
	tracked := map[string]bool{}
	for _, entry := range index.Entries {
		for name := entry.Name; name != "." && !tracked[name]; name = filepath.ToSlash(filepath.Dir(name)) {
			tracked[name] = true
		}
	}
	return tracked
}
