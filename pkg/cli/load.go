package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newLoad(global *globalOptions) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:     "load IMAGE...",
		Short:   "Copy images from the container engine to every node",
		Example: "  docker build -t web:dev .\n  idpbuilder load web:dev",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, images []string) error {
			display := global.display(command, slog.LevelInfo)
			defer display.Close()
			return workflow.Load(command.Context(), name, images, display)
		},
	}
	command.Flags().StringVar(&name, "name", "", "the cluster's name (default: that of the current context)")
	return command
}
