package plan

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/subst"
)

// Test is one file of a package's tests.
type Test struct {
	// File is its path from the package's directory.
	File string
	// Objects are its Jobs and what they need, in the order in which they are made.
	Objects []yamldoc.Document
}

// IsJob reports whether an object is a Job of Kubernetes.
func IsJob(object yamldoc.Document) bool {
	return object.Kind() == "Job" && object.APIVersion() == "batch/v1"
}

func (p *Package) openTests(scope *subst.Scope) {
	var decoder yamldoc.Decoder
	for i, name := range p.Spec.Tests {
		data, named := p.TestFiles[name.Value]
		switch {
		case !named:
			p.problems.Errorf(name.At, "the test %q: its path cannot come from a value: write it out", name.Value)
		case slices.ContainsFunc(p.Spec.Tests[:i], func(other spec.Name) bool { return other.Value == name.Value }):
			p.problems.Errorf(name.At, "the test %q is named twice: remove one", name.Value)
		case data != nil: // Loading has reported a file that it could not read.
			p.openTest(&decoder, scope, name, data)
		}
	}
}

func (p *Package) openTest(decoder *yamldoc.Decoder, scope *subst.Scope, name spec.Name, data []byte) {
	docs, problems := decoder.Decode(p.Path(name.Value), data)
	objects := yamldoc.Objects(docs)
	for _, object := range objects {
		problems.Add(scope.Apply(object, object.Node))
		if object.APIVersion() == "" || object.Kind() == "" || object.Name() == "" {
			problems.Errorf(object.At(nil), "an object of a test needs an apiVersion, a kind and a metadata.name")
		}
	}
	if len(problems) == 0 && !slices.ContainsFunc(objects, IsJob) {
		problems.Errorf(name.At, "the test %q has no Job of batch/v1, so nothing in it can pass or fail", name.Value)
	}
	if p.problems.Add(problems); problems.Err() == nil {
		p.Tests = append(p.Tests, Test{name.Value, objects})
	}
}
