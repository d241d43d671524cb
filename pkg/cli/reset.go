package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newReset(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "reset APP...",
		Short: "Make an Application's objects anew",
		Long: `Delete an Application's objects, have Argo CD make them again with its hooks, and wait until it is healthy.
That is the way past a field that cannot be changed. It reads no package, and deploys no edit.
Volumes, namespaces and CRDs stay. APP may also be an ApplicationSet or a package.`,
		Example: examples("idpbuilder reset shop-staging", "idpbuilder reset shop --delete-volumes"),
		Args:    cobra.MinimumNArgs(1),
	}
	flags := addStartFlags(command)
	flags.addContext()
	command.Flags().BoolVar(&flags.pass.Volumes, "delete-volumes", false, "delete its volumes too, and so their data")
	command.RunE = func(command *cobra.Command, names []string) error {
		if err := flags.choose(console); err != nil {
			return err
		}
		reset := func(pass *workflow.Pass, ctx context.Context) (*workflow.Result, error) {
			return pass.Reset(ctx, names)
		}
		return flags.run(command.Context(), console, inOneLine, reset)
	}
	return command
}
