package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Manifests returns the objects that an Application deploys, without Argo CD's tracking annotation and
// with their namespaces as written. A fault in the user's files is a problem.List.
//
// An object has the place of the manifest, template or kustomization that it comes from. A field that
// cannot be found there has the object's line, or none.
func (r *Renderer) Manifests(ctx context.Context, app yamldoc.Document) (Output, error) {
	reader := r.newReader()
	jobs, err := reader.jobs(app)
	if err != nil || len(jobs) == 0 {
		return Output{}, err
	}
	output, err := reader.reuse(ctx, applicationRequest(app, jobs[0].spec), func() (Output, error) {
		return renderAll(ctx, jobs)
	})
	if problems, ok := errors.AsType[problem.List](err); ok {
		err = placed(problems, app, jobs[0].node)
	}
	output.Warnings = placed(output.Warnings, app, jobs[0].node)
	return output, err
}

// jobs returns one for each source of an Application that is more than a reference for the others.
func (r *reader) jobs(app yamldoc.Document) (jobs []*job, err error) {
	var typed struct{ Spec argo.ApplicationSpec }
	specNode := yamldoc.Get(app.Node, "spec")
	if err := convert(map[string]any{"spec": yamldoc.Value(specNode)}, &typed); err != nil {
		return nil, faultAt(app.At(nil), "Application %s is not valid: %v", app.Name(), err)
	}
	spec := &typed.Spec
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
			jobs = append(jobs, &job{
				reader: r, app: app, spec: spec, index: len(jobs), node: nodes[i], source: *src.DeepCopy(), written: src,
			})
		}
	}
	return jobs, nil
}

// renderAll renders the sources of one Application.
func renderAll(ctx context.Context, jobs []*job) (Output, error) {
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
		if all.Documents = append(all.Documents, output.Documents...); err == nil && len(jobs) > 1 {
			err = new(Renderer).hold(sizeOf(all.Documents)) // before any more sources add to them
		}
		if faults, ok := errors.AsType[problem.List](err); ok {
			if problems.Add(placed(faults, j.app, j.node)); faults.HasLimit() {
				break
			}
		} else if err != nil && (failure == nil || errors.Is(failure, ErrUnsupported) && !errors.Is(err, ErrUnsupported)) {
			failure = err
		}
		if all.Warnings.Add(output.Warnings); err == nil {
			all.Warnings.Add(j.shortfalls(output))
		}
		all.Varies, all.Templated = append(all.Varies, output.Varies...), all.Templated || output.Templated
	}
	if err := cmp.Or(problems.Err(), failure); err != nil {
		return Output{}, err
	}
	all.Documents, all.Tests = splitTests(lastOfEach(all.Documents, jobs[0].spec.Destination.Namespace))
	all.Varies = slices.Compact(slices.Sorted(slices.Values(all.Varies)))
	return all, nil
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
