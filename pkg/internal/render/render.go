// Package render works out what Argo CD would deploy, with no cluster and no other program.
package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// ErrUnsupported is matched by the error for something that Argo CD may well render, and that cannot be rendered here.
var ErrUnsupported = errors.New("not rendered")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Renderer renders Applications and expands ApplicationSets. It is safe for concurrent use, and
// fetches each outside source once. Its fields must not change after its first use.
type Renderer struct {
	// Local holds directories as they will be published, by repoURL.
	Local map[string]filetree.Tree
	// Fetcher gets outside Git sources. Charts and files share its cache directory and its Offline.
	Fetcher fetch.Fetcher
	// LocalOnly makes whatever needs a network unsupported, whether or not it is cached.
	LocalOnly bool
	// KubeVersion is what charts are told. It defaults to that of a new cluster.
	KubeVersion string
	// HelmCommand is a program that calls Helm when IsHelmCall says so: this executable.
	HelmCommand string

	memo memo
	// transport replaces the default for charts and files.
	transport http.RoundTripper
}

// Manifests returns the objects that an Application deploys, without Argo CD's tracking annotation and
// with their namespaces as written. A fault in the user's files is a problem.List.
//
// An object or a problem from a file has the place repoURL/path, with its line. The output of Helm and
// kustomize has a description for a file, and no lines.
func (r *Renderer) Manifests(ctx context.Context, app yamldoc.Document) ([]yamldoc.Document, error) {
	var typed struct{ Spec argo.ApplicationSpec }
	if err := convert(yamldoc.Value(app.Node), &typed); err != nil {
		return nil, faultAt(app.At(nil), "Application %s is not valid: %v", app.Name(), err)
	}
	spec := &typed.Spec
	if spec.SourceHydrator != nil {
		return nil, unsupported("sourceHydrator needs Argo CD's commit server")
	}
	sources, nodes := spec.GetSources(), yamldoc.Items(yamldoc.Get(app.Node, "spec", "sources"))
	if len(sources) == 0 {
		return nil, faultAt(app.At(yamldoc.Get(app.Node, "spec")), "Application %s has neither spec.source nor spec.sources", app.Name())
	}
	if !spec.HasMultipleSources() {
		nodes = append(nodes, yamldoc.Get(app.Node, "spec", "source"))
	}
	var (
		docs     []yamldoc.Document
		problems problem.List
		failure  error
	)
	for i, src := range sources {
		if spec.HasMultipleSources() && src.IsRef() && src.Path == "" && !src.IsHelm() && !src.IsOCI() {
			continue
		}
		j := &job{Renderer: r, app: app, spec: spec, node: nodes[i], source: src}
		rendered, err := j.render(ctx)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if faults, ok := errors.AsType[problem.List](err); ok {
			problems.Add(placed(faults, app, nodes[i]))
		} else if err != nil && (failure == nil || errors.Is(failure, ErrUnsupported) && !errors.Is(err, ErrUnsupported)) {
			failure = err
		}
		docs = append(docs, rendered...)
	}
	if len(problems) > 0 {
		return nil, problems.Sorted()
	}
	if failure != nil {
		return nil, failure
	}
	return lastOfEach(docs, spec.Destination.Namespace), nil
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
