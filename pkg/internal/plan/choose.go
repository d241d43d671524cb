package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// chooser decides which packages the platform has.
type chooser struct {
	*planner
	opened map[*load.Source]*Package
	// chosen is in the order of precedence.
	chosen []*Package
	// removed are the stored packages that the user asked to take away.
	removed []*Package
	// authors has, for each Application name, a user's package that defines it.
	authors map[string]*Package
}

func (p *planner) choose() {
	c := chooser{planner: p, opened: map[*load.Source]*Package{}, authors: map[string]*Package{}}
	c.plan.Selection = c.Selection
	for _, name := range c.Selection.Without {
		if !slices.Contains(c.Catalog.Reference, name) {
			c.problems.Errorf(problem.Place{File: "--without"}, "the reference implementation has no member %q%s; it has %s",
				name, problem.Suggest(name, c.Catalog.Reference), strings.Join(c.Catalog.Reference, ", "))
		}
	}
	c.keepStored()
	c.addGiven()
	c.refuseDisplaced()
	// These come after the refusals, since earlier releases have installed such a package beside the built-in one.
	maps.DeleteFunc(c.plan.Overrides.Displaced, func(id string, _ []string) bool { return !c.has(id) })
	for _, pkg := range c.chosen {
		for _, name := range c.plan.Overrides.Displaced[pkg.ID] {
			c.authors[name] = pkg
		}
	}
	c.addReference()
	for i := 0; i < len(c.chosen); i++ { // the list grows as built-in requirements are added
		for _, name := range c.chosen[i].Spec.Requires {
			if required := c.require(c.chosen[i], name); required != nil {
				c.chosen[i].Requires = append(c.chosen[i].Requires, required)
			}
		}
	}
	c.plan.Packages = c.chosen
	for _, pkg := range c.chosen {
		c.plan.Sources = append(c.plan.Sources, pkg.Source)
		c.plan.Notes = append(c.plan.Notes, pkg.Notes...)
	}
	c.plan.Selection.Removed = slices.DeleteFunc(slices.Clone(c.plan.Selection.Removed), c.has)
}

func (c *chooser) get(src *load.Source) *Package {
	if c.opened[src] == nil {
		c.opened[src] = c.open(src)
	}
	return c.opened[src]
}

func (c *chooser) has(id string) bool {
	return slices.ContainsFunc(c.chosen, func(pkg *Package) bool { return pkg.ID == id })
}

func (c *chooser) stored(id string) *load.Source {
	if i := slices.IndexFunc(c.Stored, func(src *load.Source) bool { return src.ID == id }); i >= 0 {
		return c.Stored[i]
	}
	return nil
}

// builtin returns a built-in package at the version that the cluster has, or else at this binary's.
func (c *chooser) builtin(name string) *Package {
	src := c.Catalog.Get(name)
	if stored := c.stored(name); stored != nil && stored.Builtin && (src == nil || !c.Upgrade) {
		src = stored
	}
	if src == nil {
		return nil
	}
	return c.get(src)
}

func (c *chooser) keepStored() {
	var stored []*Package
	for _, src := range c.Stored {
		if src.Builtin {
			stored = append(stored, c.builtin(src.ID))
		} else {
			stored = append(stored, c.get(src))
		}
	}
	for _, name := range c.Remove {
		switch found := named(stored, name); len(found) {
		case 0:
			c.problems.Errorf(nowhere(), "no package %q is installed%s; `idpbuilder package list` shows those that are",
				name, problem.Suggest(name, namesOf(stored)))
		case 1:
			c.removed = append(c.removed, found[0])
			if slices.Contains(c.Catalog.Reference, found[0].ID) {
				c.plan.Selection.Removed = append(slices.Clone(c.plan.Selection.Removed), found[0].ID)
			}
		default:
			c.problems.Errorf(nowhere(), "%d packages are called %s: name one by its source, such as %s or %s",
				len(found), name, found[0].ID, found[1].ID)
		}
	}
	if !c.Prune {
		c.chosen = slices.DeleteFunc(stored, func(pkg *Package) bool { return slices.Contains(c.removed, pkg) })
	}
}

func (c *chooser) addGiven() {
	for i, src := range c.Given {
		for _, earlier := range c.Given[:i] {
			if earlier.ID == src.ID && earlier.Digest() != src.Digest() {
				c.problems.Warnf(problem.Place{File: src.Origin}, "replaces %s, which is the same package", earlier.Origin)
			}
		}
		if c.Catalog.Get(src.ID) != nil && !src.Builtin {
			c.notef("%s takes the place of the built-in package %s, whose name it has", src.Origin, src.ID)
		}
		pkg := c.get(src)
		stored := c.stored(src.ID)
		if src.Builtin && stored != nil && stored.Builtin && !c.Upgrade && stored.Digest() != src.Digest() {
			c.notef("the built-in package %s stays at its installed version; --upgrade moves it to this binary's", src.ID)
			pkg = c.get(stored)
		}
		// The location matters when a package gains, loses or changes its Package name.
		isReplaced := func(old *Package) bool { return old.ID == src.ID || old.Location == src.Location }
		c.chosen = slices.DeleteFunc(c.chosen, func(old *Package) bool { return c.takesOver(pkg, old) })
		c.chosen = slices.DeleteFunc(c.chosen, isReplaced)
		c.chosen = append(c.chosen, pkg)
	}
	for _, pkg := range c.chosen {
		for _, app := range pkg.Applications {
			if !pkg.Builtin {
				c.authors[app.Name()] = pkg
			}
		}
		if survey := c.plan.Overrides.Survey; survey != nil && pkg.Repository != nil {
			for _, member := range survey.Members {
				if member.Package == pkg.Name && (member.Skipped == "" || member.Held) {
					c.authors[member.Name] = pkg
				}
			}
		}
	}
}

// Claims returns the names by which another package's Application displaces a built-in one.
func (p *Package) Claims() (names []string) {
	for _, app := range p.Applications {
		names = append(names, app.Name())
	}
	for _, alias := range p.Spec.Aliases {
		names = append(names, alias.Value)
	}
	return names
}

// displacer returns the user's package that takes the place of a built-in one, or of one that it requires.
func (c *chooser) displacer(builtin *Package) *Package {
	for _, name := range builtin.Claims() {
		if author := c.authors[name]; author != nil {
			return author
		}
	}
	for _, name := range builtin.Spec.Requires {
		copied := slices.ContainsFunc(c.chosen, func(pkg *Package) bool { return pkg.ID == name.Value && !pkg.Builtin })
		if required := c.builtin(name.Value); required != nil && !copied {
			if author := c.displacer(required); author != nil {
				return author
			}
		}
	}
	return nil
}

// refuseDisplaced reports the displaced built-in packages that cannot simply be left out.
func (c *chooser) refuseDisplaced() {
	for _, src := range slices.Concat(c.Stored, c.Given) {
		copied := slices.ContainsFunc(c.chosen, func(pkg *Package) bool { return pkg.ID == src.ID && !pkg.Builtin })
		if !src.Builtin || copied {
			continue
		}
		by := c.displacer(c.get(src))
		switch {
		case by == nil:
			continue
		case c.stored(src.ID) != nil:
			c.problems.Errorf(problem.Place{File: by.Origin}, "displaces the built-in package %s, which is installed: "+
				"run `idpbuilder package remove %s` first, or start again with --recreate", src.ID, src.ID)
		default:
			c.problems.Errorf(problem.Place{File: by.Origin},
				"displaces the built-in package %s, which this run also names: leave one out", src.ID)
		}
		c.chosen = slices.DeleteFunc(c.chosen, func(pkg *Package) bool { return pkg.ID == src.ID })
	}
}

func (c *chooser) addReference() {
	for _, name := range c.Catalog.Reference {
		switch {
		case c.has(name) && c.stored(name) != nil && slices.Contains(c.Selection.Without, name):
			c.notef("%s is already installed and stays; `idpbuilder package remove %s` takes it away", name, name)
		case c.has(name) || c.leftOut(name):
		case c.displacer(c.builtin(name)) != nil:
			c.notef("%s displaces the built-in package %s, which is left out", c.displacer(c.builtin(name)).Name, name)
		default:
			c.chosen = append(c.chosen, c.builtin(name))
		}
	}
}

// leftOut reports whether the user has declined a built-in package, or one that it requires.
func (c *chooser) leftOut(name string) bool {
	selection := c.plan.Selection
	if c.has(name) {
		return false
	}
	return selection.CoreOnly || slices.Contains(selection.Without, name) || slices.Contains(selection.Removed, name) ||
		slices.ContainsFunc(c.builtin(name).Spec.Requires, func(required spec.Name) bool { return c.leftOut(required.Value) })
}

// require returns the package that a requirement names, and adds it if it is built in.
func (c *chooser) require(by *Package, name spec.Name) *Package {
	found := named(c.chosen, name.Value)
	if len(found) == 1 {
		return found[0]
	}
	builtin := c.builtin(name.Value)
	switch {
	case len(found) > 1:
		c.problems.Errorf(name.At, "requires %q, and both %s and %s are called that: give one a Package name",
			name.Value, found[0].Origin, found[1].Origin)
	case len(named(c.removed, name.Value)) > 0:
		c.problems.Errorf(nowhere(), "cannot remove %s while %s requires it: remove both, or %s first",
			name.Value, by.Name, by.Name)
	case builtin == nil:
		c.problems.Errorf(name.At, "requires %q: no such package%s; give it with -p as well", name.Value,
			problem.Suggest(name.Value, append(namesOf(c.chosen), c.Catalog.Names()...)))
	case slices.Contains(c.Selection.Without, name.Value):
		c.problems.Errorf(name.At,
			"requires %q, which --without leaves out: give --without again, without it (--without= for none)", name.Value)
	case c.displacer(builtin) != nil:
		c.problems.Errorf(name.At, "requires %q, which %s displaces: require that package instead",
			name.Value, c.displacer(builtin).Name)
	default:
		if c.stored(name.Value) == nil {
			c.notef("adding the built-in package %s, which %s requires", name.Value, by.Name)
		}
		c.chosen = append(c.chosen, builtin)
		return builtin
	}
	return nil
}

// resolveShadows leaves each Application with the last package that defines it.
func (p *planner) resolveShadows() {
	winners := map[string]*Application{}
	for _, pkg := range slices.Backward(p.plan.Packages) {
		pkg.Applications = slices.DeleteFunc(pkg.Applications, func(app *Application) bool {
			winner := winners[app.Key()]
			if winner == nil {
				winners[app.Key()] = app
				return false
			}
			p.problems.Rule("name-clash").Warnf(winner.At(nil),
				"%s %s replaces the one at %s, because its package was given later",
				app.Kind(), app.Name(), app.At(nil))
			pkg.shadowed = append(pkg.shadowed, app.Name())
			return true
		})
	}
}
