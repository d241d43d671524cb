package load

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Nested finds the cnoe:// references that are inside text: in a published file, a templatePatch or a chart's values.
type Nested struct{ pattern *regexp.Regexp }

// NewNested returns a finder of the references that follow a key such as repoURL. One in a comment or a
// sentence has no such key.
func NewNested() Nested {
	return Nested{regexp.MustCompile(`((?i:repo|repository|url)\\?["']?\s*[:=]\s*\\?["']?)(cnoe://[^\s"'\\,}\]]*)`)}
}

// Replace gives each reference in a text the result of a function, unless that is empty.
func (n Nested) Replace(text string, with func(reference string) string) string {
	if !strings.Contains(text, scheme) {
		return text
	}
	return n.pattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := n.pattern.FindStringSubmatch(match)
		return parts[1] + cmp.Or(with(parts[2]), parts[2])
	})
}

// MayNest reports whether a published file may hold references.
func MayNest(name string, file filetree.File) bool {
	return IsConfiguration(name) && bytes.Contains(file.Data, []byte(scheme))
}

// IsConfiguration reports whether a file is of a type that Applications are written in, or made from.
func IsConfiguration(name string) bool {
	others := []string{".tpl", ".gotmpl", ".jsonnet", ".libsonnet", ".env", ".properties"}
	return yamldoc.IsYAML(name) || isKustomization(path.Base(name)) || slices.Contains(others, path.Ext(name))
}

// Meanings returns the directories that a reference in a file of the published directory dir may name. The first that
// exists is meant: from the file, from its chart if it is a template, or from the top of the package.
func Meanings(dir string, files filetree.Tree, name, reference string) []string {
	starts := []string{path.Join(dir, path.Dir(name))}
	if chart, _, _ := strings.Cut("/"+name, "/templates/"); inChart(files, name) {
		starts = append(starts, path.Join(dir, chart))
	}
	var meanings []string
	for _, start := range append(starts, ".") {
		meanings = append(meanings, path.Join(start, DirectoryOf(reference)))
	}
	return meanings
}

// readNested reads the directories that nested references name, and those that these name in turn. One that does
// not exist is no fault here, since the text may be a template for some other repository.
func (r *reader) readNested() {
	nested, queue := NewNested(), slices.Sorted(maps.Keys(r.src.Directories))
	read := func(at string, meanings ...string) string {
		for _, name := range meanings {
			if _, done := r.src.Directories[name]; done {
				break
			}
			if !r.folder.isDirectory(name) {
				continue
			}
			if err := r.readDirectory(name); err != nil {
				r.problems.Errorf(problem.Place{File: at}, "%s%s: %v", scheme, name, err)
			}
			queue = append(queue, name)
			break
		}
		return ""
	}
	for _, app := range r.found.Applications {
		yamldoc.Walk(yamldoc.Get(app.Node, "spec"), func(node *yaml.Node) {
			nested.Replace(node.Value, func(reference string) string { return read(app.File, DirectoryOf(reference)) })
		})
	}
	for i := 0; i < len(queue); i++ { // the queue grows
		dir, files := queue[i], r.src.Directories[queue[i]].Files
		for _, name := range files.Paths() {
			if MayNest(name, files[name]) {
				nested.Replace(string(files[name].Data), func(reference string) string {
					return read(r.src.Path(path.Join(dir, name)), Meanings(dir, files, name, reference)...)
				})
			}
		}
	}
}
