package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newLoad(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "load IMAGE...",
		Short:   "Copy images from the container engine to every node",
		Example: examples("docker build -t web:dev .", "idpbuilder load web:dev"),
		Args:    cobra.MinimumNArgs(1),
	}
	cluster := addGuessingFlags(command.Flags())
	command.RunE = func(command *cobra.Command, images []string) error {
		if err := cluster.choose(console); err != nil {
			return err
		}
		display := console.display(slog.LevelInfo)
		defer display.Close()
		return workflow.Load(command.Context(), cluster.Name, images, display)
	}
	return command
}
