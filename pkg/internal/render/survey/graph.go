package survey

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// graph has what the Applications of the opened candidates deploy, at any depth. Its keys are from tree.ID.
type graph struct {
	candidates []*candidate
	starts     []top
	members    map[string]*member
	// read has the files that any member reads.
	read map[string]bool
}

type member struct {
	// name is KIND/NAME.
	name     string
	at       problem.Place
	children []string
	read     []string
	runs     bool
}

// top is an Application of a candidate.
type top struct {
	root
	*candidate
	id string
}

func newGraph() *graph { return &graph{members: map[string]*member{}, read: map[string]bool{}} }

func nameOf(app yamldoc.Document) string { return app.Kind() + "/" + app.Name() }

// deploys reports whether any Application so far deploys a candidate.
func (g *graph) deploys(c *candidate) bool { return g.read[c.place(c.file)] }

// start notes the Applications of some candidates, and returns them.
func (g *graph) start(candidates []*candidate) (roots []root) {
	for _, c := range candidates {
		for _, app := range c.applications() {
			if r := (root{Document: app, pkg: c.pkg, from: c.path}); len(c.faults) == 0 {
				roots, g.starts = append(roots, r), append(g.starts, top{r, c, tree.ID(app)})
			}
		}
	}
	return roots
}

func (g *graph) add(rendered tree.Tree) {
	for _, app := range rendered {
		m := &member{name: nameOf(app.Document), at: app.At(nil), runs: app.Exclusion != tree.Elsewhere}
		for _, child := range app.Children {
			m.children = append(m.children, tree.ID(child))
		}
		// The Applications of one that is left out still run, so they must be found elsewhere if it does not show them.
		if !app.IsSet() && (app.Exclusion != tree.Replaces || len(app.Children) > 0) {
			m.read = slices.Concat(app.Read, g.hidden(app))
		}
		for _, name := range m.read {
			g.read[name] = true
		}
		if id := tree.ID(app.Document); g.members[id] == nil || !g.members[id].runs {
			g.members[id] = m
		}
	}
}

// hidden returns the candidates below the source of an Application that did not render. They are taken for its own.
func (g *graph) hidden(app tree.Application) (files []string) {
	if app.Skipped == "" && app.Problems.Err() == nil || app.Skipped == tree.Spared { // which has none among its files
		return nil
	}
	for _, source := range app.Sources() {
		dir, key := yamldoc.String(source, "path"), load.RepositoryKey(yamldoc.String(source, "repoURL"))
		for _, c := range g.candidates {
			isBelow := dir != "" && (path.Clean(dir) == "." || strings.HasPrefix(c.file, path.Clean(dir)+"/"))
			if isBelow && slices.Contains(c.pkg.Repositories[0].Keys, key) {
				files = append(files, c.place(c.file))
			}
		}
	}
	return files
}

// below returns a member and all that descend from it.
func (g *graph) below(id string) (ids []string) {
	seen := map[string]bool{id: true}
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		if g.members[queue[0]] == nil {
			continue
		}
		ids = append(ids, queue[0])
		for _, child := range g.members[queue[0]].children {
			if !seen[child] {
				seen[child], queue = true, append(queue, child)
			}
		}
	}
	return ids
}

// tops returns the starts that no other deploys. Of those that deploy each other, it takes the first.
func (g *graph) tops() (tops []top) {
	byID, byFile := map[string][]int{}, map[string][]int{}
	for i, start := range g.starts {
		file := start.place(start.file)
		byID[start.id], byFile[file] = append(byID[start.id], i), append(byFile[file], i)
	}
	deploys := map[[2]int]bool{}
	for i, start := range g.starts {
		for _, id := range g.below(start.id) {
			for _, j := range byID[id] {
				deploys[[2]int{i, j}] = true
			}
			for _, name := range g.members[id].read {
				for _, j := range byFile[name] {
					deploys[[2]int{i, j}] = true
				}
			}
		}
	}
	deployed := map[int]bool{}
	for pair := range deploys {
		if i, j := pair[0], pair[1]; i != j && (!deploys[[2]int{j, i}] || i < j) {
			deployed[j] = true
		}
	}
	for i, start := range g.starts {
		makesMore := g.members[start.id] != nil && len(g.members[start.id].children) > 0
		if !deployed[i] && (makesMore || !start.isPassedOver()) {
			tops = append(tops, start)
		}
	}
	return tops
}

// ambiguities reports the candidates whose trees give one name to different Applications. They are alternatives, such
// as the roots of two environments.
func (g *graph) ambiguities(tops []top) (problems problem.List) {
	type claim struct {
		id string
		by *candidate
	}
	claims, example := map[string]claim{}, ""
	for _, top := range tops {
		for _, id := range g.below(top.id) {
			m := g.members[id]
			first, taken := claims[m.name]
			switch {
			case !m.runs:
			case !taken:
				claims[m.name] = claim{id, top.candidate}
			case first.id != id && first.by != top.candidate && example == "" && (!first.by.named || !top.named):
				example = fmt.Sprintf("%s and %s both lead to an %s", first.by.place(first.by.path), top.place(top.path),
					strings.Replace(m.name, "/", " named ", 1))
			}
		}
	}
	if example == "" {
		return nil
	}
	var choices []string
	for _, top := range tops {
		choices = append(choices, "--root "+top.place(top.path))
	}
	choices = slices.Compact(choices)
	if more := len(choices) - maxChoices; more > 0 {
		choices = append(choices[:maxChoices], fmt.Sprintf("and %d more", more))
	}
	problems.Errorf(problem.Place{}, "the tree could start in several places, and not in all at once (%s). "+
		"Choose among them:\n\n  %s", example, strings.Join(choices, "\n  "))
	return problems
}

// maxChoices bounds the candidates that a message lists.
const maxChoices = 50
