package check

// checkOwners warns of each object that two Applications deploy. They would take it from each other at every sync.
func checkOwners(apps []*application) (found findings) {
	seen := map[*object]bool{}
	for _, app := range apps {
		for _, o := range app.objects {
			if seen[o] = true; o.rival == nil || o.app.direct || o.rival.app.direct {
				continue
			}
			// It is said at the later one, unless the run is not about that.
			if other := o.rival.app; seen[o.rival] || !other.reported {
				one := found.warnf("two-owners", o, nil, "has two owners, the Applications %s and %s: leave it to one",
					other.Name(), app.Name())
				one.gist, one.other = "", "Application/"+other.Name()
			}
		}
	}
	return found
}

// checkNames warns of two Applications of one name. Two that other Applications deploy are an object with two owners.
func checkNames(apps []*application) (found findings) {
	first := map[[2]string]*application{}
	for _, app := range apps {
		address := [2]string{app.home, nameOf(app.self.ID)}
		other := first[address]
		switch {
		case app.direct || app.leftOut:
		case other == nil:
			first[address] = app
		case app.Generated || other.Generated:
			// The set's controller leaves alone what another set owns, and fights over anything else.
			if !app.reported || other.reported && !app.Generated {
				app, other = other, app
			}
			one := found.warnf("name-clash", app.self, nearest(app.Node, "metadata", "name"),
				"%s has the name of the one %s, and only one of them can exist: rename it", app.origin(), other.origin())
			one.other = nameOf(other.self.ID)
		case (app.parent == nil) != (other.parent == nil) && app.Parent != other.Parent:
			if !app.reported || other.reported && app.parent == nil {
				app, other = other, app
			}
			found.warnf("name-clash", app.self, nearest(app.Node, "metadata", "name"),
				"%s would replace the one %s: rename it", app.origin(), other.origin())
		}
	}
	return found
}

func (a *application) origin() string {
	switch {
	case a.parent != nil:
		return "from " + a.parent.self.title()
	case a.Package.Builtin:
		return "of the built-in package " + a.Package.Name
	}
	return "of the package " + a.Package.Name
}
