// Package record is what a cluster remembers between runs. docs/record.md describes the format,
// which every later release must be able to read.
package record

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Format is the newest format that this binary reads. It writes that only for a platform that needs it.
const Format = 2

// CoreName is the name of what the core no longer has, among the obsolete.
const CoreName = "core"

// Record is the index of a platform. It holds no secret.
type Record struct {
	Format int `json:"format"`
	// Binary is the version of the idpbuilder that wrote it.
	Binary     string            `json:"binary"`
	Components map[string]string `json:"components"`
	Platform   settings.Platform `json:"platform"`
	// Node has a digest in place of the kind configuration's text. See Fingerprint.
	Node      settings.Node  `json:"node"`
	Selection plan.Selection `json:"selection"`
	// Overrides is the digest of the stored plan.Overrides.
	Overrides string `json:"overrides"`
	// Core is the inventory of core objects.
	Core []kube.Ref `json:"core"`
	// Packages are in the order of precedence.
	Packages []Package `json:"packages,omitempty"`
	// Obsolete is what earlier plans made and no run has finished removing, in the order to remove it.
	Obsolete []Obsolete `json:"obsolete,omitempty"`
	// Removed are the packages that were installed once, the latest last. Their volumes may still be there.
	Removed []Removed `json:"removed,omitempty"`
	// Failed names the packages that were not healthy when a run gave up, and that none has seen healthy since.
	Failed []string `json:"failed,omitempty"`
	// UnmarkedTeams are the Gitea teams that a release without marks listed, until a run has marked them.
	// It is nil in that release's records, and empty afterwards.
	UnmarkedTeams []gitea.Ref `json:"unmarkedTeams,omitzero"`
}

// Package is an installed package.
type Package struct {
	load.Identity
	// Digest names the stored load.Content.
	Digest string `json:"digest"`
	// Depth is the length of its longest chain of requirements.
	Depth int `json:"depth,omitempty"`
	Owns
}

// Owns is what a package has in the cluster.
type Owns struct {
	// Applications has the ApplicationSets too, each after those that it requires.
	Applications []kube.Ref `json:"applications,omitempty"`
	Repositories []string   `json:"repositories,omitempty"`
	// Objects are deleted directly: generated Secrets, and what the core no longer has.
	Objects []kube.Ref `json:"objects,omitempty"`
	// Gitea has its users, organizations, teams and OAuth clients.
	Gitea []gitea.Ref `json:"gitea,omitempty"`
}

// Obsolete is what one package, or the core, no longer has.
type Obsolete struct {
	Name string `json:"name"`
	Owns
	// Volumes asks for its volumes to be deleted too.
	Volumes bool `json:"volumes,omitempty"`
	// Stalled says that a run has given up on this removal, or on one that comes before it.
	Stalled bool `json:"stalled,omitempty"`
}

// Removed is a package that is no longer installed.
type Removed struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Gitea is what it had there, of which the owners of repositories stay as its volumes do.
	Gitea []gitea.Ref `json:"gitea,omitempty"`
	// Volumes says that the run which removed it was to delete its volumes too.
	Volumes bool `json:"volumes,omitempty"`
}

// Fingerprint returns a node's settings as a record holds them. A kind configuration can carry
// registry passwords, and only needs to be recognised.
func Fingerprint(node settings.Node) settings.Node {
	if node.KindConfig != "" {
		node.KindConfig = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(node.KindConfig)))
	}
	return node
}

// HasRepository reports whether one of the packages is a repository.
func (r *Record) HasRepository() bool {
	return slices.ContainsFunc(r.Packages, func(pkg Package) bool { return pkg.IsRepository() })
}

// Removing reports whether a package has left the record, and its removal is not finished.
func (r *Record) Removing(name string) bool {
	return slices.ContainsFunc(r.Obsolete, func(old Obsolete) bool { return old.Name == name }) && !r.Installed(name)
}

// Objects returns what runs have applied themselves, and not yet deleted.
func (r *Record) Objects() []kube.Ref {
	objects := slices.Clone(r.Core)
	for _, pkg := range r.Packages {
		objects = append(objects, pkg.Objects...)
	}
	for _, old := range r.Obsolete {
		objects = append(objects, old.Objects...)
	}
	return objects
}

// Vacate makes every package obsolete, with its volumes. What is in Gitea is dropped, as it goes with the core.
func (r *Record) Vacate() {
	r.retire(true)
	r.Packages, r.UnmarkedTeams = nil, nil
	for i := range r.Obsolete {
		r.Obsolete[i].Repositories, r.Obsolete[i].Gitea, r.Obsolete[i].Volumes = nil, nil, true
	}
}

// Clone returns a copy that Purge and Adopt can change, and leave this one as it is.
func (r *Record) Clone() Record {
	c := *r
	c.Core, c.Failed, c.Removed = slices.Clone(r.Core), slices.Clone(r.Failed), slices.Clone(r.Removed)
	c.Packages, c.Obsolete = slices.Clone(r.Packages), slices.Clone(r.Obsolete)
	for i, pkg := range c.Packages {
		c.Packages[i].Owns = pkg.clone()
	}
	for i, old := range c.Obsolete {
		c.Obsolete[i].Owns = old.clone()
	}
	for i, old := range c.Removed {
		c.Removed[i].Gitea = slices.Clone(old.Gitea)
	}
	return c
}

func (o Owns) clone() Owns {
	o.Applications, o.Repositories = slices.Clone(o.Applications), slices.Clone(o.Repositories)
	o.Objects, o.Gitea = slices.Clone(o.Objects), slices.Clone(o.Gitea)
	return o
}

// retire lists what the packages own as obsolete, each before those that it requires.
func (r *Record) retire(volumes bool) {
	previous := slices.SortedStableFunc(slices.Values(r.Packages), func(a, b Package) int { return a.Depth - b.Depth })
	for _, pkg := range slices.Backward(previous) {
		r.Obsolete = append(r.Obsolete, Obsolete{Name: pkg.Name, Owns: pkg.Owns, Volumes: volumes})
	}
}

// Adopt replaces what the record lists by what a plan has. What is left over becomes obsolete.
func (r *Record) Adopt(p *plan.Plan, volumes bool) {
	r.retire(volumes)
	if r.UnmarkedTeams == nil {
		var listed []gitea.Ref
		for _, old := range r.Obsolete {
			listed = append(listed, old.Gitea...)
		}
		r.UnmarkedTeams = gitea.Teams(listed)
	}
	r.Obsolete = append(r.Obsolete, Obsolete{Name: CoreName, Owns: Owns{Objects: r.Core}})

	before := r.Packages
	r.Platform, r.Selection, r.Core, r.Packages = p.Platform, p.Selection, inventory(p), packagesOf(p)
	r.noteRemoved(before, volumes)
	objects, repositories := map[kube.Ref]bool{}, map[string]bool{}
	for _, pkg := range append(r.Packages, Package{Owns: Owns{Objects: r.Core}}) {
		for _, ref := range slices.Concat(pkg.Applications, pkg.Objects) {
			objects[ref] = true
		}
		for _, name := range pkg.Repositories {
			repositories[strings.ToLower(name)] = true
		}
	}
	// A root may have got a parent.
	for ref, member := range p.Members() {
		objects[ref] = objects[ref] || member.Skipped == "" || member.Held
	}
	wanted := func(ref kube.Ref) bool { return objects[ref] }
	for i := range r.Obsolete {
		old := &r.Obsolete[i]
		old.Applications = slices.DeleteFunc(old.Applications, wanted)
		old.Objects = slices.DeleteFunc(old.Objects, wanted)
		old.Gitea = slices.DeleteFunc(old.Gitea, func(ref gitea.Ref) bool {
			return slices.ContainsFunc(r.Packages, func(pkg Package) bool { return slices.Contains(pkg.Gitea, ref) })
		})
		old.Repositories = slices.DeleteFunc(old.Repositories, func(name string) bool {
			return repositories[strings.ToLower(name)]
		})
	}
	r.Obsolete = slices.DeleteFunc(r.Obsolete, func(old Obsolete) bool {
		return len(old.Applications)+len(old.Objects)+len(old.Repositories)+len(old.Gitea) == 0
	})
}

func inventory(p *plan.Plan) []kube.Ref {
	var refs []kube.Ref
	for _, component := range slices.Sorted(maps.Keys(p.Core)) {
		for _, object := range p.Core[component] {
			refs = append(refs, kube.RefOf(object.Unstructured()))
		}
	}
	return refs
}

func packagesOf(p *plan.Plan) []Package {
	entries := map[*load.Source]Package{}
	for _, pkg := range p.Packages {
		entry := Package{Identity: pkg.Identity, Digest: pkg.Digest()}
		for _, required := range pkg.Requires {
			entry.Depth = max(entry.Depth, entries[required.Source].Depth+1)
		}
		for _, app := range pkg.Applications {
			entry.Applications = append(entry.Applications, kube.RefOf(app.Unstructured()))
		}
		for _, repository := range pkg.Published() {
			entry.Repositories = append(entry.Repositories, repository.Name)
		}
		for _, object := range pkg.Objects {
			if !load.IsProject(object) || object.Name() != "default" { // which other Applications need
				entry.Objects = append(entry.Objects, kube.RefOf(object.Unstructured()))
			}
		}
		entry.Gitea = gitea.Refs(pkg.Spec.Gitea)
		for _, secret := range pkg.Secrets {
			entry.Objects = append(entry.Objects, kube.Ref{Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name})
		}
		for _, secret := range pkg.Spec.Deliveries() {
			for _, namespace := range secret.Namespaces {
				entry.Objects = append(entry.Objects, kube.Ref{Kind: "Secret", Namespace: namespace, Name: secret.Name})
			}
		}
		entries[pkg.Source] = entry
	}
	packages := make([]Package, len(p.Sources))
	for i, src := range p.Sources {
		packages[i] = entries[src]
	}
	return packages
}
