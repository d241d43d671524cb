package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

type createOptions struct {
	*requestFlags
	*runFlags
	output          *choice
	noExit, timings bool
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
	o.addFlags(command, global)
	command.Flags().BoolVarP(&o.noExit, "no-exit", "n", false, "keep running, and deploy each change to a local package, as dev does")
	return command
}

func (o *createOptions) addFlags(command *cobra.Command, global *globalOptions) {
	o.requestFlags = addRequestFlags(command)
	o.addNodeFlags()
	o.runFlags = addRunFlags(command, global)
	flags := command.Flags()
	flags.BoolVar(&o.run.Recreate, "recreate", false, "delete the cluster first, with all that it remembers")
	flags.BoolVar(&o.run.Prune, "prune", false, "remove the packages that this run does not name")
	flags.BoolVar(&o.run.Upgrade, "upgrade", false, "move the cluster to this binary's components and built-in packages")
	flags.BoolVar(&o.timings, "timings", false, "print where the run's time went")
	o.output = addOutput(command, "text", "json")
}

func (o *createOptions) create(command *cobra.Command) error {
	request := o.build(command.Context())
	if o.noExit {
		return o.watch(command, request)
	}
	_, err := o.once(command, request)
	return err
}

func (o *createOptions) once(command *cobra.Command, request workflow.Request) (outcome, error) {
	result, err := o.execute(command, request)
	if o.timings {
		lines := [][]string{{"STEP", "START", "TOOK"}}
		for _, step := range result.Steps {
			lines = append(lines, []string{step.Name, fmt.Sprintf("%5.1fs", step.Start), fmt.Sprintf("%5.1fs", step.Seconds)})
		}
		err = cmp.Or(err, printColumns(os.Stderr, lines))
	}
	if o.output.value == "json" {
		return result, cmp.Or(err, printData(command.OutOrStdout(), "json", result))
	}
	if err != nil {
		return result, err
	}
	return result, printSummary(command.OutOrStdout(), result, request.Context)
}

func printSummary(out io.Writer, result outcome, context string) error {
	headline := "The platform is ready."
	if result.Outcome == "applied" {
		headline = "Everything is applied. `idpbuilder status` shows what is healthy."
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
	if context != "" {
		secrets += " --kube-context " + context
	} else if result.Cluster != settings.Default().Name {
		secrets += " --name " + result.Cluster
	}
	if result.reach != 0 {
		headline += fmt.Sprintf("\nNo port is published. The links work while this runs:\n\n  kubectl --context %s -n %s port-forward service/%s %d",
			context, core.NamespaceOf(core.Ingress), core.IngressService, result.reach)
	}
	if _, err := fmt.Fprintf(out, "\n%s\n\n", headline); err != nil {
		return err
	}
	return printColumns(out, append(lines, nil, []string{"Passwords: " + secrets}))
}
