package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newLoad(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "load IMAGE...",
		Short: "Copy images from the container engine to every node",
		Long: `Copy images to every node, restart the Deployments, StatefulSets and DaemonSets that run an earlier image
of the same name, and wait until their new pods are ready.`,
		Example: examples("docker build -t web:dev .", "idpbuilder load web:dev"),
		Args:    cobra.MinimumNArgs(1),
	}
	cluster := addGuessingFlags(command.Flags())
	var flags workflow.Pass
	addWaitFlags(command.Flags(), &flags)
	noRestart := command.Flags().Bool("no-restart", false, "leave the pods as they are")
	command.RunE = func(command *cobra.Command, images []string) error {
		if err := cluster.choose(console); err != nil {
			return err
		}
		pass := newPass(command.Flags(), flags, workflow.Request{Name: cluster.Name})
		display := console.display(slog.LevelInfo)
		defer display.Close()
		pass.Reporter = display
		return workflow.Load{Pass: pass, Images: images, NoRestart: *noRestart}.Execute(command.Context())
	}
	return command
}
