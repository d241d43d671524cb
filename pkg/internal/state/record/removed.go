package record

import "slices"

// maxRemoved bounds the record of a cluster that has seen many packages.
const maxRemoved = 200

// Installed reports whether an installed package has a name, or that identity.
func (r *Record) Installed(name string) bool {
	return slices.ContainsFunc(r.Packages, func(pkg Package) bool { return pkg.Name == name || pkg.ID == name })
}

// WasRemoved reports whether a package has been installed, and no longer is. To remove it again is no error:
// that finishes a removal which was interrupted, or deletes the volumes which it kept.
func (r *Record) WasRemoved(name string) bool {
	return r.Removing(name) || !r.Installed(name) && slices.ContainsFunc(r.Removed, called(name))
}

// NameOf returns the short name of an installed or removed package, given that or its identity.
func (r *Record) NameOf(name string) string {
	if i := slices.IndexFunc(r.Packages, func(pkg Package) bool { return pkg.ID == name }); i >= 0 {
		return r.Packages[i].Name
	}
	if i := slices.IndexFunc(r.Removed, called(name)); i >= 0 {
		return r.Removed[i].Name
	}
	return name
}

// Purge has what earlier removals of some packages kept in Gitea go with the next. It comes before Adopt.
func (r *Record) Purge(names []string) {
	for _, name := range names {
		for i := range r.Obsolete {
			r.Obsolete[i].Volumes = r.Obsolete[i].Volumes || r.Obsolete[i].Name == r.NameOf(name)
		}
		if i := slices.IndexFunc(r.Removed, called(name)); i >= 0 {
			old := &r.Removed[i]
			r.Obsolete = append(r.Obsolete, Obsolete{Name: old.Name, Owns: Owns{Gitea: old.Gitea}, Volumes: true})
			old.Gitea = nil
		}
	}
}

// noteRemoved lists the packages that have just left, and strikes those that have come back.
func (r *Record) noteRemoved(before []Package, volumes bool) {
	for _, pkg := range before {
		r.Removed = append(r.Removed, Removed{ID: pkg.ID, Name: pkg.Name, Gitea: slices.Clone(pkg.Gitea), Volumes: volumes})
	}
	r.Removed = slices.DeleteFunc(r.Removed, func(old Removed) bool { return r.Installed(old.ID) })
	r.Removed = r.Removed[max(0, len(r.Removed)-maxRemoved):]
	r.Failed = slices.DeleteFunc(r.Failed, func(name string) bool { return !r.Installed(name) })
}

func called(name string) func(Removed) bool {
	return func(old Removed) bool { return old.Name == name || old.ID == name }
}

// Leaving returns the packages that something is still to be removed from.
func (r *Record) Leaving() (names []string) {
	for _, old := range r.Obsolete {
		names = append(names, old.Name)
	}
	return names
}
