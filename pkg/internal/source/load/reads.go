package load

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// fileRead is a path or a pattern, from the top of a published directory, that a manifest may read.
type fileRead struct{ by, pattern string }

func (f fileRead) matches(name string) bool {
	matched, _ := doublestar.Match(f.pattern, name) // a name that is no valid pattern is still compared
	return matched || f.pattern == name
}

// fileReads lists what a directory's manifests, and the package's Applications, may read. It asks only those that can
// read a file, so that a Secret's key or a mount's path of the same name does not count.
func (r *reader) fileReads(dir string, files filetree.Tree) []fileRead {
	var reads []fileRead
	add := func(by string, patterns []string) {
		for _, pattern := range patterns {
			reads = append(reads, fileRead{by, pattern})
		}
	}
	for _, app := range r.found.Applications {
		add(app.File, readByObject(".", app))
	}
	for _, name := range files.Paths() {
		shown, text := r.src.Path(path.Join(dir, name)), yamldoc.Text(files[name].Data)
		switch extension := path.Ext(name); {
		case inChart(files, name):
			chart, _, _ := strings.Cut("/"+name, "/templates/")
			add(shown, readByTemplate(path.Join(".", chart), text, files))
		case extension == ".jsonnet" || extension == ".libsonnet":
			for _, match := range regexp.MustCompile(`import(?:str|bin)?\s*["']([^"']+)`).FindAllSubmatch(text, -1) {
				add(shown, []string{anywhere(string(match[1]))})
			}
		case yamldoc.IsYAML(name) || isKustomization(path.Base(name)):
			docs, _ := yamldoc.Decode(name, text) // a file that does not parse reads nothing
			for _, doc := range docs {
				add(shown, readByObject(name, doc))
			}
		}
	}
	return reads
}

// readByObject returns what a document in the named file may read.
func readByObject(name string, doc yamldoc.Document) (patterns []string) {
	switch kind := doc.Kind(); {
	case isKustomization(path.Base(name)) || doc.APIVersion() == "builtin":
		for _, value := range values(doc.Node) {
			if strings.Contains(value, "*") { // Kustomize takes no patterns for files, so this selects objects
				continue
			}
			// A generator's file may be written KEY=PATH.
			_, keyed, _ := strings.Cut(value, "=")
			patterns = append(patterns, below(path.Dir(name), value), below(path.Dir(name), keyed))
		}
	case kind == "Application" || kind == "ApplicationSet":
		yamldoc.Walk(doc.Node, func(node *yaml.Node) {
			// These paths start at a source's path, or at $REF for another source.
			for _, value := range values(yamldoc.Get(node, "fileParameters")) {
				patterns = append(patterns, anywhere(regexp.MustCompile(`^\$\w+/`).ReplaceAllString(value, "")))
			}
		})
	case kind == "Template" && strings.Contains(doc.APIVersion(), "backstage.io/"):
		for _, value := range values(doc.Node) {
			if strings.HasPrefix(value, ".") { // a skeleton, which is copied whole
				patterns = append(patterns, below(path.Dir(name), value)+"/**")
			}
		}
	}
	return patterns
}

// readByTemplate returns what a chart's template may read through .Files, by a literal path or by one of its values.
func readByTemplate(chart string, text []byte, files filetree.Tree) (patterns []string) {
	if !bytes.Contains(text, []byte(".Files")) {
		return nil
	}
	for _, action := range regexp.MustCompile(`(?s)\{\{.*?\}\}`).FindAllString(string(text), -1) {
		for _, quoted := range regexp.MustCompile("\"[^\"]*\"|`[^`]*`").FindAllString(action, -1) {
			// A format with no text of its own, such as "%s", says nothing of which file is meant.
			if literal := quoted[1 : len(quoted)-1]; !regexp.MustCompile(`^(%\w|/)*$`).MatchString(literal) {
				patterns = append(patterns, below(chart, literal))
			}
		}
	}
	if !regexp.MustCompile(`\.Files\.\w+\s+[^"\s]|\|\s*\$?\.Files`).Match(text) {
		return patterns
	}
	for name, file := range files {
		if path.Dir(name) == chart && yamldoc.IsYAML(name) {
			docs, _ := yamldoc.Decode(name, file.Data) // Helm reports its faults
			for _, doc := range docs {
				for _, value := range values(doc.Node) {
					patterns = append(patterns, below(chart, value))
				}
			}
		}
	}
	return patterns
}

// values returns the scalars below a node, without the keys.
func values(node *yaml.Node) (found []string) {
	if node == nil {
		return nil
	}
	if node.Kind == yaml.ScalarNode {
		return []string{node.Value}
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			found = append(found, values(child)...)
		}
	}
	return found
}

// below joins a directory and a path, in which what is filled in later matches any name.
// A path with nothing else in it is more likely to be some other value, and matches nothing.
func below(dir, name string) string {
	later := regexp.MustCompile(`\$\{[^}]*\}|\{\{[^}]*\}\}|%[sv]`)
	if later.ReplaceAllString(name, "") == "" {
		return ""
	}
	return path.Join(dir, later.ReplaceAllString(name, "*"))
}

// anywhere is for a path whose starting point is not known.
func anywhere(name string) string { return below("**", strings.TrimPrefix(path.Clean("/"+name), "/")) }
