package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"dario.cat/mergo"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxGenerated bounds the parameter sets of one generator, and the Applications of one set.
const maxGenerated = 10_000

// expansion is the work on one ApplicationSet.
type expansion struct {
	*reader
	templater
	set   yamldoc.Document
	spec  argo.ApplicationSetSpec
	empty *emptiness
}

// Expand returns the Applications that an ApplicationSet generates. Their places are in the set's template.
// A fault in the user's files is a problem.List.
func (r *Renderer) Expand(ctx context.Context, set yamldoc.Document) (Output, error) {
	reader, template := r.newReader(), yamldoc.Get(set.Node, "spec", "template")
	spec := yamldoc.Value(yamldoc.Get(set.Node, "spec"))
	var lines []int
	yamldoc.Walk(set.Node, func(node *yaml.Node) { lines = append(lines, node.Line) })
	req := request{options: []any{set.Name(), set.Namespace(), spec, r.Clusters, set.File, lines}}
	output, err := reader.reuse(ctx, req, func() (Output, error) {
		return reader.inWorker(ctx, task{Document: set, Clusters: r.Clusters}, "its generators and template")
	})
	if problems, ok := errors.AsType[problem.List](err); ok {
		err = placed(problems, set, template)
	}
	output.Digest = "" // It would leave out the directories, which a generator only looks at.
	return output, err
}

// expand is Expand, inside the worker.
func (r *reader) expand(ctx context.Context, set yamldoc.Document, warnings *problem.List) ([]yamldoc.Document, error) {
	var typed struct{ Spec argo.ApplicationSetSpec }
	if err := convert(yamldoc.Value(set.Node), &typed); err != nil {
		return nil, faultAt(set.At(nil), "ApplicationSet %s is not valid: %v", set.Name(), err)
	}
	e := expansion{reader: r, set: set, spec: typed.Spec}
	template := yamldoc.Get(set.Node, "spec", "template")
	var err error
	if e.templater, err = newTemplater(e.spec.GoTemplate, e.spec.GoTemplateOptions); err != nil {
		at := set.At(yamldoc.Get(set.Node, "spec", "goTemplateOptions"))
		return nil, faultAt(at, "ApplicationSet %s: %v", set.Name(), err)
	}
	var apps []yamldoc.Document
	names := map[string]bool{}
	for i, node := range yamldoc.Items(yamldoc.Get(set.Node, "spec", "generators")) {
		e.empty = &emptiness{}
		sets, own, err := e.generate(ctx, e.spec.Generators[i], nil)
		if problems, ok := errors.AsType[problem.List](err); ok {
			return nil, placed(problems, set, node)
		} else if err != nil {
			return nil, err
		}
		if len(sets) == 0 {
			warnings.Rule(e.empty.rule).Warnf(set.At(node),
				"ApplicationSet %s: a generator deploys nothing: %s", set.Name(), e.empty.why)
		}
		if err := mergo.Merge(&own, e.spec.Template); err != nil {
			return nil, err
		}
		for _, params := range sets {
			app, err := e.application(own, params)
			switch {
			case err != nil:
				return nil, problem.New("%v", err)
			case names[app.Name()]:
				return nil, problem.New("it generates two Applications named %q", app.Name())
			case len(apps) == maxGenerated:
				return nil, tooMany()
			}
			follow(app.Node, template, set.At(template).Line)
			apps, names[app.Name()] = append(apps, app), true
		}
	}
	return apps, nil
}

func tooMany() error {
	return limitFault("it generates more than %d Applications, which is the limit", maxGenerated)
}

func (e expansion) application(template argo.ApplicationSetTemplate, params parameters) (yamldoc.Document, error) {
	var app argo.Application
	filled, err := e.fillAll(template, params, false)
	if err := cmp.Or(err, convert(filled, &app)); err != nil {
		return yamldoc.Document{}, err
	}
	preserves := e.spec.SyncPolicy != nil && e.spec.SyncPolicy.PreserveResourcesOnDeletion
	if !preserves && len(app.Finalizers) == 0 && len(params) > 0 {
		app.Finalizers = []string{argo.ResourcesFinalizerName}
	}
	if e.spec.TemplatePatch != nil {
		if app, err = e.patch(app, params); err != nil {
			return yamldoc.Document{}, fmt.Errorf("templatePatch: %w", err)
		}
	}
	app.APIVersion, app.Kind = "argoproj.io/v1alpha1", "Application"
	app.Namespace = cmp.Or(e.set.Namespace(), argoNamespace)
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&app)
	if err != nil {
		return yamldoc.Document{}, err
	}
	delete(object, "status")
	return yamldoc.FromValue(e.set.File, object)
}

// patch applies the set's templatePatch, which cannot change the project.
func (e expansion) patch(app argo.Application, params parameters) (patched argo.Application, err error) {
	text, err := e.fill(*e.spec.TemplatePatch, params)
	if err != nil {
		return patched, err
	}
	patch, err := kubeyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return patched, err
	}
	original, err := json.Marshal(app)
	if err != nil {
		return patched, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, patch, argo.Application{})
	if err != nil {
		return patched, err
	}
	err = json.Unmarshal(merged, &patched)
	patched.Spec.Project = app.Spec.Project
	return patched, err
}
