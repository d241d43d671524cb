package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/platform"
	"github.com/idpbuilder/idpbuilder/pkg/internal/settings"
)

type createOptions struct {
	*requestFlags
	*runFlags
	output *choice
	noExit bool
}

func newCreate(global *globalOptions) *cobra.Command {
	o := &createOptions{}
	command := &cobra.Command{
		Use:   "create",
		Short: "Make the platform, or bring it up to date",
		Long: `Make a kind cluster with Argo CD, Gitea and an ingress, apply the reference implementation and
your packages, and wait until all of it is healthy.

Run it again to add packages or to deploy changes. The cluster remembers packages and settings:
a flag that is absent never resets one.`,
		Example: `  idpbuilder create --package-dir examples/hello
  idpbuilder create --core-only -p https://github.com/cnoe-io/stacks//basic/package1
  idpbuilder create -p builtin:localstack --set provider-aws.region=eu-west-1`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.create(command) },
	}
	o.requestFlags = addRequestFlags(command)
	o.addNodeFlags()
	o.runFlags = addRunFlags(command, global)
	flags := command.Flags()
	flags.BoolVar(&o.run.Recreate, "recreate", false, "delete the cluster first, with all that it remembers")
	flags.BoolVar(&o.run.Prune, "prune", false, "remove the packages that this run does not name")
	flags.BoolVar(&o.run.Upgrade, "upgrade", false, "move the cluster to this binary's components and built-in packages")
	flags.BoolVarP(&o.noExit, "no-exit", "n", false, "keep running, and deploy each change to a local package")
	o.output = addOutput(command, "text", "json")
	return command
}

func (o *createOptions) create(command *cobra.Command) error {
	request := o.build(command.Context())
	result, err := o.once(command, request)
	if !o.noExit || result.Outcome == "invalid" || len(result.URLs) == 0 || command.Context().Err() != nil {
		return err
	}
	watcher, watchErr := platform.NewWatcher()
	if watchErr != nil {
		return watchErr
	}
	defer watcher.Close()
	o.run.Recreate = false
	for {
		if err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
		}
		if err := watcher.Add(result.directories...); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "Watching the packages for changes. Ctrl-C ends that, and leaves the cluster running.")
		if waitErr := watcher.Wait(command.Context()); command.Context().Err() != nil {
			return err
		} else if waitErr != nil {
			return waitErr
		}
		if result, err = o.once(command, request); command.Context().Err() != nil {
			return err
		}
	}
}

func (o *createOptions) once(command *cobra.Command, request platform.Request) (outcome, error) {
	result, err := o.execute(command, request)
	if o.output.value == "json" {
		return result, cmp.Or(err, printData(command.OutOrStdout(), "json", result))
	}
	if err != nil {
		return result, err
	}
	return result, printSummary(command.OutOrStdout(), result)
}

func printSummary(out io.Writer, result outcome) error {
	headline := "The platform is ready."
	if result.Outcome == "applied" {
		headline = "Everything is applied. `idpbuilder get packages` shows what is healthy."
	}
	for _, app := range result.Applications {
		if app.State == deploy.StateManual {
			headline += fmt.Sprintf("\nApplication %s has no automated sync, and is waiting for a manual one.", app.Name)
		}
	}
	lines := [][]string{}
	for _, link := range result.URLs {
		lines = append(lines, []string{"  " + link.Name, link.URL})
	}
	secrets := "idpbuilder get secrets"
	if result.Cluster != settings.Default().Name {
		secrets += " --name " + result.Cluster
	}
	if _, err := fmt.Fprintf(out, "\n%s\n\n", headline); err != nil {
		return err
	}
	return printColumns(out, append(lines, nil, []string{"Passwords: " + secrets}))
}
