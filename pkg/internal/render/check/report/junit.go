package report

import (
	"io"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/junit"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
)

// JUnit writes a case for each Application and ApplicationSet, and one for all that belongs to none of them.
func JUnit(out io.Writer, verdict check.Verdict) error {
	rest := slices.DeleteFunc(slices.Clone(verdict.Problems), func(p problem.Problem) bool { return p.Application != "" })
	cases, files := []junit.Case{caseOf("idpbuilder", "Packages", rest)}, newLocator(verdict)
	cases[0].Details = strings.TrimSpace(cases[0].Details + "\n" + Coverage(verdict))
	for _, result := range verdict.Results {
		one := caseOf(result.Package, result.Kind+" "+result.Name, result.Problems)
		at, _ := files.inside(result.Place)
		one.File, one.Skipped = at.File, result.Skipped
		cases = append(cases, one)
	}
	return junit.Write(out, "idpbuilder validate", cases)
}

func caseOf(suite, name string, problems problem.List) junit.Case {
	one := junit.Case{Suite: suite, Name: name}
	var lines []string
	for _, p := range problems {
		if one.Failure == "" && p.Severity == problem.Error {
			one.Failure = p.String()
		} else {
			lines = append(lines, string(p.Severity)+": "+p.String())
		}
	}
	one.Details = strings.Join(lines, "\n")
	return one
}
