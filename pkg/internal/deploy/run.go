// Package deploy carries out a plan on a running cluster, and tells the truth about the result.
package deploy

import (
	"context"
	"sync"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Job is one deployment.
type Job struct {
	Client      *kube.Client
	Plan        *plan.Plan
	Credentials credentials.Credentials
	// Record has been written to Store with the plan in it.
	Store    *record.Store
	Record   record.Record
	Reporter progress.Reporter
	Began    time.Time
	// Grace is how long a known fault is waited out while nothing progresses.
	Grace time.Duration
	// NoWait waits only for what something else requires.
	NoWait bool
	// CoreIsCurrent says that an earlier run of this process has brought the core to this plan.
	CoreIsCurrent bool
	// Restarts has the start of each node that has lately been restarted.
	Restarts map[string]time.Time
	// Connection, when set, is left open by a run that succeeds.
	Connection *Connection
}

type run struct {
	Job
	observer *observe.Observer
	monitor  *monitor
	gitea    *giteaSession
	dns      *dnsBinder
	// commits has what is published, by the repository's URL without .git.
	commits  sync.Map
	trackers []*tracker
	// readOnly makes trackers judge by what Argo CD last said.
	readOnly bool
}

// Run deploys, and returns how each Application stands even when it fails.
func Run(ctx context.Context, job Job) ([]Application, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &run{Job: job}
	if r.Connection == nil {
		r.Connection = &Connection{}
		defer r.Connection.Close()
	}
	defer r.Connection.hold(ctx, r.Client)()
	r.gitea, r.dns = r.Connection.gitea, &dnsBinder{run: r}
	err := r.steps(ctx)
	if err != nil {
		err = r.explain(ctx, err)
		r.Connection.Close()
	}
	states := []Application{}
	for _, t := range r.trackers {
		states = append(states, t.states()...)
	}
	return states, err
}

func (r *run) steps(ctx context.Context) (err error) {
	if r.observer, err = r.Connection.observe(); err != nil {
		return err
	}
	r.monitor = newMonitor(r.observer, r.Grace)
	if len(r.Restarts) > 0 {
		if err := r.awaitRestart(ctx); err != nil {
			return err
		}
	}
	if err := r.core(ctx); err != nil {
		return err
	}
	if err := r.Connection.followArgoCD(); err != nil {
		return err
	}
	if len(r.Record.Obsolete) > 0 { // a removal may take a namespace, and a package's Secret with it
		r.Connection.provided = nil
	}
	if err := r.markTeams(ctx); err != nil {
		return err
	}
	if err := r.removeObsolete(ctx); err != nil {
		return err
	}
	// Before, for what a run that failed has adopted.
	if err := r.guardNamespaces(ctx); err != nil {
		return err
	}
	if err := r.packages(ctx); err != nil {
		return err
	}
	return r.guardNamespaces(ctx)
}
