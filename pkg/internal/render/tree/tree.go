// Package tree renders a plan: each Application, those that it or an ApplicationSet makes, and their objects.
package tree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/revision"
)

// Options say what a render may read, and for which cluster.
type Options struct {
	// Plan has what lies beside the packages that are rendered: the repositories, and what is left out of them.
	Plan    *plan.Plan
	Fetcher fetch.Fetcher
	// KubeVersion is what charts are told. It may end in an image's digest.
	KubeVersion string
	// LocalOnly skips whatever needs a network, whether or not it is cached.
	LocalOnly bool
	// Whole also renders a repository's Applications for other clusters. They are Excluded all the same.
	Whole bool
	// RootsOnly leaves out the Applications that others make.
	RootsOnly bool
	// Repeatable gives templates stand-ins for random values and the time. The result is only fit to be compared.
	Repeatable bool
	// Cache and History, if they are set, spare several renders the same work.
	Cache   *render.Cache
	History *revision.History
	// Asked, if it is set, is told of each URL and revision by which a repository is read. It is called concurrently.
	Asked func(repository *plan.Package, url, revision string)
	// Spare, if it is set, chooses Applications to leave unrendered. It is called concurrently.
	Spare func(app yamldoc.Document, renderer *render.Renderer) bool
}

// Spared is the reason that an Application has for being skipped, when Options.Spare has chosen it.
const Spared = "the change does not reach it"

// Tree holds Applications and ApplicationSets in the plan's order, each followed by those that it makes.
// One that two parents make alike stands once.
type Tree []Application

// Application is one Application with what it deploys, or an ApplicationSet, which has no objects.
// Its places and messages name the user's own files. Its nodes are shared, and must not be changed.
type Application struct {
	yamldoc.Document
	// Parent is the root that it descends from, as the plan has it, and Package is that root's.
	Parent  *plan.Application
	Package *plan.Package
	// Path has the names from the root down to its own.
	Path []string
	// Generated says that an ApplicationSet makes it.
	Generated bool
	// Cluster is the name or server of its destination, and empty for the local cluster.
	Cluster string
	Objects []yamldoc.Document
	// Children are the Applications and ApplicationSets among its objects, or those that a set generates.
	Children []yamldoc.Document
	// Skipped says why it cannot be rendered here.
	Skipped string
	// Excluded says why it is left out on purpose, and Exclusion of which kind that reason is.
	// It may have objects all the same, which are then not deployed.
	Excluded  string
	Exclusion Exclusion
	Problems  problem.List
	// The rest is from its render.Output.
	Tests     []yamldoc.Document
	Templated bool
	Read      []string
	Digest    string
	Varies    []string
}

// IsSet reports whether it is an ApplicationSet.
func (a Application) IsSet() bool { return a.Kind() == "ApplicationSet" }

// Sources returns an Application's source, or its several.
func (a Application) Sources() []*yaml.Node {
	if several := yamldoc.Items(yamldoc.Get(a.Node, "spec", "sources")); len(several) > 0 {
		return several
	} else if one := yamldoc.Get(a.Node, "spec", "source"); one != nil {
		return []*yaml.Node{one}
	}
	return nil
}

// ID is the same for two Applications that have one name and one spec.
func ID(app yamldoc.Document) string {
	spec := appendData(make([]byte, 0, 512), yamldoc.Get(app.Node, "spec"))
	return fmt.Sprintf("%s/%s/%.12x", app.Kind(), app.Name(), sha256.Sum256(spec))
}

// appendData writes a node in one form for all the ways to write its data. JSON would take three times as long.
func appendData(text []byte, node *yaml.Node) []byte {
	if node == nil || node.Kind == yaml.ScalarNode {
		value := yamldoc.Value(node)
		if word, isText := value.(string); isText {
			return append(binary.AppendUvarint(append(text, '"'), uint64(len(word))), word...)
		}
		return append(text, "="+yamldoc.Format(value)+";"...)
	}
	for _, item := range yamldoc.Items(node) {
		text = appendData(append(text, '-'), item)
	}
	pairs := make([][2]*yaml.Node, 0, 8)
	for key, value := range yamldoc.Pairs(node) {
		pairs = append(pairs, [2]*yaml.Node{key, value})
	}
	slices.SortFunc(pairs, func(a, b [2]*yaml.Node) int { return cmp.Compare(a[0].Value, b[0].Value) })
	for _, pair := range pairs {
		text = append(binary.AppendUvarint(append(text, ':'), uint64(len(pair[0].Value))), pair[0].Value...)
		text = appendData(text, pair[1])
	}
	return append(text, byte(node.Kind))
}

// Empty returns the Applications that are certain to deploy nothing.
func (t Tree) Empty() []Application {
	return slices.DeleteFunc(slices.Clone(t), func(app Application) bool {
		return app.IsSet() || len(app.Objects) > 0 || app.Skipped+app.Excluded != "" || app.Problems.Err() != nil
	})
}

// maxRounds bounds how often a tree is rendered for the clusters that it registers, each of which may lead to more.
const maxRounds = 3

// Render renders the Applications of some packages, to any depth. Every fault is in the result, also that ctx has
// ended. It stops at the first limit that is passed, and leaves out the Applications that were not done by then.
func Render(ctx context.Context, packages []*plan.Package, options Options) Tree {
	if options.Cache == nil {
		options.Cache = render.NewCache()
		defer options.Cache.Close()
	}
	options.Plan = cmp.Or(options.Plan, &plan.Plan{})
	options.History = cmp.Or(options.History, &revision.History{})
	clusters := options.clusters(packages, nil)
	for round := 1; ; round++ {
		rendered := newWalk(ctx, packages, options, clusters).run(ctx, options.RootsOnly)
		found := options.clusters(packages, rendered)
		if round == maxRounds || reflect.DeepEqual(found, clusters) || ctx.Err() != nil {
			return rendered
		}
		clusters = found
	}
}

// Kustomization builds the kustomization at the top of a package, and returns its output and its warnings.
// When root is not empty, nothing on disk outside it is read.
func Kustomization(ctx context.Context, fetcher fetch.Fetcher, dir, root string) ([]byte, problem.List, error) {
	renderer := &render.Renderer{Fetcher: fetcher}
	defer renderer.Close()
	output, err := renderer.Build(ctx, dir, root)
	return output.Text, output.Warnings, err
}

// record keeps a renderer's error as problems, or as the reason for a skip.
func (a *Application) record(err error) {
	// A repository names much that only its owner's cluster can reach.
	outOfReach := a.Package.IsRepo() && errors.Is(err, render.ErrUnreachable)
	if problems, ok := errors.AsType[problem.List](err); ok {
		a.Problems.Add(problems)
	} else if errors.Is(err, render.ErrUnsupported) || outOfReach {
		a.Skipped = err.Error()
	} else if err != nil {
		a.Problems.Errorf(a.At(nil), "%s %s: %v", a.Kind(), a.Name(), err)
	}
}

// relocate names the user's own files in place of their copies in Gitea.
func (a *Application) relocate(localPaths func(string) string) {
	a.Skipped = localPaths(a.Skipped)
	a.Tests = slices.Clone(a.Tests)
	for _, objects := range [][]yamldoc.Document{a.Objects, a.Tests} {
		for i, object := range objects {
			objects[i].File = localPaths(object.File)
		}
	}
	for i, name := range a.Read {
		a.Read[i] = localPaths(name)
	}
	for i, p := range a.Problems {
		a.Problems[i].File, a.Problems[i].Message = localPaths(p.File), localPaths(p.Message)
	}
}
