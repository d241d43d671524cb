package render

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// faultAt returns an error for one fault in the user's files.
func faultAt(at problem.Place, format string, args ...any) error {
	var problems problem.List
	problems.Errorf(at, format, args...)
	return problems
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
