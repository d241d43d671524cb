package spec

import (
	"cmp"
	"path"
	"reflect"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// ParsePatchText turns each entry's patch, where it is text, into YAML. That comes before
// substitution, so that a value cannot add structure to a patch.
func ParsePatchText(doc yamldoc.Document, entries []*yaml.Node) problem.List {
	var problems problem.List
	for _, entry := range entries {
		if text := yamldoc.Get(entry, "patch"); text != nil && text.Kind == yaml.ScalarNode {
			problems.Add(doc.Unfold(text))
		}
	}
	return problems
}

// DecodePatches reads a --patch file. Each document is a strategic merge patch that names
// its object, an entry as in a Package's patches, or a list of such entries.
func DecodePatches(file string, data []byte) ([]Patch, problem.List) {
	docs, problems := yamldoc.Decode(file, data)
	var patches []Patch
	for _, doc := range docs {
		listed := yamldoc.Get(doc.Node, "patches") // as in the file of flags
		entries := yamldoc.Items(cmp.Or(listed, doc.Node))
		if entries == nil && listed == nil {
			entries = []*yaml.Node{doc.Node}
		}
		problems.Add(ParsePatchText(doc, entries))
		for _, entry := range entries {
			patch := Patch{Located: Located{doc.At(entry)}, Patch: Node{entry}}
			d := decoder{doc: doc}
			if yamldoc.Get(entry, "patch") != nil || yamldoc.Get(entry, "target") != nil {
				d.decode(entry, reflect.ValueOf(&patch).Elem(), "the patch")
			}
			if len(d.problems) == 0 {
				d.problems = patch.check()
			}
			problems.Add(d.problems)
			patches = append(patches, patch)
		}
	}
	if len(docs) == 0 && len(problems) == 0 {
		problems.Errorf(problem.Place{File: file}, "holds no patch")
	}
	return patches, problems
}

// check takes the target from the patch itself where none is given.
func (p *Patch) check() problem.List {
	var problems problem.List
	body := yamldoc.Document{Node: p.Patch.YAML}
	if p.Target.Kind == "" && p.Target.Name == "" && p.Target.Path == "" {
		p.Target.Kind, p.Target.Name = body.Kind(), body.Name()
		p.Target.Namespace = cmp.Or(p.Target.Namespace, body.Namespace())
	}
	if body.Node.Kind == yaml.ScalarNode {
		problems.Errorf(p.At, "a patch must be a mapping to merge or a list of JSON patch operations")
	} else if !doublestar.ValidatePattern(p.Target.Path) {
		problems.Errorf(p.At, "the target's path %q is not a valid pattern", p.Target.Path)
	} else if p.Target.Kind == "" && p.Target.Name == "" && p.Target.Path == "" {
		problems.Errorf(p.At, "the patch does not say what it changes: give it a target with a kind and a name")
	}
	return problems
}

// Matches reports whether the target selects a document, whatever its package.
func (t Target) Matches(doc yamldoc.Document) bool {
	group, version, grouped := strings.Cut(doc.APIVersion(), "/")
	if !grouped {
		group, version = "", group
	}
	is := func(want, got string) bool { return want == "" || want == got }
	return is(t.Kind, doc.Kind()) && is(t.Name, doc.Name()) && is(t.Namespace, doc.Namespace()) &&
		is(t.Group, group) && is(t.Version, version)
}

// MatchesPath reports whether the target may select documents of a published file.
func (t Target) MatchesPath(name string) bool {
	return t.Path == "" || doublestar.MatchUnvalidated(path.Clean(t.Path), name)
}

func (t Target) String() string {
	text := cmp.Or(t.Kind, "object")
	if t.Name != "" {
		text += " " + strings.TrimPrefix(t.Namespace+"/"+t.Name, "/")
	}
	if t.Path != "" {
		text += " in " + t.Path
	}
	if t.Package != "" {
		text += " in " + t.Package
	}
	return text
}
