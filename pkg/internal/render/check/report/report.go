// Package report writes a verdict for people and for CI systems.
package report

import (
	"os"
	"path/filepath"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
)

// locator finds the files of a checkout, which is all that a CI system can show a finding in.
type locator struct {
	root string
	// applications has the place of each Application, by its name.
	applications map[string]problem.Place
}

func newLocator(verdict check.Verdict) locator {
	l := locator{root: checkout(), applications: map[string]problem.Place{}}
	for _, result := range verdict.Results {
		l.applications[result.Name] = result.Place
	}
	return l
}

// checkout returns the root of the Git repository that has the current directory, or else that directory.
func checkout() string {
	current := resolved(".")
	for dir := current; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return current
}

// resolved returns the real path of a file, or nothing if there is no such file.
func resolved(name string) string {
	whole, err := filepath.Abs(name)
	if err == nil {
		whole, err = filepath.EvalSymlinks(whole)
	}
	if err != nil {
		return ""
	}
	return whole
}

// locate returns a problem's place from the root of the checkout, and the text to show there. One that is outside,
// as in a remote chart, is put at its Application. Where that is outside too, the place is empty.
func (l locator) locate(p problem.Problem) (problem.Place, string) {
	at, inside := l.inside(p.Place)
	if p.Rule = ""; inside {
		p.Place = problem.Place{}
	} else {
		at, _ = l.inside(l.applications[p.Application])
	}
	return at, p.String()
}

func (l locator) inside(at problem.Place) (problem.Place, bool) {
	if at.File == "" {
		return problem.Place{}, false
	}
	name, err := filepath.Rel(l.root, resolved(at.File))
	if err != nil || !filepath.IsLocal(name) {
		return problem.Place{}, false
	}
	return problem.Place{File: filepath.ToSlash(name), Line: at.Line}, true
}
