package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newSnapshot(console *console) *cobra.Command {
	return group(&cobra.Command{
		Use:   "snapshot",
		Short: "Keep a cluster's state, and go back to it",
		Long: `A snapshot holds a cluster's objects and volumes, and so its passwords and keys too.
It has a name, under which it is kept in ~/.idpbuilder/snapshots, or is a file, written with a / or a . in it.`,
		Example: examples("idpbuilder snapshot save seeded", "idpbuilder snapshot restore seeded"),
	}, newSnapshotSave(console), newSnapshotRestore(console), newSnapshotList(console), newSnapshotDelete(console))
}

func newSnapshotSave(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "save [SNAPSHOT]",
		Short:   "Save the state of a running cluster",
		Long:    "Pause the cluster's pods while its state is copied, and print the snapshot's name.",
		Example: examples("idpbuilder snapshot save seeded", "idpbuilder snapshot save --force ./cache/platform.snapshot"),
		Args:    cobra.MaximumNArgs(1),
	}
	cluster := addClusterFlags(command.Flags())
	force := command.Flags().Bool("force", false, "replace an earlier snapshot of this name, or the file")
	command.RunE = func(command *cobra.Command, args []string) error {
		if slices.Contains(args, "") { // as an unset shell variable gives
			return problem.New("the snapshot's name is empty: give one, or leave it out")
		} else if err := cluster.choose(console); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(command.Context(), time.Hour)
		defer cancel()
		display := console.display(slog.LevelInfo)
		saved, err := workflow.Save{
			Cluster: cluster.Name, As: strings.Join(args, ""), Force: *force,
			Binary: currentVersion().IdpbuilderVersion, Reporter: display,
		}.Execute(ctx)
		if display.Close(); err != nil {
			return err
		}
		console.note(fmt.Sprintf("saved %s in %s. It holds the cluster's passwords and keys: keep it as private as those",
			byteSize(saved.Bytes), saved.Path))
		_, err = fmt.Fprintln(console.Out, saved.Name)
		return err
	}
	return command
}

func newSnapshotRestore(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "restore SNAPSHOT",
		Short: "Put a cluster back as a snapshot has it",
		Long: `Replace the cluster that the snapshot was taken of, or make it if it is gone, and wait until it is healthy.
All that has changed in it since is lost. The snapshot is checked first.`,
		Example:           examples("idpbuilder snapshot restore seeded", "idpbuilder snapshot restore ./platform.snapshot"),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSnapshots,
	}
	flags := addStartFlags(command)
	command.Flags().Lookup("name").DefValue = ""
	command.Flags().Lookup("name").Usage = "refuse a snapshot of any other cluster than this, or that in " + configName
	command.RunE = func(command *cobra.Command, args []string) error {
		release, err := openSnapshot(args[0], flags.clusterFlags, &flags.pass)
		if err != nil {
			return err
		}
		defer release()
		if err := flags.choose(console); err != nil {
			return err
		}
		return flags.start(command.Context(), console)
	}
	return command
}

func newSnapshotList(console *console) *cobra.Command {
	command := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "Show the snapshots that have names",
		Example: examples("idpbuilder snapshot list"), Args: cobra.NoArgs,
	}
	output := addOutput(command, "table", "json", "yaml")
	command.RunE = func(*cobra.Command, []string) error {
		rows, err := workflow.ListSnapshots()
		if err != nil {
			return err
		}
		return printRows(console.Out, output.value, rows, "NAME CLUSTER AGE SIZE PACKAGES", func(s workflow.Saved) []string {
			if s.Error != "" {
				console.say("warning: %s", s.Error)
				return []string{s.Name, "(unreadable)", "", byteSize(s.Bytes), ""}
			}
			age := duration.ShortHumanDuration(time.Since(s.Created))
			return []string{s.Name, s.Cluster, age, byteSize(s.Bytes), strings.Join(s.Packages, ",")}
		})
	}
	return command
}

func newSnapshotDelete(console *console) *cobra.Command {
	return &cobra.Command{
		Use: "delete SNAPSHOT...", Aliases: []string{"rm"}, Short: "Delete snapshots",
		Example: examples("idpbuilder snapshot delete seeded"), Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSnapshots,
		RunE: func(_ *cobra.Command, names []string) error {
			err := workflow.DeleteSnapshots(names)
			if err == nil {
				console.note("deleted " + strings.Join(names, ", "))
			}
			return err
		},
	}
}

func completeSnapshots(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	rows, _ := workflow.ListSnapshots() // Files are still offered.
	for _, row := range rows {
		names = append(names, row.Name)
	}
	return names, cobra.ShellCompDirectiveDefault
}

// snapshotFlag is --from-snapshot.
type snapshotFlag struct{ name string }

func (s *snapshotFlag) add(command *cobra.Command) {
	command.Flags().StringVar(&s.name, "from-snapshot", "",
		"start from this `snapshot`, a name or a file, and apply only what differs")
	_ = command.RegisterFlagCompletionFunc("from-snapshot", completeSnapshots) // the flag exists
}

// open gives a pass the snapshot, if one is named. It comes before the file of flags is read.
func (s *snapshotFlag) open(cluster *clusterFlags, pass *workflow.Pass) (release func(), err error) {
	if !cluster.flags.Changed("from-snapshot") {
		return func() {}, nil
	}
	return openSnapshot(s.name, cluster, pass)
}

func openSnapshot(name string, cluster *clusterFlags, pass *workflow.Pass) (release func(), err error) {
	if pass.Snapshot, err = workflow.OpenSnapshot(name); err != nil {
		return nil, err
	}
	cluster.defaultTo(pass.Snapshot)
	return pass.Snapshot.Close, nil
}
