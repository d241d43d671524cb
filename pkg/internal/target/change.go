package target

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// Settings are the choices that a cluster remembers.
type Settings struct {
	Platform  settings.Platform
	Node      settings.Node
	Selection plan.Selection
}

// Defaults returns the settings of a new cluster.
func Defaults(name string) Settings {
	s := Settings{Platform: settings.Default(), Node: settings.DefaultNode()}
	s.Platform.Name = name
	return s
}

// Recorded returns the settings in a record.
func Recorded(r record.Record) Settings { return Settings{r.Platform, r.Node, r.Selection} }

// Intent is what a run asks of a cluster, as it is known before planning.
type Intent struct {
	// New says that the cluster is to be made: there is none, or Recreate deletes the one that is there.
	New               bool
	Recreate, Upgrade bool
	// Unlisted keeps a cluster of ours out of the user's kubeconfig.
	Unlisted bool
	// Recorded is what the cluster remembers, which is nothing if it is new.
	Recorded record.State
	// Before holds until the run, and has only a fingerprint of its kind configuration. After has the run's flags.
	Before, After Settings
}

// RecordedNode returns the node's settings as the record will hold them.
func (i Intent) RecordedNode() settings.Node {
	if i.After.Node.KindConfig == i.Before.Node.KindConfig { // It is a fingerprint already.
		return i.After.Node
	}
	return record.Fingerprint(i.After.Node)
}

// Installed reports whether the cluster has a package, by its ID.
func (i Intent) Installed(id string) bool {
	return slices.ContainsFunc(i.Recorded.Packages, func(pkg record.Package) bool { return pkg.ID == id })
}

// Change is an intent with its plan. Nothing edits it.
type Change struct {
	Intent
	Plan        *plan.Plan
	Credentials credentials.Credentials
	// Reference names the members of the reference implementation.
	Reference []string
}
