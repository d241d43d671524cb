// Package render works out what Argo CD would deploy, with no cluster and no other program.
package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// maxHeld bounds the documents of one Renderer, which its caller keeps, by yamldoc.Size.
const maxHeld int64 = 256 << 20

// ErrUnsupported is matched by the error for what Argo CD may well render, and cannot be rendered here.
var ErrUnsupported = errors.New("not rendered")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Renderer renders Applications and expands ApplicationSets. It is safe for concurrent use, and
// fetches each outside source once. Its fields must not change after its first use, and it must be closed.
//
// It reads plain directories itself, since yamldoc bounds what they can take. Whatever runs a user's
// template or kustomization is done by a worker: see IsSubprocess.
type Renderer struct {
	// Local holds directories as they will be published, by repoURL.
	Local map[string]filetree.Tree
	// Fetcher gets outside Git sources. Charts and files share its cache directory and its Offline.
	Fetcher fetch.Fetcher
	// LocalOnly makes whatever needs a network unsupported, whether or not it is cached.
	LocalOnly bool
	// KubeVersion is what charts are told. It defaults to that of a new cluster.
	KubeVersion string

	memo memo
	// held is the size of all the documents that it has returned.
	held atomic.Int64
	// turn guards the worker, which is started when it is first needed.
	turn   sync.Mutex
	worker *worker
	// parent is set inside a worker.
	parent *parent
	// transport replaces the default for charts and files.
	transport http.RoundTripper
}

// Output is what a render gives.
type Output struct {
	Documents []yamldoc.Document
	// Text is set in place of Documents by Build.
	Text     []byte
	Warnings problem.List
}

// Manifests returns the objects that an Application deploys, without Argo CD's tracking annotation and
// with their namespaces as written. A fault in the user's files is a problem.List.
//
// An object or a problem from a file has the place repoURL/path, with its line. The output of Helm and
// kustomize has a description for a file, and no lines.
func (r *Renderer) Manifests(ctx context.Context, app yamldoc.Document) (Output, error) {
	jobs, err := r.jobs(app)
	if err != nil {
		return Output{}, err
	}
	var (
		all      Output
		problems problem.List
		failure  error
	)
	for _, j := range jobs {
		output, err := j.render(ctx)
		if ctx.Err() != nil {
			return Output{}, ctx.Err()
		}
		if err == nil {
			err = r.hold(output.Documents)
		}
		if faults, ok := errors.AsType[problem.List](err); ok {
			if problems.Add(placed(faults, app, j.node)); faults.HasLimit() {
				break
			}
		} else if err != nil && (failure == nil || errors.Is(failure, ErrUnsupported) && !errors.Is(err, ErrUnsupported)) {
			failure = err
		}
		all.Documents = append(all.Documents, output.Documents...)
		all.Warnings.Add(output.Warnings)
	}
	if err := cmp.Or(problems.Err(), failure); err != nil {
		return Output{}, err
	}
	all.Documents = lastOfEach(all.Documents, yamldoc.String(app.Node, "spec", "destination", "namespace"))
	return all, nil
}

// jobs returns one for each source of an Application that is more than a reference for the others.
func (r *Renderer) jobs(app yamldoc.Document) (jobs []*job, err error) {
	var typed struct{ Spec argo.ApplicationSpec }
	if err := convert(yamldoc.Value(app.Node), &typed); err != nil {
		return nil, faultAt(app.At(nil), "Application %s is not valid: %v", app.Name(), err)
	}
	spec, specNode := &typed.Spec, yamldoc.Get(app.Node, "spec")
	if spec.SourceHydrator != nil {
		return nil, unsupported("sourceHydrator needs Argo CD's commit server")
	}
	sources, nodes := spec.GetSources(), yamldoc.Items(yamldoc.Get(specNode, "sources"))
	if len(sources) == 0 {
		return nil, faultAt(app.At(specNode), "Application %s has neither spec.source nor spec.sources", app.Name())
	}
	if !spec.HasMultipleSources() {
		nodes = append(nodes, yamldoc.Get(specNode, "source"))
	}
	for i, src := range sources {
		if !spec.HasMultipleSources() || !src.IsRef() || src.Path != "" || src.IsHelm() || src.IsOCI() {
			jobs = append(jobs, &job{Renderer: r, app: app, spec: spec, index: len(jobs), node: nodes[i], source: src})
		}
	}
	return jobs, nil
}

// hold counts documents that are about to be returned, and refuses those that pass the limit.
func (r *Renderer) hold(docs []yamldoc.Document) error {
	if most := limit.Scaled(maxHeld); r.held.Add(int64(yamldoc.Size(docs...))) > most {
		return limitFault("its objects and those before them take more than %d MiB, which is the limit: %s",
			most>>20, raiseLimits)
	}
	return nil
}

// lastOfEach keeps the last of the objects that have one identity.
func lastOfEach(docs []yamldoc.Document, namespace string) []yamldoc.Document {
	var kept []yamldoc.Document
	seen := map[yamldoc.Identity]bool{}
	for _, doc := range slices.Backward(docs) {
		if identity := doc.Identity(namespace); doc.Name() == "" || !seen[identity] {
			kept, seen[identity] = append(kept, doc), true
		}
	}
	slices.Reverse(kept)
	return kept
}

// convert copies a value into another type through JSON.
func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
