package plan

import (
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/patch"
)

// composer lays the packages' contributions, and then the user's, over everything planned so far.
type composer struct {
	*planner
	documents *documents
	ledgers   map[yamldoc.Document]*patch.Ledger
	patched   []yamldoc.Document // the ledgers' documents, in order
	// disputes has the pairs of patches that have been reported.
	disputes map[[2]patch.Author]bool
}

func (p *planner) compose() {
	c := composer{
		planner:   p,
		documents: newDocuments(p.plan),
		ledgers:   map[yamldoc.Document]*patch.Ledger{},
		disputes:  map[[2]patch.Author]bool{},
	}
	for _, pkg := range p.plan.Packages {
		for _, one := range pkg.Spec.Patches {
			c.patch(one, pkg, problem.Error)
		}
	}
	for _, doc := range c.patched {
		c.report(doc, c.ledgers[doc].Verify(doc.Node))
	}
	// Additions come after patches, so that a patch that replaces a list loses none of them.
	points := c.points()
	for _, pkg := range p.plan.Packages {
		for _, extension := range pkg.Spec.Extends {
			c.extend(points, c.locate(pkg, extension))
		}
	}
	// The target of a patch from an earlier run may have been removed since.
	unmatched := problem.Warning
	if p.Changes.Patches != nil {
		unmatched = problem.Error
	}
	for _, file := range p.plan.Overrides.Patches {
		patches, problems := spec.DecodePatches(file.Name, file.Data)
		if p.problems.Add(problems); len(problems) > 0 {
			continue
		}
		for _, one := range patches {
			c.patch(one, nil, unmatched)
		}
	}
	c.documents.save(p)
}

// patch applies one patch of a package, or of the user when by is nil.
func (c *composer) patch(one spec.Patch, by *Package, unmatched problem.Severity) {
	docs := c.documents.edit(one.Target)
	if len(docs) == 0 && !one.Optional {
		hint := c.documents.suggest(one.Target)
		c.problems = append(c.problems, problem.Problem{Place: one.At, Severity: unmatched,
			Message: "the patch matches no " + one.Target.String() + hint + ": correct its target, or say optional: true"})
	}
	for _, doc := range docs {
		patched, err := patch.Apply(doc.Node, one.Patch.YAML)
		if err != nil {
			c.problems.Errorf(one.At, "cannot patch %s %s: %v", doc.Kind(), doc.Name(), err)
			continue
		}
		if by != nil {
			if c.ledgers[doc] == nil {
				c.ledgers[doc], c.patched = &patch.Ledger{}, append(c.patched, doc)
			}
			c.report(doc, c.ledgers[doc].Record(patch.Author{Package: by.Name, At: one.At}, one.Patch.YAML, doc.Node, patched))
		}
		yamldoc.Set(doc.Node, patched)
	}
}

func (c *composer) report(doc yamldoc.Document, conflicts []patch.Conflict) {
	for _, conflict := range conflicts {
		first, second := conflict.First, conflict.Second
		if first.Package > second.Package {
			first, second = second, first
		}
		if c.disputes[[2]patch.Author{first, second}] {
			continue
		}
		c.disputes[[2]patch.Author{first, second}] = true
		c.problems.Errorf(second.At,
			"packages %s (%s) and %s set %s of %s %s to different values: make them agree, or drop one",
			first.Package, first.At, second.Package, conflict.Field, doc.Kind(), doc.Name())
	}
}
