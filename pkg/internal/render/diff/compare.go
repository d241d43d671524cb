package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// edit is one object that differs. Either side may be nil, and their owners differ if it moves.
type edit struct {
	before, after *object
	moves         bool
	dangerous     bool
}

func (e *edit) object() *object { return cmp.Or(e.after, e.before) }

func (e *edit) change() Change {
	switch {
	case e.moves:
		return Moved
	case e.before == nil:
		return Added
	case e.after == nil:
		return Removed
	}
	return Changed
}

// Comparison is the differences between two sides, with their Secrets still in the clear.
type Comparison struct {
	// Findings are those that the change brings. The caller sets them.
	Findings problem.List
	// Unaccounted reports whether a file has changed that nothing is known to read. The caller may set it.
	Unaccounted   func() bool
	before, after Side
	schemas       Schemas
	pairs         []*pair
	pairOf        map[*Owner]*pair
}

// Compare matches the Applications of two sides, and then their objects.
func Compare(before, after Side, schemas Schemas) *Comparison {
	c := &Comparison{before: before, after: after, schemas: schemas, Unaccounted: func() bool { return true }}
	c.pairs, c.pairOf = pairsOf(before, after)
	c.pairs = slices.DeleteFunc(c.pairs, c.isOutOfSight)
	// kept has the objects that both sides have, and gone those that an owner has lost.
	kept, gone := map[identity]*object{}, map[identity]*edit{}
	for _, p := range c.pairs {
		if old, now := definitionOf(p.before), definitionOf(p.after); old != nil && now != nil {
			moves := c.pairOf[p.before.Parent] != p.parent
			if moves || !same(old, now) {
				p.definition = &edit{before: old, after: now, moves: moves}
			}
		} else if old != nil || now != nil {
			p.definition = &edit{before: old, after: now}
		}
		if !isUnknown(p.before) && !isUnknown(p.after) {
			c.compareObjects(p, kept, gone)
		}
	}
	c.findMoves(kept, gone)
	return c
}

func isUnknown(owner *Owner) bool { return owner != nil && len(owner.Unknown) > 0 }

// isOutOfSight reports whether one side may lack an owner only because one above it could not be rendered there.
func (c *Comparison) isOutOfSight(p *pair) bool {
	if p.before != nil && p.after != nil {
		return false
	}
	for above := p.owner().Parent; above != nil; above = above.Parent {
		if both := c.pairOf[above]; p.before == nil && isUnknown(both.before) || p.after == nil && isUnknown(both.after) {
			return true
		}
	}
	return false
}

func (c *Comparison) compareObjects(p *pair, kept map[identity]*object, gone map[identity]*edit) {
	before, left := objectsOf(p.before, c.schemas), map[identity]*object{}
	for _, old := range before {
		left[old.id] = old
	}
	for _, now := range objectsOf(p.after, c.schemas) {
		old := left[now.id]
		if delete(left, now.id); old != nil {
			kept[now.id] = now
		}
		if old == nil || !same(old, now) {
			p.edits = append(p.edits, &edit{before: old, after: now})
		}
	}
	for _, old := range before {
		if left[old.id] != nil {
			gone[old.id] = &edit{before: old}
			p.edits = append(p.edits, gone[old.id])
		}
	}
}

// findMoves joins what one owner loses to what another gains, or has had as well.
func (c *Comparison) findMoves(kept map[identity]*object, gone map[identity]*edit) {
	for _, p := range c.pairs {
		for i, e := range p.edits {
			if e.before != nil {
				continue
			}
			if lost := gone[e.after.id]; lost != nil && !lost.moves && !e.after.hasNoName() {
				lost.after, lost.moves, p.edits[i] = e.after, true, lost
			}
		}
	}
	for id, lost := range gone {
		if other := kept[id]; other != nil && !lost.moves && !other.hasNoName() {
			lost.after, lost.moves = other, true
		}
	}
}

// Report words the comparison. Each run of changed lines comes with as many lines around it as context says.
func (c *Comparison) Report(base string, context int) *Report {
	secrets := c.secrets()
	r := &Report{
		Base: printable(base), Dangers: c.dangers(secrets), Images: c.images(secrets), NotCompared: c.notCompared(secrets),
		Varying: []Varying{}, Notes: []string{}, Applications: []Application{},
	}
	for _, p := range c.pairs {
		if varies := variesIn(p); len(varies) > 0 {
			r.Varying = append(r.Varying, Varying{printable(p.owner().Name), varies})
		}
		app, differs := c.application(p, secrets, context)
		if differs {
			r.Applications = append(r.Applications, app)
		}
		if counts := &r.Summary.Applications; p.owner().isArgos() && differs {
			counts.add(app.Change)
		} else if p.owner().isArgos() && (p.owner().Unreached || !isUnknown(p.before) && !isUnknown(p.after)) {
			counts.Unchanged++
		}
		for _, e := range p.edits {
			if r.Summary.Objects.add(e.change()); e.moves && e.before.owner == p.before {
				r.Summary.Objects.Moved++
			}
		}
	}
	slices.SortStableFunc(r.Applications, func(a, b Application) int { return slices.Compare(a.Path, b.Path) })
	r.Changed = len(r.Applications) > 0 ||
		slices.ContainsFunc(r.NotCompared, c.mayHideAChange)
	return r
}

func variesIn(p *pair) (functions []string) {
	for _, owner := range []*Owner{p.before, p.after} {
		if owner != nil {
			functions = append(functions, owner.Varies...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(functions)))
}

func (c *Comparison) application(p *pair, secrets *secrets, context int) (app Application, differs bool) {
	if p.definition == nil && len(p.edits) == 0 {
		return app, false
	}
	owner := p.owner()
	app = Application{
		Kind: owner.Kind, Namespace: printable(owner.Namespace), Name: printable(owner.Name), Path: owner.path(),
		Change: Changed, Objects: []Object{},
	}
	if p.before == nil {
		app.Change = Added
	} else if p.after == nil {
		app.Change = Removed
	}
	if e := p.definition; e != nil {
		app.Definition = new(present(e, secrets.hider(p), context))
		if e.moves {
			app.Definition.From = printable(parentOf(p.before))
		}
	}
	for _, e := range p.edits {
		shown := present(e, secrets.hider(nil), context)
		if e.moves && e.after.owner == p.after {
			shown.From = printable(e.before.owner.String())
		} else if e.moves {
			shown.To, shown.Diff, shown.Hunks, shown.Lines = printable(e.after.owner.String()), "", nil, nil
		}
		app.Objects = append(app.Objects, shown)
	}
	slices.SortFunc(app.Objects, func(a, b Object) int { return strings.Compare(a.String(), b.String()) })
	app.Dangerous = slices.ContainsFunc(app.All(), func(o Object) bool { return o.Dangerous })
	return app, true
}

func parentOf(owner *Owner) string {
	if owner.Parent == nil {
		return "the top of the tree"
	}
	return owner.Parent.String()
}

func present(e *edit, hider *hider, context int) Object {
	o, before, after := e.object(), e.before.data(), e.after.data()
	shown := Object{
		APIVersion: printable(o.APIVersion()), Kind: printable(o.id.Kind), Namespace: printable(o.id.Namespace),
		Name: printable(o.id.Name), Change: e.change(), Dangerous: e.dangerous, Fields: []string{},
	}
	if isSecret(before) || isSecret(after) {
		shown.Keys = keysOf(before, after)
	}
	shown.Lines = compareLines(linesOf(hider.hide(before, after)), linesOf(hider.hideAfter(after, before)))
	shown.Hunks = hunksOf(shown.Lines, context)
	shown.Diff = unified(shown.Hunks)
	seen := map[string]bool{}
	for _, line := range shown.Lines {
		if line.Mark != Same && before != nil && after != nil && !seen[line.Path] {
			shown.Fields, seen[line.Path] = append(shown.Fields, line.Path), true
		}
	}
	return shown
}
