package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newDelete(global *globalOptions) *cobra.Command {
	var name, kubeContext string
	var force bool
	command := &cobra.Command{
		Use:     "delete [NAME]",
		Short:   "Delete a cluster, or take the platform off an existing one",
		Example: "  idpbuilder delete\n  idpbuilder delete staging\n  idpbuilder delete --kube-context team",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if kubeContext != "" && len(args) == 0 {
				return uninstall(command, global, workflow.Removal{Context: kubeContext, Force: force})
			} else if kubeContext != "" {
				return problem.New("both %s and --kube-context %s are given: name one cluster", args[0], kubeContext)
			}
			if len(args) == 1 {
				if command.Flags().Changed("name") && name != args[0] {
					return problem.New("both %s and --name %s are given: name one cluster", args[0], name)
				}
				name = args[0]
			}
			ctx, cancel := context.WithTimeout(command.Context(), 5*time.Minute)
			defer cancel()
			display := global.display(command, slog.LevelInfo)
			defer display.Close()
			existed, err := workflow.Delete(ctx, name, force, display)
			if err == nil && existed {
				display.Note("deleted the cluster " + name)
			} else if err == nil {
				display.Warn("there is no cluster " + name)
			}
			return err
		},
	}
	command.Flags().StringVar(&name, "name", settings.Default().Name, "the cluster's name")
	command.Flags().BoolVar(&force, "force", false, "delete a kind cluster that something else made; with --kube-context, leave the Applications' resources behind")
	addContext(command.Flags(), &kubeContext)
	return command
}

func uninstall(command *cobra.Command, global *globalOptions, removal workflow.Removal) error {
	ctx, cancel := context.WithTimeout(command.Context(), 15*time.Minute)
	defer cancel()
	display := global.display(command, slog.LevelInfo)
	defer display.Close()
	removal.Reporter = display
	existed, err := removal.Execute(ctx)
	switch {
	case err != nil && existed && !removal.Force:
		return advice{err, "The same command goes on from here. With --force, it leaves the Applications' resources behind."}
	case err != nil:
		return err
	case existed:
		display.Note("took the platform off the cluster of the context " + removal.Context)
	default:
		display.Warn("the cluster of the context " + removal.Context + " has no platform")
	}
	return nil
}
