package check

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// Options say what a plan is judged for.
type Options struct {
	KubeVersion string
	// Deploying leaves as errors only what the cluster or Argo CD is certain to refuse.
	Deploying bool
	// Fetched says that every Application was meant to be rendered, so that one which was not is a warning.
	Fetched bool
}

// Verdict is what a check has found.
type Verdict struct {
	Problems problem.List
}

// Run checks a plan's Applications, and what they deploy as far as the tree has it.
func Run(p *plan.Plan, rendered tree.Tree, options Options) Verdict {
	doubtful := problem.Error
	if options.Deploying {
		doubtful = problem.Warning
	}
	problems := slices.Concat(Applications(p), objects(p, rendered, doubtful))
	if options.Fetched {
		problems.Add(skipped(rendered))
	}
	return Verdict{Problems: problems.Sorted()}
}
