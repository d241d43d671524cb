package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newPackageRemove(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "remove NAME...",
		Short: "Remove packages and all that they contributed",
		Long: `Remove packages: their Applications with their resources, their repositories, DNS zones and patches.
Volumes stay unless --delete-volumes is given. A package that another requires is refused,
and what a removed package requires stays installed.`,
		Example: examples("idpbuilder package remove localstack"),
		Args:    cobra.MinimumNArgs(1),
	}
	cluster := addClusterFlags(command.Flags())
	cluster.addContext()
	var flags workflow.Pass
	addRunFlags(command.Flags(), &flags)
	command.RunE = func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		if err := cluster.choose(console); err != nil {
			return err
		}
		pass := newPass(command.Flags(), flags, workflow.Request{Name: cluster.Name, Context: cluster.Context})
		view := beginRun(console, cluster, pass.NoWait, inFull)
		pass.Remove, pass.Existing, pass.Reporter = names, true, view
		result, left, err := pass.RemovePackages(ctx)
		if _, err := view.end(ctx, result, err); err != nil {
			return err
		}
		console.say("Removed %s.", strings.Join(names, ", "))
		for _, requirement := range left {
			console.note(staysInstalled(requirement, cluster))
		}
		return nil
	}
	return command
}

func staysInstalled(requirement workflow.Requirement, cluster *clusterFlags) string {
	text := fmt.Sprintf("the requirement %s stays installed", requirement.Name)
	if users := requirement.StillRequiredBy; len(users) > 0 {
		return text + ", for " + strings.Join(users, ", ")
	}
	return fmt.Sprintf("%s; `%s` takes it away", text, cluster.commandLine("package remove "+requirement.Name))
}
