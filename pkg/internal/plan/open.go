package plan

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/subst"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// argoNamespace is where Argo CD looks for Applications.
const argoNamespace = "argocd"

// open reads one package by itself: its values, its substitutions and its Package document.
func (p *planner) open(src *load.Source) *Package {
	pkg := &Package{Source: src, Trees: map[string]filetree.Tree{}}
	if src.Repository != nil { // Its files reach Argo CD as they would from Git, and a survey finds its Applications.
		pkg.Trees["."] = filetree.Tree{}
		maps.Copy(pkg.Trees["."], src.Directories["."].Files)
		return pkg
	}
	definitions, problems := src.Definitions()
	pkg.problems = problems
	for name, directory := range src.Directories {
		pkg.Trees[name] = readable(directory.Files)
	}
	if len(definitions.Packages) > 0 {
		scope := p.readSpec(pkg, definitions.Packages[0])
		for _, doc := range slices.Concat(definitions.Applications, definitions.Objects) {
			pkg.problems.Add(scope.Apply(doc, doc.Node))
		}
		pkg.substituteTrees(scope)
		pkg.openTests(scope)
	}
	for _, object := range definitions.Objects {
		yamldoc.Set(object.Node, yamldoc.Scalar(argoNamespace), "metadata", "namespace")
		pkg.Objects = append(pkg.Objects, object)
	}
	seen := map[string]*Application{}
	for _, doc := range definitions.Applications {
		app := &Application{Document: doc}
		if doc.Namespace() == "" {
			yamldoc.Set(doc.Node, yamldoc.Scalar(argoNamespace), "metadata", "namespace")
		}
		switch first := seen[app.Key()]; {
		case len(validation.IsDNS1123Subdomain(doc.Name())) > 0 || len(doc.Name()) > validation.LabelValueMaxLength:
			pkg.problems.Errorf(doc.At(yamldoc.Get(doc.Node, "metadata", "name")),
				"the %s's name %q is not valid: use up to 63 lower-case letters, digits, dots and dashes", doc.Kind(), doc.Name())
		case first != nil:
			pkg.problems.Errorf(doc.At(nil), "%s %s is already defined at %s: rename or remove one",
				doc.Kind(), doc.Name(), first.At(nil))
		default:
			seen[app.Key()] = app
			pkg.Applications = append(pkg.Applications, app)
		}
	}
	return pkg
}

// readSpec decodes the Package document, and returns what the package's references can name.
func (p *planner) readSpec(pkg *Package, doc yamldoc.Document) *subst.Scope {
	if isCore(pkg.ID) {
		pkg.problems.Errorf(doc.At(nil), "%q is the name of a core component: choose another for the package", pkg.ID)
	}
	body := yamldoc.Get(doc.Node, "spec")
	scope := &subst.Scope{Platform: p.Platform}
	pkg.problems.Add(scope.Apply(doc, yamldoc.Get(body, "values")))
	defaults, ok := yamldoc.Value(yamldoc.Get(body, "values")).(map[string]any)
	if !ok {
		defaults = map[string]any{}
	}
	scope.Values = p.resolveValues(pkg, defaults)

	problems := spec.ParsePatchText(doc, yamldoc.Items(yamldoc.Get(body, "patches")))
	for key, value := range yamldoc.Pairs(body) {
		if key.Value != "values" && key.Value != "valuesSchema" {
			problems.Add(scope.Apply(doc, value))
		}
	}
	decoded, more := spec.Decode(doc)
	if problems.Add(more); len(problems) > 0 {
		// Only the requirements are safe to act on, and without them more errors would follow.
		decoded.Spec = spec.Spec{Requires: decoded.Spec.Requires}
	}
	pkg.Spec = decoded.Spec
	pkg.problems.Add(problems)
	if pkg.Spec.ValuesSchema != nil {
		for _, fault := range checkValues(pkg.Spec.ValuesSchema, scope.Values) {
			pkg.problems.Errorf(doc.At(yamldoc.Get(body, "valuesSchema")), "%s", fault)
		}
	}
	return scope
}

func (pkg *Package) substituteTrees(scope *subst.Scope) {
	var decoder yamldoc.Decoder
	for _, dir := range slices.Sorted(maps.Keys(pkg.Trees)) {
		tree := pkg.Trees[dir]
		for _, name := range tree.Paths() {
			file := tree[name]
			if !yamldoc.IsYAML(name) || !subst.Needed(file.Data) {
				continue
			}
			shown := pkg.Path(path.Join(dir, name))
			docs, problems := decoder.Decode(shown, file.Data)
			if problems.HasLimit() {
				pkg.problems.Add(problems)
				continue
			}
			if len(problems) > 0 {
				// Loading has reported a manifest's duplicate keys.
				if subst.HasReference(file.Data) && len(yamldoc.DuplicateKeys(shown, file.Data)) < len(problems) {
					pkg.problems.Errorf(problems[0].Place, "%s; ${idp.…} and ${values.…} work only in valid YAML "+
						"(quote one inside [ ] or { }, and give it to a Helm template through the chart's values)", problems[0].Message)
				}
				continue
			}
			for _, doc := range docs {
				pkg.problems.Add(scope.Apply(doc, doc.Node))
			}
			pkg.problems.Add(rewrite(tree, name, docs))
		}
	}
}

// rewrite replaces a file of a tree by documents.
func rewrite(tree filetree.Tree, name string, docs []yamldoc.Document) (problems problem.List) {
	encode := yamldoc.Encode
	if strings.EqualFold(path.Ext(name), ".json") {
		encode = yamldoc.EncodeJSON
		if len(docs) == 0 { // an empty file is not JSON
			emptyList := map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{}}
			docs = []yamldoc.Document{{Node: yamldoc.NodeOf(emptyList)}}
		}
	}
	file := tree[name]
	var err error
	if file.Data, err = encode(docs...); err != nil {
		problems.Errorf(docs[0].At(nil), "cannot be written again: %v", err)
	}
	// Comments outside a document are not kept, and Argo CD reads this one.
	marker := []byte("# +argocd:skip-file-rendering\n")
	if bytes.Contains(tree[name].Data, bytes.TrimSpace(marker)) && !bytes.Contains(file.Data, marker) {
		file.Data = append(marker, file.Data...)
	}
	tree[name] = file
	return problems
}

// NeedsATool reports whether a tree holds a chart or a kustomization.
func NeedsATool(tree filetree.Tree) bool {
	for name := range tree {
		if base := strings.ToLower(path.Base(name)); base == "chart.yaml" || strings.HasPrefix(base, "kustomization") {
			return true
		}
	}
	return false
}

// readable returns a copy of a tree in which Argo CD, kustomize and Helm can read each YAML file:
// as UTF-8, and with a lower-case extension, which is the only kind that Argo CD looks for.
// A file keeps its name where a kustomization, a chart or a link may refer to it.
func readable(tree filetree.Tree) filetree.Tree {
	referred := NeedsATool(tree)
	for _, file := range tree {
		referred = referred || file.Link != ""
	}
	out := maps.Clone(tree)
	for _, name := range tree.Paths() {
		if !yamldoc.IsYAML(name) {
			continue
		}
		file := tree[name]
		if text := yamldoc.Text(file.Data); !bytes.Equal(text, file.Data) {
			file.Data = text
		}
		lower := strings.TrimSuffix(name, path.Ext(name)) + strings.ToLower(path.Ext(name))
		if _, taken := out[lower]; !taken && !referred {
			delete(out, name)
			name = lower
		}
		out[name] = file
	}
	return out
}
