// Package kind is the target that makes its clusters with kind, in a container engine on this machine.
package kind

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// Target is a kind cluster, by its name.
type Target struct {
	name   string
	engine *cluster.Engine
	// cache has no directory when it is turned off.
	cache imagecache.Cache
	// running is the cluster as it was last seen running. It is forgotten when a node restarts.
	running running
	// kubeconfigWritten keeps the later runs of a series from switching kubectl's context again.
	kubeconfigWritten bool
	// restoration is the filling of the nodes from the cache, from Ensure until KeepImages has finished.
	restoration *imagecache.Restoration
	// architecture and emulates keep what is slow to find out, and does not change.
	architecture string
	emulates     map[string]bool
}

type running struct {
	client *kube.Client
	boots  cluster.Boots
	// connections is how many the client had made when the engine last confirmed the boots.
	connections int64
	// made is what the cluster was made with.
	made target.Settings
	// trusts stands for the settings with which the nodes were last pointed at the registry.
	trusts string
	// access is nil for a cluster that has just been made.
	access *rest.Config
}

var (
	_ target.Starter        = (*Target)(nil)
	_ target.Snapshotter    = (*Target)(nil)
	_ target.RestartWatcher = (*Target)(nil)
	_ target.Machine        = (*Target)(nil)
	_ target.Emulator       = (*Target)(nil)
	_ target.ImageKeeper    = (*Target)(nil)
	_ target.ImageLoader    = (*Target)(nil)
	_ target.Local          = (*Target)(nil)
)

// Open returns the named cluster of this machine's container engine. debug receives kind's log.
// If the name is bad or no engine answers, the target says so when it is checked, beside what else is wrong.
func Open(ctx context.Context, name string, cache imagecache.Cache, debug func(string)) target.Target {
	if err := settings.CheckName(name).Err(); err != nil {
		return unreachable{err}
	}
	engine, err := cluster.Connect(ctx, debug)
	if err != nil {
		return unreachable{err}
	}
	return &Target{name: name, engine: engine, cache: cache, emulates: map[string]bool{}}
}

// ErrNoCluster is matched by the errors of NoCluster.
var ErrNoCluster = errors.New("there is no cluster")

// NoCluster is the error of a command that needs a cluster, and finds none of this name.
func NoCluster(name string) error {
	return fmt.Errorf("%w %s: `idpbuilder create` makes one, and `idpbuilder get clusters` lists them",
		ErrNoCluster, name)
}

// LockName implements target.Target.
func (t *Target) LockName() string { return t.name }

// Inspect waits for the API server of a cluster whose nodes run. A half-built cluster counts as absent.
func (t *Target) Inspect(ctx context.Context) (target.Status, error) {
	if t.running.client != nil && t.stillRunning(ctx) {
		return t.status(target.Running), nil
	}
	t.running = running{}
	found, err := t.engine.Inspect(ctx, t.name)
	switch {
	case err != nil:
		return target.Status{}, err
	case found.State == cluster.Foreign:
		return target.Status{}, problem.New("a kind cluster called %s exists, and this idpbuilder did not make it: "+
			"choose another --name, or give --recreate to delete it and start again", t.name)
	case found.State == cluster.Stopped:
		return t.status(target.Stopped), nil
	case found.State != cluster.Running:
		return t.status(target.Absent), nil
	}
	made := target.Settings{Platform: found.Platform, Node: found.Node}
	t.running = running{boots: found.Boots, made: made, trusts: found.Trusts}
	t.running.access, err = t.engine.AwaitAPI(ctx, t.name, found.Access)
	if err != nil {
		return target.Status{}, err
	}
	t.running.client, err = kube.NewClient(t.running.access)
	return t.status(target.Running), err
}

// stillRunning reports whether no node has stopped since the cluster was last seen.
func (t *Target) stillRunning(ctx context.Context) bool {
	// A call to the engine is a good part of a save under dev. The API server can speak for its own node.
	if len(t.running.boots) == 1 && t.running.client.StillConnected(ctx, t.running.connections) {
		return true
	}
	t.running.connections = t.running.client.Connections()
	node, err := t.engine.Rebooted(ctx, t.running.boots)
	return err == nil && node == ""
}

func (t *Target) status(state target.State) target.Status {
	return target.Status{
		State:      state,
		Client:     t.running.client,
		Restarts:   t.running.boots.Restarts(time.Now()),
		NoPlatform: NoCluster(t.name),
	}
}

// Start implements target.Starter.
func (t *Target) Start(ctx context.Context) (target.Status, error) {
	if err := t.engine.Start(ctx, t.name); err != nil {
		return target.Status{}, err
	}
	status, err := t.Inspect(ctx)
	if err == nil && status.State == target.Stopped {
		err = fmt.Errorf("a node of the cluster %s stopped as soon as it was started: "+
			"see its container's log, or make the cluster anew with --recreate", t.name)
	}
	return status, err
}

// Stop implements target.Starter.
func (t *Target) Stop(ctx context.Context, reporter progress.Reporter) (bool, error) {
	found, err := t.engine.Inspect(ctx, t.name)
	switch {
	case err != nil:
		return false, err
	case found.State == cluster.Absent:
		return false, NoCluster(t.name)
	case found.State == cluster.Foreign:
		return false, problem.New("this idpbuilder did not make the kind cluster %s, and leaves it alone", t.name)
	case found.State == cluster.Running:
		if config, err := cluster.Configure(found.Platform, found.Node); err == nil { // An earlier release may have made it.
			_ = t.engine.OrderBoot(ctx, config) // Without it, the start is only slower.
		}
		t.salvageImages(ctx, reporter) // A cluster that is deleted while it is stopped cannot hand them over.
	}
	t.running = running{}
	return len(found.Boots) > 0, t.engine.Stop(ctx, t.name)
}

// AwaitRestart implements target.RestartWatcher.
func (t *Target) AwaitRestart(ctx context.Context) string {
	// Most passes of dev are over by then, and are spared two processes of the engine's. No node restarts so fast.
	select {
	case <-ctx.Done():
		return ""
	case <-time.After(2 * time.Second):
		return t.engine.AwaitReboot(ctx, t.running.boots)
	}
}

// Restarted implements target.RestartWatcher.
func (t *Target) Restarted(ctx context.Context) string {
	return t.engine.RebootedOrStopping(ctx, t.running.boots)
}

// Settings implements target.Target.
func (t *Target) Settings(_ context.Context, recorded record.Record) (target.Settings, error) {
	if recorded.Format > 0 {
		return target.Recorded(recorded), nil
	}
	// The run that made the cluster was killed before it wrote the record.
	return target.Settings{Platform: t.running.made.Platform, Node: record.Fingerprint(t.running.made.Node)}, nil
}

// Check refuses what a new cluster could not be made with, or what one that exists cannot change.
func (t *Target) Check(ctx context.Context, change target.Change) (problem.List, error) {
	if !change.New {
		return change.CheckImmutable(), nil
	}
	config, err := configure(change.After)
	if err != nil {
		return splitProblems(err)
	}
	problems, err := splitProblems(t.engine.Preflight(ctx, config, change.Recreate))
	return append(problems, config.Warnings()...), err
}

// configure plans a new cluster. Its error is a problem.List.
func configure(s target.Settings) (*cluster.Config, error) {
	config, err := cluster.Configure(s.Platform, s.Node)
	if err != nil {
		return nil, err
	}
	return config, config.CheckLate().Err()
}

// splitProblems tells faults in the input from a failure to look.
func splitProblems(err error) (problem.List, error) {
	if problems, ok := errors.AsType[problem.List](err); ok {
		return problems, nil
	}
	return nil, err
}

// Delete implements target.Target.
func (t *Target) Delete(ctx context.Context, force bool, reporter progress.Reporter) (bool, error) {
	found, err := t.engine.Inspect(ctx, t.name)
	switch {
	case force:
	case err != nil:
		return false, fmt.Errorf("%w; --force deletes it all the same", err)
	case found.State == cluster.Foreign:
		return false, problem.New("this idpbuilder did not make the kind cluster %s: "+
			"give --force to delete it all the same", t.name)
	}
	return err != nil || found.State != cluster.Absent, t.delete(ctx, found.State, reporter)
}

func (t *Target) delete(ctx context.Context, state cluster.State, reporter progress.Reporter) error {
	if state == cluster.Running {
		t.salvageImages(ctx, reporter)
	}
	t.running, t.kubeconfigWritten = running{}, false
	return t.engine.Delete(ctx, t.name)
}

func (t *Target) newClient(ctx context.Context) (*kube.Client, error) {
	config, err := t.engine.RESTConfig(ctx, t.name)
	if err != nil {
		return nil, err
	}
	return kube.NewClient(config)
}
