package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/scaffold"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newPackage(global *globalOptions) *cobra.Command {
	return group("package", "List, remove and start packages", newPackageList(), newPackageRemove(global), newPackageInit(), newPackageSchema())
}

func newPackageList() *cobra.Command {
	var locator workflow.Locator
	command := &cobra.Command{Use: "list", Short: "Show the built-in packages, and those that the cluster has", Args: cobra.NoArgs}
	output := addOutput(command, "table", "json", "yaml")
	addLocator(command.Flags(), &locator)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
		defer cancel()
		p, err := locator.Open(ctx)
		if err != nil && locator.Name+locator.Context != "" {
			return err
		} else if err != nil {
			fmt.Fprintln(os.Stderr, "note: showing only what is built in, because", err)
			p = nil
		}
		rows, err := workflow.List(p)
		if err != nil {
			return err
		}
		yes := map[bool]string{true: "yes", false: "no"}
		return printRows(command.OutOrStdout(), output.value, rows, "NAME SOURCE DEFAULT INSTALLED DESCRIPTION", func(l workflow.Listing) []string {
			return []string{l.Name, l.Source, yes[l.Default], yes[l.Installed], l.Description}
		})
	}
	return command
}

func newPackageRemove(global *globalOptions) *cobra.Command {
	var request workflow.Request
	command := &cobra.Command{
		Use:   "remove NAME...",
		Short: "Remove packages and all that they contributed",
		Long: `Remove packages: their Applications with their resources, their repositories, DNS zones and patches.
Volumes stay unless --delete-volumes is given. A package that another requires is refused.`,
		Example: "  idpbuilder package remove localstack",
		Args:    cobra.MinimumNArgs(1),
	}
	command.Flags().StringVar(&request.Name, "name", settings.Default().Name, "the cluster's name")
	addContext(command.Flags(), &request.Context)
	flags := addRunFlags(command, global)
	command.RunE = func(command *cobra.Command, args []string) error {
		flags.run.Remove, flags.run.Existing = args, true
		if _, err := flags.execute(command, request); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Removed %s.\n", strings.Join(args, ", "))
		return nil
	}
	return command
}

func newPackageInit() *cobra.Command {
	return &cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small working package",
		Example: "  idpbuilder package init shop && idpbuilder create -p shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name, err := scaffold.Write(args[0])
			if err == nil {
				fmt.Fprintf(os.Stderr, "Wrote the package %s. Deploy it with: idpbuilder create -p %q\n", name, args[0])
			}
			return err
		},
	}
}

func newPackageSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the Package document",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			schema, err := spec.Schema()
			if err == nil {
				_, err = command.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
