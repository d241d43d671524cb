package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newDelete(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "delete [NAME]",
		Short: "Delete a cluster, or take the platform off an existing one",
		Long: `Delete the kind cluster that is named here, or else in idpbuilder.yaml, or else localdev.
With --kube-context, take the platform off that cluster, and leave the cluster itself.`,
		Example: examples("idpbuilder delete", "idpbuilder delete staging", "idpbuilder delete --kube-context team"),
		Args:    cobra.MaximumNArgs(1),
	}
	cluster := addClusterFlags(command.Flags())
	cluster.addContext()
	force := command.Flags().Bool("force", false,
		"delete a kind cluster that something else made; with --kube-context, leave the Applications' resources behind")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := cluster.chooseWith(console, args); err != nil {
			return err
		}
		display := console.display(slog.LevelInfo)
		defer display.Close()
		removal := workflow.Removal{Name: cluster.Name, Context: cluster.Context, Force: *force, Reporter: display}
		if cluster.Context != "" {
			return uninstall(command.Context(), removal)
		}
		return deleteCluster(command.Context(), removal)
	}
	return command
}

// setName takes an argument for --name, unless the flags name another cluster.
func (f *clusterFlags) setName(name string) error {
	if f.Context != "" {
		return problem.New("both %s and --kube-context %s are given: name one cluster", name, f.Context)
	} else if f.flags.Changed("name") && f.Name != name {
		return problem.New("both %s and --name %s are given: name one cluster", name, f.Name)
	}
	return f.flags.Set("name", name)
}

func deleteCluster(ctx context.Context, removal workflow.Removal) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	existed, err := removal.Execute(ctx)
	switch {
	case err != nil:
		return err
	case existed:
		removal.Reporter.Note("deleted the cluster " + removal.Name)
	default:
		removal.Reporter.Warn("there is no cluster " + removal.Name)
	}
	return nil
}

func uninstall(ctx context.Context, removal workflow.Removal) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	existed, err := removal.Execute(ctx)
	switch {
	case err != nil && existed && !removal.Force:
		return advice{err, "The same command goes on from here. With --force, it leaves the Applications' resources behind."}
	case err != nil:
		return err
	case existed:
		removal.Reporter.Note("took the platform off the cluster of the context " + removal.Context)
	default:
		removal.Reporter.Warn("the cluster of the context " + removal.Context + " has no platform")
	}
	return nil
}
