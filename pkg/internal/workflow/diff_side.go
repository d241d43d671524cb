package workflow

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/reach"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// side is one of the two revisions of a diff, as far as it has been rendered.
type side struct {
	draft   *Draft
	scanner reach.Scanner
	// surveyed has the digests that were met in finding a repository's tree, which are most of those in it.
	surveyed sync.Map
	tree     tree.Tree
	// scanned has the reach.Result of each of the tree's Applications, by its node, and inputs has their digests.
	scanned *sync.Map
	inputs  map[string]bool
}

func (s *side) plan(ctx context.Context, r Request, cache *render.Cache) (err error) {
	r.Cache, r.Repeatable, r.Fetch = cache, true, true
	r.spare = func(app yamldoc.Document, renderer *render.Renderer) bool {
		inputs := s.scanner.Of(app, renderer)
		s.surveyed.Store(inputs.Digest, true)
		return inputs.Leaf
	}
	s.draft, err = r.Draft(ctx)
	return err
}

// render renders the Applications that may make others, and those of the rest that are wanted.
func (s *side) render(ctx context.Context, wanted func(reach.Result) bool) {
	if s.scanned != nil && !slices.ContainsFunc(s.tree, func(app tree.Application) bool {
		return app.Skipped == tree.Spared && wanted(s.reachOf(app))
	}) {
		return
	}
	s.scanned = &sync.Map{}
	s.draft.options.Spare = func(app yamldoc.Document, renderer *render.Renderer) bool {
		inputs := s.scanner.Of(app, renderer)
		s.scanned.Store(app.Node, inputs)
		return inputs.Leaf && !wanted(inputs)
	}
	// Draft.Tree would end the workers, which the next look needs again.
	s.tree, s.inputs = tree.Render(s.draft.network.Trusting(ctx), s.draft.Packages, s.draft.options), map[string]bool{}
	for _, app := range s.tree {
		if digest := s.reachOf(app).Digest; digest != "" {
			s.inputs[digest] = true
		}
	}
}

// seemsToDiffer returns a test for the Applications that its survey has met, and the other side's has not.
func (s *side) seemsToDiffer(other *side) func(reach.Result) bool {
	return func(inputs reach.Result) bool {
		_, here := s.surveyed.Load(inputs.Digest)
		_, there := other.surveyed.Load(inputs.Digest)
		return here && !there
	}
}

// lacks returns a test for the Applications whose inputs the side does not have now.
func (s *side) lacks() func(reach.Result) bool {
	known := s.inputs
	return func(inputs reach.Result) bool { return !known[inputs.Digest] }
}

func (s *side) reachOf(app tree.Application) reach.Result {
	stored, _ := s.scanned.Load(app.Node)
	inputs, _ := stored.(reach.Result)
	return inputs
}

// limits returns the problems that have cut its tree short.
func (s *side) limits() (problems problem.List) {
	for _, app := range s.tree {
		if app.Problems.HasLimit() {
			problems.Add(app.Problems)
		}
	}
	return problems
}

func (s *side) deployed(other *side) diff.Side {
	alike := slices.EqualFunc(s.draft.Packages, other.draft.Packages, func(a, b *plan.Package) bool {
		return maps.EqualFunc(a.Trees, b.Trees, sameFiles)
	})
	deployed := diff.SideOf(s.draft.Packages, s.tree, func(app tree.Application) (untouched, leaf bool) {
		inputs := s.reachOf(app)
		return other.inputs[inputs.Digest] || inputs.Digest == "" && alike, inputs.Leaf
	})
	deployed.Owners = append(diff.CoreOf(s.draft.Plan), deployed.Owners...)
	deployed.Faults = slices.DeleteFunc(append(s.limits(), s.draft.Problems...), func(p problem.Problem) bool {
		return p.Severity != problem.Error && p.Rule != "unread-root"
	})
	return deployed
}

func sameFiles(a, b filetree.Tree) bool {
	return maps.EqualFunc(a, b, func(a, b filetree.File) bool { return a.Link == b.Link && bytes.Equal(a.Data, b.Data) })
}

// findings returns what validate says of the tree. With alone, that is as if the spared Applications were not there.
func (s *side) findings(alone bool) problem.List {
	draft, rendered := *s.draft, s.tree
	if alone {
		rendered = slices.DeleteFunc(slices.Clone(s.tree),
			func(app tree.Application) bool { return app.Skipped == tree.Spared })
		left, spared := map[*plan.Application]bool{}, map[string]bool{}
		for _, app := range s.tree {
			spared[app.At(nil).String()+app.Name()] = app.Skipped == tree.Spared
		}
		isSpared := func(doc yamldoc.Document) bool {
			return load.IsApplication(doc) && spared[doc.At(nil).String()+doc.Name()]
		}
		for i, app := range rendered {
			left[app.Parent], rendered[i].Objects = true, slices.DeleteFunc(slices.Clone(app.Objects), isSpared)
		}
		draft.Plan = new(*s.draft.Plan)
		draft.Packages = slices.Clone(draft.Packages)
		for i, pkg := range draft.Packages {
			draft.Packages[i] = new(*pkg)
			draft.Packages[i].Applications = slices.DeleteFunc(slices.Clone(pkg.Applications),
				func(app *plan.Application) bool { return !left[app] })
		}
	}
	return draft.Check(rendered, false).Problems
}

func (s *side) sparesOutside() bool {
	return slices.ContainsFunc(s.tree, func(app tree.Application) bool {
		return app.Skipped == tree.Spared && app.Package.IsRepo() && s.reachOf(app).Outside
	})
}

// hasUnreadChange reports whether a YAML file of a repository differs, and nothing that was rendered has read it.
func hasUnreadChange(before, after *side) bool {
	read, files := map[string]bool{}, [2]map[string]filetree.File{{}, {}}
	for i, s := range []*side{before, after} {
		for _, app := range s.tree {
			for _, name := range append([]string{app.File}, app.Read...) {
				read[filepath.ToSlash(name)] = true
			}
		}
		for _, pkg := range s.draft.Packages {
			for name, file := range pkg.Trees["."] {
				if pkg.IsRepo() && yamldoc.IsYAML(name) && !strings.HasPrefix(name, ".") {
					files[i][filepath.ToSlash(pkg.Path(name))] = file
				}
			}
		}
	}
	for i := range files {
		for name, file := range files[i] {
			if !read[name] && !bytes.Equal(file.Data, files[1-i][name].Data) {
				return true
			}
		}
	}
	return false
}
