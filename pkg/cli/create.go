package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newCreate(console *console, args []string) *cobra.Command {
	command := &cobra.Command{
		Use:   "create",
		Short: "Make the platform, or bring it up to date",
		Long: `Make a kind cluster with Argo CD, Gitea and an ingress, apply the reference implementation and
your packages, and wait until all of it is healthy.

Run it again to add packages or to deploy changes. The cluster remembers packages and settings:
a flag that is absent never resets one.`,
		Example: examples(
			"idpbuilder create --package-dir examples/hello",
			"idpbuilder create --core-only --repo . --as staging",
			"idpbuilder create --core-only -p https://github.com/cnoe-io/stacks//basic/package1",
			"idpbuilder create -p builtin:localstack --set provider-aws.region=eu-west-1"),
		Args: packagesNeedAFlag,
	}
	flags := addCreateFlags(command)
	noExit := command.Flags().BoolP("no-exit", "n", false,
		"keep running, and deploy each change to a local package, as dev does")
	var from snapshotFlag
	from.add(command)
	dryRun := addDryRun(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *dryRun && (*noExit || command.Flags().Changed("from-snapshot")) {
			return problem.New("--dry-run cannot go with --no-exit or --from-snapshot")
		} else if *dryRun {
			return flags.dryRun(command.Context(), console)
		}
		release, err := from.open(flags.clusterFlags, &flags.pass)
		if err != nil {
			return err
		}
		defer release()
		if *noExit {
			return develop(command, args, console, flags, nil)
		}
		return flags.runOnce(command.Context(), console, inFull)
	}
	return command
}

func newSync(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "sync",
		Short: "Deploy the local packages' changes once",
		Long: `Do one pass of dev on a cluster that exists, and exit.
With no package named, it deploys the installed packages that came from this machine, and fails if one has moved.`,
		Example: examples("idpbuilder sync", "idpbuilder sync -p ./shop"),
		Args:    packagesNeedAFlag,
	}
	flags := addCreateFlags(command)
	flags.pass.Existing, flags.pass.OrInstalled = true, true
	dryRun := addDryRun(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *dryRun {
			return flags.dryRun(command.Context(), console)
		}
		return flags.runOnce(command.Context(), console, inOneLine)
	}
	return command
}

// How much of a run is shown, as the least level of its progress.
const (
	inFull    = slog.LevelInfo
	inOneLine = slog.LevelWarn
)

// createFlags are the flags of create, sync and dev.
type createFlags struct {
	*requestFlags
	pass   workflow.Pass
	report *reportFlags
}

func addCreateFlags(command *cobra.Command) *createFlags {
	f, flags := &createFlags{requestFlags: addRequestFlags(command)}, command.Flags()
	f.addNodeFlags()
	addRunFlags(flags, &f.pass)
	flags.BoolVar(&f.pass.Recreate, "recreate", false, "delete the cluster first, with all that it remembers")
	flags.BoolVar(&f.pass.Prune, "prune", false, "remove the packages that this run does not name")
	flags.BoolVar(&f.pass.Upgrade, "upgrade", false, "move the cluster to this binary's components and built-in packages")
	f.addBuildFlags()
	f.report = addReportFlags(command)
	return f
}

func (f *createFlags) buildPass(ctx context.Context) *workflow.Pass {
	request := f.build(ctx) // first, since the file of flags may set the timeout
	f.report.check(&request.Problems)
	return newPass(f.flags, f.pass, request)
}

func (f *createFlags) runOnce(ctx context.Context, console *console, detail slog.Level) error {
	pass := f.buildPass(ctx)
	console.note(f.notice())
	view := beginRun(console, f.clusterFlags, pass.NoWait, detail)
	pass.Reporter = view
	result, err := pass.Execute(ctx)
	outcome, err := view.end(ctx, result, err)
	return f.report.print(console, f.clusterFlags, detail, outcome, err)
}
