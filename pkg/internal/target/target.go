// Package target says what the workflows need of a cluster. Behind it are kind, which makes clusters in a container
// engine, and existing, which reaches one through a kubeconfig.
package target

import (
	"context"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// Target is the cluster that a command names. It may not exist yet. One value serves a series of runs, one at a time.
type Target interface {
	// LockName is the same for all runs on this machine that name the cluster in the same way.
	LockName() string
	// Inspect finds out how the cluster stands, and changes nothing.
	Inspect(ctx context.Context) (Status, error)
	// Settings returns those that hold on a running cluster until flags change them. The record may be empty.
	Settings(ctx context.Context, recorded record.Record) (Settings, error)
	// Network finds out how the cluster will reach the outside, and who will reach it.
	Network(ctx context.Context, intent Intent) (Network, error)
	// Check returns what stands in the way of a change, and changes nothing.
	Check(ctx context.Context, change Change) (problem.List, error)
	// Ensure makes or adjusts the cluster for a change that has passed Check, and leaves it running.
	Ensure(ctx context.Context, change Change, reporter progress.Reporter, say func(string)) (Status, error)
	// Delete reports whether there was anything to delete. It refuses what is not ours, unless it is forced.
	Delete(ctx context.Context, force bool, reporter progress.Reporter) (bool, error)
}

// State says whether a cluster can be used.
type State int

// The states.
const (
	// Absent is a cluster that Ensure would make.
	Absent State = iota
	// Stopped is the state only of a Starter.
	Stopped
	Running
)

// Status is how a cluster stands.
type Status struct {
	State State
	// Client reaches a running cluster. It is the same from one run to the next, unless a node has restarted.
	Client *kube.Client
	// Restarts has the start of each node that has lately been restarted. The API may still show what was before.
	Restarts map[string]time.Time
	// NoPlatform is the error for a command that needs a platform, should there be none.
	NoPlatform error
}

// Network is what surrounds a cluster.
type Network struct {
	// Proxy is nil if no run has named one. Its Cluster has the cluster's address ranges.
	Proxy *settings.Proxy
	// Exposed says that other machines may reach the ingress.
	Exposed  bool
	Notes    []string
	Problems problem.List
}

// Starter is a target whose nodes may be stopped.
type Starter interface {
	// Start starts them, and inspects the cluster again. Some engines tell only then that it was never finished.
	Start(ctx context.Context) (Status, error)
	// Stop stops them, and reports whether any was running.
	Stop(ctx context.Context, reporter progress.Reporter) (bool, error)
}

// Snapshotter is a target whose state can be kept in a file.
type Snapshotter interface {
	// Save is for a cluster that Inspect has found running, and that remembers state. binary is this program's version.
	Save(ctx context.Context, path, binary string, state *record.State, r progress.Reporter, say func(string)) error
	// RestoredFrom reports whether there is a cluster, and the ID of the snapshot that it last came from.
	RestoredFrom(ctx context.Context) (exists bool, id string, err error)
	// Restore replaces any cluster of ours by a verified snapshot, and starts it. A problem.List changes nothing.
	Restore(ctx context.Context, from *snapshot.Snapshot, state *record.State, r progress.Reporter, say func(string)) error
}

// RestartWatcher is a target that can tell when a node restarts. Each method returns the name of a node that has
// stopped since the cluster was last seen running, or nothing.
type RestartWatcher interface {
	// AwaitRestart returns when a node has stopped, or the context has ended.
	AwaitRestart(ctx context.Context) string
	// Restarted is for after a failure. It waits only for a node that is shutting down.
	Restarted(ctx context.Context) string
}

// Machine is a target that knows which images its nodes can run.
type Machine interface {
	// Architecture returns that of the nodes, as images name it, or nothing if they differ or do not tell.
	Architecture(ctx context.Context) (string, error)
}

// Emulator is a Machine whose nodes may run the images of other architectures too.
type Emulator interface {
	Emulates(ctx context.Context, intent Intent, architecture string, say func(string)) (bool, error)
}

// ImageKeeper is a target that keeps the images of one cluster for the next.
type ImageKeeper interface {
	// KeepImages waits until the nodes have those that were kept. It then keeps what pods pull, until finish is called.
	KeepImages(ctx context.Context, change Change, reporter progress.Reporter) (finish func())
}

// ImageLoader is a target whose nodes take images from this machine's container engine. Names in nodes are full ones.
type ImageLoader interface {
	// Engine returns the engine's command.
	Engine() string
	LoadImage(ctx context.Context, image, as string) error
	// NodeImages returns the names that every node has.
	NodeImages(ctx context.Context) ([]string, error)
	// ImageIDs returns all that a pod's status may call the image that has a name now.
	ImageIDs(ctx context.Context, name string) ([]string, error)
	ForgetImages(ctx context.Context, names []string) error
}

// Local is a target on this machine.
type Local interface {
	// Connect points the user's kubectl at the cluster, and the nodes at the platform's registry.
	Connect(ctx context.Context, change Change) error
	// IngressAddress returns the host and port at which the ingress is published.
	IngressAddress(s Settings) string
}

// Shared is a target whose cluster outlives the platform, which must therefore be uninstalled.
type Shared interface {
	Client() *kube.Client
}
