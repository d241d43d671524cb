package tree

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// RestoreLines moves the problems in files that substitution or a patch wrote anew to the lines that the user sees.
func RestoreLines(p *plan.Plan, problems problem.List) {
	byFile := map[string][]*problem.Problem{}
	for i := range problems {
		byFile[problems[i].File] = append(byFile[problems[i].File], &problems[i])
	}
	for _, pkg := range p.Packages {
		for dir, tree := range pkg.Trees {
			origin := pkg.Path(dir)
			for name, file := range tree {
				found, written := byFile[publishedPath(origin, name)], pkg.Directories[dir].Files[name].Data
				if found == nil || written == nil || bytes.Equal(written, file.Data) {
					continue
				}
				lines := writtenLines(name, file.Data, written)
				for _, one := range found {
					one.Line = lines[one.Line]
				}
				delete(byFile, publishedPath(origin, name))
			}
		}
	}
}

// publishedPath is how messages name a file in a published directory.
func publishedPath(origin, name string) string { return strings.TrimPrefix(origin+"/"+name, "./") }

// writtenLines maps each line of a published file to that of the same field in the file as it was
// written. A field that was not there has the line of what holds it.
func writtenLines(name string, published, written []byte) map[int]int {
	lines := map[int]int{}
	var pair func(node, original *yaml.Node, line int)
	pair = func(node, original *yaml.Node, line int) {
		if original != nil {
			line = original.Line
		}
		lines[node.Line] = line
		for i, item := range yamldoc.Items(node) {
			var twin *yaml.Node
			if items := yamldoc.Items(original); i < len(items) {
				twin = items[i]
			}
			pair(item, twin, line)
		}
		twins := map[string][2]*yaml.Node{}
		for key, value := range yamldoc.Pairs(original) {
			twins[key.Value] = [2]*yaml.Node{key, value}
		}
		for key, value := range yamldoc.Pairs(node) {
			pair(value, twins[key.Value][1], line)
			pair(key, twins[key.Value][0], line)
		}
	}
	docs, _ := yamldoc.Decode(name, published) // the plan has read both
	originals, _ := yamldoc.Decode(name, written)
	for i, doc := range docs {
		// A patch may have deleted some documents.
		for len(originals) > len(docs) && (originals[i].Kind() != doc.Kind() || originals[i].Name() != doc.Name()) {
			originals = slices.Delete(originals, i, i+1)
		}
		if i < len(originals) {
			pair(doc.Node, originals[i].Node, 0)
		}
	}
	return lines
}
