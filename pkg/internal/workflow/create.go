package workflow

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// Run is a request to bring a cluster to a plan: create, or the removal of packages.
type Run struct {
	Request
	Recreate, Prune, Upgrade, NoWait bool
	// Remove names packages to take away from a cluster that exists.
	Remove []string
	// Existing refuses to make a cluster.
	Existing bool
	// Session, when set, lets a series of runs skip what the one before has settled.
	Session *Session
	// Connection, when set, keeps the watches of such a series open.
	Connection *deploy.Connection
	// Watcher, when set, is given the local directories of the packages.
	Watcher *Watcher
	// Volumes deletes the volumes of what is removed.
	Volumes bool
	Grace   time.Duration
	// Binary is this program's version.
	Binary   string
	Reporter progress.Reporter
}

// Link is an address for the user to open.
type Link struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// Result is how a run ended, whether or not it failed.
type Result struct {
	Links        []Link
	Applications []deploy.Application
	Warnings     problem.List
	// Running says that the cluster exists and answers.
	Running bool
	// Reach is the port that must be forwarded to the ingress for the links to work, or 0.
	Reach int
}

// builder carries one run through its steps.
type builder struct {
	Run
	*Result
	in     *inputs
	engine *cluster.Engine
	turn   *turn
	found  cluster.State
	// warm is the session of the run before, if that succeeded.
	warm    Session
	client  *kube.Client
	store   *record.Store
	state   *record.State
	desired Settings
	plan    *plan.Plan
	// surveyed is what a cluster that is not ours lacks.
	surveyed problem.List
	// restarts has the start of each node that has lately been restarted.
	restarts map[string]time.Time
	// config is set when the cluster is to be made.
	config *cluster.Config
	// restoration is set once cached images are being given to the nodes.
	restoration *imagecache.Restoration
	// networkChanged says that the nodes lack the network's settings.
	networkChanged bool
}

// Execute does the run. If its error is a problem.List, nothing was changed.
func (r Run) Execute(ctx context.Context) (*Result, error) {
	ctx, turn := newTurn(ctx)
	defer turn.end()
	result, err := r.execute(ctx, turn)
	return result, turn.explain(err)
}

func (r Run) execute(ctx context.Context, turn *turn) (*Result, error) {
	began := time.Now()
	b := &builder{Run: r, Result: &Result{Applications: []deploy.Application{}}, state: &record.State{}, turn: turn}
	defer b.stopRestoring()
	if r.Session != nil {
		b.warm, *r.Session = *r.Session, Session{}
	}
	if err := progress.Step(r.Reporter, "plan", func(say func(string)) error { return b.prepare(ctx, say) }); err != nil {
		return b.Result, err
	}
	if err := progress.Step(r.Reporter, "cluster", func(say func(string)) error { return b.cluster(ctx, say) }); err != nil {
		return b.Result, err
	}
	// Nothing that is deployed needs these at once, and they would be a good part of a run that changes nothing.
	chores, deploying := errgroup.WithContext(ctx)
	if b.engine != nil && b.warm.platform != b.desired.Platform {
		chores.Go(func() error { return b.engine.ExportKubeconfig(ctx, b.Name) })
		chores.Go(func() error { return b.engine.TrustRegistry(ctx, b.desired.Platform, b.state.Credentials.CACert) })
	}
	session := Session{b.engine, b.client, b.desired.Platform, coreDigest(b.plan)}
	err := b.deploy(deploying, began, session == b.warm)
	if failure := chores.Wait(); failure != nil && (err == nil || ctx.Err() == nil) {
		err = failure
	}
	if err == nil && r.Session != nil {
		*r.Session = session
	}
	return b.Result, err
}

func (b *builder) deploy(ctx context.Context, began time.Time, coreIsCurrent bool) (err error) {
	saved := b.keepImages(ctx)
	defer saved()
	b.Applications, err = deploy.Run(ctx, deploy.Job{Client: b.client, Plan: b.plan, Store: b.store, Record: b.state.Record,
		Credentials: b.state.Credentials, Reporter: b.Reporter, Began: began, Grace: b.Grace, NoWait: b.NoWait, Connection: b.Connection,
		Restarts: b.restarts, CoreIsCurrent: coreIsCurrent})
	if err == nil && !coreIsCurrent {
		b.probe(ctx)
	}
	return err
}

// prepare reads the request and the cluster, plans, and checks all that can be checked.
func (b *builder) prepare(ctx context.Context, say func(string)) (err error) {
	if b.in, err = b.read(ctx); err != nil {
		return err
	}
	if b.Watcher != nil { // from now on, so that a save during the run is not missed
		if err := b.Watcher.Add(localDirectories(b.in.plan.Given)...); err != nil {
			return err
		}
	}
	base, unread := b.inspect(ctx, say)
	if unread != nil && (b.engine != nil || b.Context != "" || b.Existing) {
		return unread
	}
	if err := b.recallTrust(ctx); err != nil {
		return err
	}
	b.desired = b.in.settle(base)
	if b.client != nil {
		b.checkFixed(base)
	}
	if err := b.settleNetwork(ctx); err != nil {
		return err
	}
	if b.state.Credentials, err = credentials.Ensure(b.state.Credentials, b.desired.Platform, time.Now()); err != nil {
		return err
	}
	input := b.in.plan
	input.Platform, input.Selection, input.Credentials = b.desired.Platform, b.desired.Selection, b.state.Credentials
	input.Stored, input.Overrides = b.state.Sources, b.state.Stored
	input.Remove, input.Prune, input.Upgrade = slices.DeleteFunc(slices.Clone(b.Remove), b.state.Removing), b.Prune, b.Upgrade
	b.plan = b.in.makePlan(input)
	b.applyNetwork()
	given := slices.DeleteFunc(slices.Clone(b.plan.Packages), func(pkg *plan.Package) bool { return pkg.Builtin || !slices.Contains(input.Given, pkg.Source) })
	b.in.problems.Add(checkApplications(b.plan))
	b.in.problems.Add(b.in.checkDeployed(ctx, b.plan, given, b.desired, problem.Warning))
	if err := b.checkArchitecture(ctx); err != nil {
		return err
	}
	if b.client == nil {
		err = b.preflight(ctx)
	} else if b.Context != "" {
		err = b.checkContext(ctx, base)
	}
	if err != nil {
		return err
	}
	b.Warnings = b.in.problems.Of(problem.Warning).Sorted()
	for _, warning := range b.Warnings {
		b.Reporter.Warn(warning.String())
	}
	if err := errors.Join(b.in.problems.Err(), unread); err != nil {
		return err
	}
	for _, note := range b.plan.Notes {
		b.Reporter.Note(note)
	}
	b.Links = linksOf(b.plan)
	if p := b.desired.Platform; p.Guest.On && !p.Guest.IngressNode && p.ExternalURL == "" {
		b.Reach = p.Port
	}
	return nil
}

func linksOf(p *plan.Plan) []Link {
	links := []Link{{"Argo CD", p.Platform.URL(core.ArgoCD)}, {"Gitea", p.Platform.URL(core.Gitea)}}
	for _, pkg := range p.Packages {
		for _, link := range pkg.Spec.Links {
			links = append(links, Link{link.Name, link.URL})
		}
	}
	return links
}
