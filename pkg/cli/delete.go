package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/platform"
	"github.com/idpbuilder/idpbuilder/pkg/internal/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/settings"
)

func newDelete(global *globalOptions) *cobra.Command {
	var name string
	var force bool
	command := &cobra.Command{
		Use:     "delete [NAME]",
		Short:   "Delete a cluster",
		Example: "  idpbuilder delete\n  idpbuilder delete staging",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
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
			existed, err := platform.Delete(ctx, name, force, display)
			if err == nil && existed {
				display.Note("deleted the cluster " + name)
			} else if err == nil {
				display.Warn("there is no cluster " + name)
			}
			return err
		},
	}
	command.Flags().StringVar(&name, "name", settings.Default().Name, "the cluster's name")
	command.Flags().BoolVar(&force, "force", false, "delete a kind cluster that something else made")
	return command
}
