package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// runFlags are the flags of the commands that change a cluster and wait for it.
type runFlags struct {
	global  *globalOptions
	run     workflow.Run
	timeout time.Duration
	// least is the lowest level of progress to show.
	least slog.Level
}

func addRunFlags(command *cobra.Command, global *globalOptions) *runFlags {
	f := &runFlags{global: global}
	command.Flags().DurationVar(&f.timeout, "timeout", 20*time.Minute, "the longest that the run may take")
	command.Flags().DurationVar(&f.run.Grace, "grace-period", time.Minute, "how long a known fault may last, while nothing else progresses")
	command.Flags().BoolVar(&f.run.NoWait, "no-wait", false, "return once everything is applied")
	command.Flags().BoolVar(&f.run.Volumes, "delete-volumes", false, "also delete the volumes of what is removed, and the repositories of its Gitea users and organizations")
	return f
}

// outcome is what create -o json prints.
type outcome struct {
	// Outcome is healthy, applied, failed, invalid or interrupted.
	Outcome      string               `json:"outcome"`
	Cluster      string               `json:"cluster"`
	URLs         []workflow.Link      `json:"urls"`
	Applications []deploy.Application `json:"applications"`
	Steps        []progress.Timing    `json:"steps"`
	Problems     problem.List         `json:"problems,omitempty"`
	Error        string               `json:"error,omitempty"`
	// reach is the port to forward, where none is published.
	reach int
}

// execute does one run under the timeout. Its error ends with what the user should know next.
func (f *runFlags) execute(command *cobra.Command, request workflow.Request) (outcome, error) {
	timeout := f.timeout
	if f.timeout <= 0 || f.run.Grace <= 0 {
		request.Problems.Errorf(problem.Place{}, "--timeout and --grace-period must be more than zero")
		timeout = time.Minute
	}
	ctx, cancel := context.WithTimeout(command.Context(), timeout)
	defer cancel()
	display := f.global.display(command, f.least)
	run := f.run
	run.Request, run.Reporter, run.Binary = request, display, currentVersion().IdpbuilderVersion
	result, err := run.Execute(ctx)
	display.Close()

	o := outcome{Outcome: "healthy", Cluster: cmp.Or(request.Context, request.Name), reach: result.Reach, URLs: append([]workflow.Link{}, result.Links...), Applications: result.Applications,
		Steps: display.Timings(), Problems: result.Warnings}
	if run.NoWait {
		o.Outcome = "applied"
	}
	if err == nil {
		return o, nil
	}
	if _, explained := errors.AsType[*deploy.Failure](err); !explained && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("--timeout ran out after %s: %s", f.timeout, err.Error())
	}
	o.Outcome, o.Error = "failed", err.Error()
	problems, invalid := errors.AsType[problem.List](err)
	switch {
	case command.Context().Err() != nil:
		o.Outcome = "interrupted"
	case invalid:
		o.Outcome, o.Problems = "invalid", append(o.Problems, problems...).Sorted()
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
