package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/scaffold"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newPackage(console *console) *cobra.Command {
	return group(
		&cobra.Command{
			Use: "package", Short: "List, remove and start packages", Example: examples("idpbuilder package list"),
		},
		newPackageList(console), newPackageRemove(console), newPackageInit(console), newPackageSchema(console))
}

func newPackageList(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "list",
		Short:   "Show the built-in packages, and those that the cluster has",
		Example: examples("idpbuilder package list -o json"),
		Args:    cobra.NoArgs,
	}
	output := addOutput(command, "table", "json", "yaml")
	cluster := addReadingFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
		defer cancel()
		typed := cluster.Name+cluster.Context != ""
		if err := cluster.choose(console); err != nil {
			return err
		}
		platform, err := cluster.openChosen(ctx, console)
		if err != nil && typed {
			return err
		} else if err != nil { // the list is of use before the first create, too
			console.say("note: showing only what is built in, because %v", err)
		}
		rows, err := workflow.List(platform)
		if err != nil {
			return err
		}
		const header = "NAME SOURCE DEFAULT INSTALLED DESCRIPTION"
		yes := map[bool]string{true: "yes", false: "no"}
		return printRows(console.Out, output.value, rows, header, func(l workflow.Listing) []string {
			return []string{l.Name, l.Source, yes[l.Default], yes[l.Installed], l.Description}
		})
	}
	return command
}

func newPackageInit(console *console) *cobra.Command {
	return &cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small working package",
		Example: examples("idpbuilder package init shop && idpbuilder create -p shop"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name, err := scaffold.Write(args[0])
			if err == nil {
				console.say("Wrote the package %s. Deploy it with: idpbuilder create -p %q", name, args[0])
			}
			return err
		},
	}
}

func newPackageSchema(console *console) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of the Package document",
		Example: examples("idpbuilder package schema > package.schema.json"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := spec.Schema()
			if err == nil {
				_, err = console.Out.Write(schema)
			}
			return err
		},
	}
}
