package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/pflag"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// addWaitFlags adds the flags of the commands that wait for a cluster.
func addWaitFlags(flags *pflag.FlagSet, pass *workflow.Pass) {
	flags.DurationVar(&pass.Timeout, "timeout", 20*time.Minute,
		"the longest that the run may take (the default does not run out while an image is being pulled)")
	flags.DurationVar(&pass.Grace, "grace-period", time.Minute,
		"how long a known fault may last, while nothing else progresses")
}

// addRunFlags adds the flags of those that change it first.
func addRunFlags(flags *pflag.FlagSet, pass *workflow.Pass) {
	addWaitFlags(flags, pass)
	flags.BoolVar(&pass.NoWait, "no-wait", false, "return once everything is applied")
	flags.BoolVar(&pass.Volumes, "delete-volumes", false,
		"delete the volumes that the packages no longer have, and the repositories of their removed Gitea accounts")
}

// newPass returns the pass that the run's flags ask for, for a request.
func newPass(flags *pflag.FlagSet, pass workflow.Pass, request workflow.Request) *workflow.Pass {
	pass.Request, pass.Binary = request, currentVersion().IdpbuilderVersion
	pass.OutlastPulls = !flags.Changed("timeout") // One that was given is a promise to whoever waits.
	if pass.Grace <= 0 {
		pass.Problems.Errorf(problem.Place{File: "--grace-period"}, "must be more than zero")
	}
	if pass.Timeout <= 0 {
		pass.Problems.Errorf(problem.Place{File: "--timeout"}, "must be more than zero")
		pass.Timeout = time.Minute // in which to find the other problems
	}
	return &pass
}

// The outcomes of a run.
const (
	outcomeHealthy     = "healthy"
	outcomeApplied     = "applied"
	outcomeFailed      = "failed"
	outcomeInvalid     = "invalid"
	outcomeInterrupted = "interrupted"
)

// outcome is what create -o json prints. Its lists are never null.
type outcome struct {
	Outcome      string                 `json:"outcome"`
	Cluster      string                 `json:"cluster"`
	URLs         []workflow.Link        `json:"urls"`
	Applications []workflow.Application `json:"applications"`
	KeptVolumes  []workflow.KeptVolume  `json:"keptVolumes"`
	Steps        []progress.Timing      `json:"steps"`
	Problems     problem.List           `json:"problems"`
	Error        string                 `json:"error,omitempty"`
	// forwardPort is the port to forward, where none is published.
	forwardPort int
	remembered  workflow.Remembered
	took        time.Duration
	trace       func() progress.Trace
}

// runView shows one run while it lasts.
type runView struct {
	*progress.Display
	cluster *clusterFlags
	noWait  bool
	began   time.Time
}

func beginRun(console *console, cluster *clusterFlags, noWait bool, least slog.Level) runView {
	return runView{console.display(least), cluster, noWait, time.Now()}
}

// end closes the view, and sums the run up. Its error ends with what the user should know next.
func (v runView) end(ctx context.Context, result *workflow.Result, err error) (outcome, error) {
	v.Close()
	o := outcome{
		Outcome:      outcomeHealthy,
		Cluster:      cmp.Or(v.cluster.Context, v.cluster.Name),
		URLs:         append([]workflow.Link{}, result.Links...),
		Applications: append([]workflow.Application{}, result.Applications...),
		KeptVolumes:  append([]workflow.KeptVolume{}, result.Kept...),
		Steps:        v.Timings(),
		Problems:     append(problem.List{}, result.Warnings...),
		forwardPort:  result.ForwardPort,
		remembered:   result.Remembered,
		took:         time.Since(v.began),
		trace:        v.Trace,
	}
	if v.noWait {
		o.Outcome = outcomeApplied
	}
	if v.cluster.config.relocate(o.Problems); err == nil {
		return o, nil
	}
	o.Outcome, o.Error = outcomeFailed, v.cluster.config.blame(err).Error()
	problems, invalid := errors.AsType[problem.List](err)
	switch {
	case ctx.Err() != nil || errors.Is(err, workflow.ErrSuperseded):
		o.Outcome = outcomeInterrupted
	case invalid:
		o.Outcome, o.Problems = outcomeInvalid, append(o.Problems, problems...).Sorted()
		err = advice{err, "Nothing was changed."}
	case result.Running:
		err = advice{err, "Fix it and run the same command again. The cluster is still running."}
	}
	return o, err
}

// advice is an error with a closing paragraph.
type advice struct {
	error
	text string
}

func (a advice) Error() string { return a.error.Error() + "\n\n" + a.text }
func (a advice) Unwrap() error { return a.error }
