package render

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
)

// faultAt returns an error for one fault in the user's files.
func faultAt(at problem.Place, format string, args ...any) error {
	var problems problem.List
	problems.Errorf(at, format, args...)
	return problems
}

// raiseLimits is the way out for a source that is rightly so large.
const raiseLimits = "set " + limit.Variable + "=2 to allow twice as much"

// limitFault returns an error, with no place yet, for input that would exhaust the machine.
func limitFault(format string, args ...any) error {
	var problems problem.List
	problems.Limitf(problem.Place{}, format, args...)
	return problems
}

func overLimit(subject, passed string) error {
	return limitFault("rendering %s takes more than %s, which is the limit: "+
		"look for a template that loops, or for aliases or bases that multiply, or %s", subject, passed, raiseLimits)
}

// placed returns the problems, with those that have no place put at a node of the document that led to them.
func placed(problems problem.List, doc yamldoc.Document, node *yaml.Node) problem.List {
	problems = slices.Clone(problems)
	for i, p := range problems {
		if p.File == "" {
			problems[i].Place, problems[i].Message = doc.At(node), doc.Kind()+" "+doc.Name()+": "+p.Message
		}
	}
	return problems
}
