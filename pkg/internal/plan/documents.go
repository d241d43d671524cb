package plan

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// documents finds what patches and extension points can reach: core objects, Applications, and
// the documents in published directories, which are parsed only when they may match.
type documents struct {
	plan    *Plan
	files   map[fileKey]*publishedFile
	decoder yamldoc.Decoder
	// problems says that some files were not read, for their aliases.
	problems problem.List
}

func newDocuments(p *Plan) *documents {
	return &documents{plan: p, files: map[fileKey]*publishedFile{}}
}

type fileKey struct {
	pkg       *Package
	dir, name string
}

type publishedFile struct {
	tree   filetree.Tree
	name   string
	docs   []yamldoc.Document
	edited bool
}

// edit returns the documents that a target selects, for the caller to change in place.
func (d *documents) edit(target spec.Target) []yamldoc.Document {
	var found []yamldoc.Document
	add := func(docs ...yamldoc.Document) bool {
		before := len(found)
		for _, doc := range docs {
			if target.Matches(doc) {
				found = append(found, doc)
			}
		}
		return len(found) > before
	}
	for _, component := range core.Components() {
		if cmp.Or(target.Package, component) == component && target.Path == "" {
			add(d.plan.Core[component]...)
		}
	}
	packages := d.plan.Packages
	if target.Package != "" {
		packages = named(packages, target.Package)
	}
	for _, pkg := range packages {
		if target.Path == "" {
			for _, app := range pkg.Applications {
				add(app.Document)
			}
			add(pkg.Objects...)
		}
		for _, dir := range slices.Sorted(maps.Keys(pkg.Trees)) {
			tree := pkg.Trees[dir]
			for _, name := range tree.Paths() {
				key := fileKey{pkg, dir, name}
				mayMatch := yamldoc.IsYAML(name) && bytes.Contains(tree[name].Data, []byte(cmp.Or(target.Name, target.Kind)))
				if d.files[key] == nil && !mayMatch || !target.MatchesPath(path.Join(dir, name)) {
					continue
				}
				if file := d.parse(key); add(yamldoc.Objects(file.docs)...) {
					file.edited = true
				}
			}
		}
	}
	return found
}

func (d *documents) parse(key fileKey) *publishedFile {
	if d.files[key] == nil {
		file := &publishedFile{tree: key.pkg.Trees[key.dir], name: key.name}
		// What is not YAML, such as a Helm template, cannot be patched.
		docs, problems := d.decoder.Decode(key.pkg.Path(path.Join(key.dir, key.name)), file.tree[key.name].Data)
		if len(problems) == 0 {
			file.docs = docs
		} else if problems.HasLimit() && d.decoder.Full() {
			d.problems.Add(problems)
		}
		d.files[key] = file
	}
	return d.files[key]
}

// deleted reports whether a patch has deleted a document.
func deleted(doc yamldoc.Document) bool { return len(doc.Node.Content) == 0 && doc.Node.Value == "" }

// save writes the edits into the plan.
func (d *documents) save(p *planner) {
	p.problems.Add(d.problems)
	for component, objects := range d.plan.Core {
		d.plan.Core[component] = slices.DeleteFunc(objects, deleted)
		core.Stamp(d.plan.Core[component])
	}
	for _, pkg := range d.plan.Packages {
		pkg.Objects = slices.DeleteFunc(pkg.Objects, deleted)
		pkg.Applications = slices.DeleteFunc(pkg.Applications, func(app *Application) bool { return deleted(app.Document) })
	}
	for _, file := range d.files {
		if file.edited {
			p.problems.Add(rewrite(file.tree, file.name, withoutDeleted(file.docs)))
		}
	}
}

// withoutDeleted drops the deleted documents, and the deleted items of each `kind: List`.
func withoutDeleted(docs []yamldoc.Document) []yamldoc.Document {
	for _, doc := range docs {
		items := yamldoc.Get(doc.Node, "items")
		if items != nil && items.Kind == yaml.SequenceNode && strings.HasSuffix(doc.Kind(), "List") {
			isDeleted := func(item *yaml.Node) bool { return deleted(yamldoc.Document{Node: item}) }
			items.Content = slices.DeleteFunc(items.Content, isDeleted)
		}
	}
	return slices.DeleteFunc(docs, deleted)
}

// suggest returns a hint for a target that matches nothing.
func (d *documents) suggest(target spec.Target) string {
	if target.Path != "" {
		return ""
	}
	var kinds, names []string
	scratch := newDocuments(d.plan) // so that no file counts as edited
	for _, doc := range scratch.edit(spec.Target{Package: target.Package}) {
		if kinds = append(kinds, doc.Kind()); cmp.Or(target.Kind, doc.Kind()) == doc.Kind() {
			names = append(names, doc.Name())
		}
	}
	switch {
	case kinds == nil:
		return problem.Suggest(target.Package, append(core.Components(), namesOf(d.plan.Packages)...))
	case names == nil:
		return problem.Suggest(target.Kind, kinds)
	}
	return problem.Suggest(target.Name, names)
}
