package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

type renderOptions struct {
	*requestFlags
	manifests, files bool
	outputDir        string
}

func newRender(console *console) *cobra.Command {
	o := &renderOptions{}
	command := &cobra.Command{
		Use:   "render",
		Short: "Print what would be applied, with no cluster",
		Long: `Print the Applications as create would apply them to a new cluster, after overrides, substitution and
patches. With --manifests, print what each one deploys instead. No other program is needed.`,
		Example: examples(
			"idpbuilder render --core-only -p examples/hello --manifests",
			"idpbuilder render --core-only --repo . --manifests",
			"idpbuilder render -p ./platform --output-dir out --files"),
		Args: packagesNeedAFlag,
		RunE: func(command *cobra.Command, _ []string) error { return o.render(command.Context(), console) },
	}
	o.requestFlags = addRequestFlags(command)
	command.Flags().BoolVar(&o.manifests, "manifests", false, "print what each Application deploys")
	command.Flags().StringVar(&o.outputDir, "output-dir", "", "write a file for each Application to this `directory`")
	command.Flags().BoolVar(&o.files, "files", false,
		"with --output-dir, also write each directory as it will be published")
	return command
}

func (o *renderOptions) render(ctx context.Context, console *console) error {
	if o.files && o.outputDir == "" {
		return problem.New("--files needs --output-dir")
	}
	ctx, cancel := context.WithTimeout(ctx, offlineTimeout)
	defer cancel()
	draft, err := o.buildOffline(ctx, console).DraftToPublish(ctx)
	if err != nil {
		return err
	}
	draft.CheckApplications()
	o.config.relocate(draft.Problems)
	if console.report(draft.Notes, draft.Problems); draft.Problems.Err() != nil {
		return draft.Problems.Err()
	}
	output, faults := draft.Output(ctx, o.manifests, o.files)
	if output == nil {
		return faults
	}
	console.report(nil, output.Warnings)
	if o.outputDir != "" {
		err = output.Write(o.outputDir)
	} else {
		err = output.Print(console.Out)
	}
	return cmp.Or(err, errors.Join(faults, incomplete(output)))
}

// incomplete is an error, so that a script does not take part of the output for the whole.
func incomplete(output *workflow.Output) error {
	if len(output.Skipped) == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be rendered\n\n  %s",
		plural(len(output.Skipped), "Application"), strings.Join(output.Skipped, "\n  "))
}
