package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newStop(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "stop [NAME]",
		Short:   "Stop a cluster, and keep all that is in it",
		Long:    "Stop the cluster's pods and then its nodes, which frees their memory and ports. start brings it back.",
		Example: examples("idpbuilder stop", "idpbuilder stop staging"),
		Args:    cobra.MaximumNArgs(1),
	}
	cluster := addClusterFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := cluster.chooseWith(console, args); err != nil {
			return err
		}
		display := console.display(slog.LevelInfo)
		defer display.Close()
		ctx, cancel := context.WithTimeout(command.Context(), 10*time.Minute)
		defer cancel()
		wasRunning, err := workflow.Stop(ctx, cluster.Name, display)
		switch {
		case err != nil:
		case wasRunning:
			display.Note("stopped the cluster " + cluster.Name + ": `" + cluster.commandLine("start") + "` brings it back")
		default:
			display.Note("the cluster " + cluster.Name + " is stopped already")
		}
		return err
	}
	return command
}

func newStart(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "start [NAME]",
		Short: "Bring a stopped cluster back",
		Long: `Start the cluster's nodes, after stop or a reboot, and wait until all of the platform is healthy again.
It reads no package, and deploys no edit.`,
		Example: examples("idpbuilder start", "idpbuilder start staging"),
		Args:    cobra.MaximumNArgs(1),
	}
	flags := addStartFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := flags.chooseWith(console, args); err != nil {
			return err
		}
		return flags.start(command.Context(), console)
	}
	return command
}

// startFlags are the flags of start, reset and snapshot restore.
type startFlags struct {
	*clusterFlags
	pass   workflow.Pass
	report *reportFlags
}

func addStartFlags(command *cobra.Command) *startFlags {
	f := &startFlags{clusterFlags: addClusterFlags(command.Flags())}
	addWaitFlags(command.Flags(), &f.pass)
	f.report = addReportFlags(command)
	return f
}

func (f *startFlags) start(ctx context.Context, console *console) error {
	return f.run(ctx, console, inFull, (*workflow.Pass).Start)
}

// run shows all the progress of a job, and of its end as much as summary says.
func (f *startFlags) run(
	ctx context.Context, console *console, summary slog.Level,
	job func(*workflow.Pass, context.Context) (*workflow.Result, error),
) error {
	pass := newPass(f.flags, f.pass, workflow.Request{Name: f.Name, Context: f.Context})
	f.report.check(&pass.Problems)
	view := beginRun(console, f.clusterFlags, false, inFull)
	pass.Reporter = view
	result, err := job(pass, ctx)
	outcome, err := view.end(ctx, result, err)
	return f.report.print(console, f.clusterFlags, summary, outcome, err)
}
