package tree

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

const (
	// maxParallel bounds the Applications that are rendered at once, and so the memory that they take meanwhile.
	maxParallel = 4
	// The limits of a tree.
	maxDepth        = 32
	maxApplications = 50_000
)

// CycleRule names the problem of Applications that make each other.
const CycleRule = "cycle"

// errLimit ends a render. Many Applications may share the source that passed a limit, and each would take as long.
var errLimit = errors.New("another Application has passed a limit")

// walk renders a tree, one level at a time.
type walk struct {
	renderer   *render.Renderer
	judge      judge
	localPaths func(string) string
	spare      func(yamldoc.Document, *render.Renderer) bool
	roots      []*node
	// seen has the ID of each Application so far.
	seen map[string]*node
}

type node struct {
	Application
	above *node
	below []*node
	// repeated says that its like has been followed elsewhere.
	repeated, done bool
}

func newWalk(ctx context.Context, packages []*plan.Package, options Options, clusters []render.Cluster) *walk {
	all := slices.Concat(options.Plan.Packages, packages)
	w := &walk{
		renderer: newRenderer(ctx, all, options, clusters), judge: newJudge(options, clusters),
		localPaths: plan.LocalPaths(all), seen: map[string]*node{}, spare: options.Spare,
	}
	for _, pkg := range packages {
		for _, app := range pkg.Applications {
			// A directory that could not be read has been reported already.
			if !slices.ContainsFunc(app.Repositories, func(r plan.Repository) bool { return r.Files == nil }) {
				root := &node{Application: Application{
					Document: app.Document, Parent: app, Package: pkg, Path: []string{app.Name()},
				}}
				w.roots, w.seen[ID(app.Document)] = append(w.roots, root), root
			}
		}
	}
	return w
}

func (w *walk) run(ctx context.Context, rootsOnly bool) Tree {
	for level := w.roots; len(level) > 0; {
		group, running := errgroup.WithContext(ctx)
		group.SetLimit(min(runtime.GOMAXPROCS(0), maxParallel))
		for _, n := range level {
			group.Go(func() error { return w.render(running, n) })
		}
		if group.Wait() != nil || rootsOnly { // The faults are in the nodes.
			break
		}
		var next []*node
		for _, n := range level {
			if w.adopt(n); n.Problems.HasLimit() {
				return flatten(nil, w.roots)
			}
			next = append(next, n.below...)
		}
		level = next
	}
	return flatten(nil, w.roots)
}

func flatten(t Tree, nodes []*node) Tree {
	for _, n := range nodes {
		if n.done {
			t = flatten(append(t, n.Application), n.below)
		}
	}
	return t
}

func (w *walk) render(ctx context.Context, n *node) error {
	if n.done = !w.judge.before(n); n.done {
		return nil
	}
	if w.spare != nil && !n.IsSet() && w.spare(n.Document, w.renderer) {
		n.Skipped, n.done = Spared, true
		return nil
	}
	var output render.Output
	var err error
	if n.IsSet() {
		output, err = w.renderer.Expand(ctx, n.Document)
		n.Children = output.Documents
	} else {
		output, err = w.renderer.Manifests(ctx, n.Document)
		n.Objects = output.Documents
	}
	stop := context.Cause(ctx)
	if errors.Is(stop, errLimit) {
		return stop
	}
	n.Problems, n.Read, n.Digest, n.Varies, n.done = output.Warnings, output.Read, output.Digest, output.Varies, true
	n.Tests, n.Templated = output.Tests, output.Templated
	n.record(err)
	n.relocate(w.localPaths)
	for _, object := range n.Objects {
		if load.IsApplication(object) && object.Name() != "" {
			n.Children = append(n.Children, inNamespace(object, yamldoc.String(n.Node, "spec", "destination", "namespace")))
		}
	}
	if w.judge.after(n); n.Problems.HasLimit() {
		return errLimit
	}
	return stop
}

// inNamespace returns an object with the namespace that Argo CD gives it.
func inNamespace(object yamldoc.Document, namespace string) yamldoc.Document {
	if object.Namespace() == "" && namespace != "" {
		object.Node = yamldoc.Copy(object.Node)
		yamldoc.Set(object.Node, yamldoc.Scalar(namespace), "metadata", "namespace")
	}
	return object
}

// adopt gives a node those of its children that are yet to be rendered.
func (w *walk) adopt(n *node) {
	// What a package deploys to another cluster is for an Argo CD there.
	if n.repeated || n.Cluster != "" && !n.Package.IsRepo() {
		return
	}
	for _, doc := range n.Children {
		if n.isMadeBy(doc) {
			continue
		}
		id := ID(doc)
		twin := w.seen[id]
		if twin != nil && twin.above != nil && twin.above.Exclusion == Elsewhere && n.Exclusion != Elsewhere {
			twin = nil // That one does not run.
		}
		switch {
		// Parents can share an Application, where a set will not share one that it generates.
		case twin != nil && !n.IsSet() && !twin.Generated:
			continue
		case len(n.Path) == maxDepth:
			n.Problems.Limitf(doc.At(nil), "Applications are nested more than %d deep, which is the limit: %s → …",
				maxDepth, strings.Join(n.Path[:3], " → "))
			return
		case len(w.seen) >= maxApplications:
			n.Problems.Limitf(doc.At(nil), "the tree has more than %d Applications, which is the limit", maxApplications)
			return
		}
		child := &node{above: n, repeated: twin != nil, Application: Application{
			Document: doc, Parent: n.Parent, Package: n.Package, Generated: n.IsSet(),
			Path: append(slices.Clip(n.Path), doc.Name()),
		}}
		n.below, w.seen[id] = append(n.below, child), child
	}
}

// isMadeBy reports whether one of a node's children is the node itself, or one above it. An Application may manage
// itself, also by way of a set. Any other cycle is a problem, unless a part of it does not run.
func (n *node) isMadeBy(child yamldoc.Document) bool {
	applications, runs := 0, true
	for above := n; above != nil; above = above.above {
		if runs = runs && above.Excluded == ""; !above.IsSet() {
			applications++
		}
		if above.Kind() != child.Kind() || above.Name() != child.Name() {
			continue
		}
		if applications > 1 && runs {
			n.Problems.Rule(CycleRule).Errorf(child.At(nil), "Applications make each other in a cycle: %s → %s: "+
				"take one of them out of its parent's source", strings.Join(n.Path[len(above.Path)-1:], " → "), child.Name())
		}
		return true
	}
	return false
}
