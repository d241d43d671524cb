package workflow

import (
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// Run is a request to bring a cluster to a plan: create, or the removal of packages.
type Run struct {
	Request
	Recreate, Prune, Upgrade, NoWait bool
	// Remove names packages to take away from a cluster that exists.
	Remove []string
	// Snapshot, when set, is what the cluster starts from.
	Snapshot *Snapshot
	// Existing refuses to make a cluster.
	Existing bool
	// Watcher, when set, is given the local directories of the packages.
	Watcher *Watcher
	// Volumes deletes the volumes that the packages which the run is about no longer have.
	Volumes bool
	Grace   time.Duration
	// Binary is this program's version.
	Binary   string
	Reporter progress.Reporter

	// env is kept by dev from pass to pass. Any other run has one of its own.
	env   *environment.Environment
	began time.Time
	// resumed says that a node's restart has cut the run short, and part of its work may be done.
	resumed bool
	// unlisted keeps the cluster out of the user's kubeconfig.
	unlisted bool
	// afresh forgets the values, patches and -c files that earlier runs have given.
	afresh bool
}

// Result is how a run ended, whether or not it failed.
type Result struct {
	Links        []Link
	Applications []Application
	// Kept are the volumes that no source asks for any more.
	Kept     []KeptVolume
	Warnings problem.List
	// Remembered is what the cluster has from earlier runs, and this run's input lacks.
	Remembered Remembered
	// Running says that the cluster exists and answers.
	Running bool
	// ForwardPort is the port that must be forwarded to the ingress for the links to work, or 0.
	ForwardPort int

	// change is what the run has set out to apply.
	change target.Change
}

// Remembered names values, files and the sources of Secrets.
type Remembered = plan.Remembered

// The rows' names are part of the JSON output.
const (
	planRow    = "plan"
	clusterRow = "cluster"
)

// row is a line of the progress display that spans several steps.
type row struct {
	reporter progress.Reporter
	name     string
}

func beginRow(reporter progress.Reporter, name string) row {
	r := row{reporter, name}
	r.say("")
	return r
}

func (r row) say(detail string) { r.reporter.Update(r.name, progress.Running, detail) }

// end shows the row as done or failed, and returns err.
func (r row) end(err error) error {
	state := progress.Done
	if err != nil {
		state = progress.Failed
	}
	r.reporter.Update(r.name, state, "")
	return err
}
