package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

type testFlags struct {
	*requestFlags
	pass        workflow.Pass
	test        workflow.Test
	from, junit string
	output      *choice
	snapshot    snapshotFlag
}

func newTest(console *console, args []string) *cobra.Command {
	command := &cobra.Command{
		Use:   "test",
		Short: "Deploy, and run the packages' and charts' tests",
		Long: `Deploy as create does, and wait until all is healthy. Then check the packages' links, and run the Jobs
that they name as their tests and the test hooks of their charts.

With --from, rehearse the upgrade: deploy that revision to a new cluster, move it to the working copy, run the
tests, and delete the cluster. That finds what a fresh install hides, such as a changed selector.`,
		Example: examples(
			"idpbuilder test --core-only -p examples/hello --junit report.xml",
			"idpbuilder test --only crossplane",
			"idpbuilder test --core-only -p ./shop --from origin/main"),
		Args: packagesNeedAFlag,
	}
	f, flags := &testFlags{requestFlags: addRequestFlags(command)}, command.Flags()
	f.addNodeFlags()
	flags.DurationVar(&f.pass.Timeout, "timeout", 20*time.Minute,
		"the longest that a deployment may take (the default does not run out while an image is being pulled)")
	flags.DurationVar(&f.pass.Grace, "grace-period", time.Minute,
		"how long a known fault may last, while nothing else progresses")
	flags.DurationVar(&f.test.TestTimeout, "test-timeout", 5*time.Minute, "the longest that one test may take")
	flags.StringSliceVar(&f.test.Only, "only", nil,
		"run only the tests of these packages, Applications or files: `names` or globs")
	flags.StringVar(&f.from, "from", "",
		"rehearse the upgrade from this Git `revision`, on a new cluster (REF... is the merge base with REF)")
	f.snapshot.add(command)
	flags.BoolVar(&f.test.Keep, "keep", false, "keep what the tests have made, and the cluster of --from")
	flags.StringVar(&f.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	flags.StringVar(&f.test.Bundle, "bundle", "", "after a failure, save events and logs in this `directory`")
	f.output = addOutput(command, "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) error { return f.run(command.Context(), console, args) }
	return command
}

func (f *testFlags) run(ctx context.Context, console *console, args []string) error {
	named, fixedPort := isTyped(f.flags, "name"), f.flags.Changed("port") // before the file of flags gives them
	release, err := f.snapshot.open(f.clusterFlags, &f.pass)
	if err != nil {
		return err
	}
	defer release()
	request := f.build(ctx)
	if err := checkWritable("--junit", f.junit); err != nil {
		return err
	}
	stages := &stageView{console: console}
	test := f.test
	test.Pass, test.Stage = newPass(f.flags, f.pass, request), stages.begin

	var report testReport
	if f.flags.Changed("from") {
		if !named && test.Snapshot != nil {
			test.Name = test.Snapshot.Cluster()
		} else if !named {
			test.Name = workflow.RehearsalName()
		}
		report, err = f.rehearse(ctx, args, workflow.Rehearsal{Test: test, FixedPort: fixedPort})
	} else {
		console.note(f.notice())
		test.OrInstalled = true
		report.Tests, err = test.Execute(ctx)
	}
	stages.end()
	report.Cluster = cmp.Or(test.Context, test.Name)
	if report.From != "" && test.Keep && len(report.Tests) > 0 {
		console.say("note: the cluster is kept: `idpbuilder delete %s` deletes it", test.Name)
	}
	err = report.conclude(ctx, f.config.blame(err))
	return cmp.Or(errors.Join(report.print(console.Out, f.output.value), report.writeJUnit(f.junit)), err)
}

func (f *testFlags) rehearse(ctx context.Context, args []string, r workflow.Rehearsal) (report testReport, err error) {
	if f.from == "" { // as an unset shell variable gives
		return report, problem.New("--from: name a branch, a tag or a commit")
	} else if f.Context != "" {
		return report, problem.New("--from makes a cluster of its own, so it cannot go with --kube-context")
	}
	r.Base = &workflow.Base{Ref: f.from}
	defer r.Base.Close()
	if r.Before, err = f.buildAt(ctx, args, r.Base); err != nil {
		return report, fmt.Errorf("--from: %w", err)
	}
	report.From = r.Revision()
	report.Tests, err = r.Execute(ctx)
	return report, err
}

// stageView gives each stage a display of its own, since two deployments have rows of the same names.
type stageView struct {
	console *console
	display *progress.Display
}

func (v *stageView) begin(title string) progress.Reporter {
	if v.end(); v.console.level() <= slog.LevelInfo {
		v.console.say("==> %s", title)
	}
	v.display = v.console.display(slog.LevelInfo)
	return v.display
}

func (v *stageView) end() {
	if v.display != nil {
		v.display.Close()
	}
}
