package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// offlineTimeout bounds validate and render, which may fetch repositories and charts.
const offlineTimeout = 10 * time.Minute

// verdict is what validate -o json prints.
type verdict struct {
	Valid        bool         `json:"valid"`
	Packages     int          `json:"packages"`
	Applications int          `json:"applications"`
	Problems     problem.List `json:"problems"`
}

func newValidate(console *console) *cobra.Command {
	var strict, fetch bool
	command := &cobra.Command{
		Use:   "validate",
		Short: "Check packages, with no cluster",
		Long: `Plan as create would for a new cluster, and report every problem with its file and line.
Applications are checked against Argo CD's schema, and custom resources against the CRDs that the packages carry.`,
		Example: examples("idpbuilder validate -p ./platform --strict -o json"),
		Args:    packagesNeedAFlag,
	}
	flags := addRequestFlags(command)
	command.Flags().BoolVar(&strict, "strict", false, "count warnings, such as unknown fields, as errors")
	command.Flags().BoolVar(&fetch, "fetch", false,
		"also render outside charts and repositories, and check against their CRDs")
	output := addOutput(command, "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), offlineTimeout)
		defer cancel()
		draft, err := flags.buildOffline(ctx, console).Draft(ctx)
		if err != nil {
			return err
		}
		found := draft.Check(draft.Tree(ctx, fetch), fetch)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result := verdict{Packages: len(draft.Packages), Problems: append(problem.List{}, found.Problems...)}
		for _, pkg := range draft.Packages {
			result.Applications += len(pkg.Applications)
		}
		for i := range result.Problems {
			if strict {
				result.Problems[i].Severity = problem.Error
			}
		}
		flags.config.relocate(result.Problems)
		err = result.Problems.Err()
		if result.Valid = err == nil; output.value == "json" {
			console.report(draft.Notes, nil)
			return cmp.Or(err, printData(console.Out, "json", result))
		}
		if console.report(draft.Notes, result.Problems); err == nil {
			_, err = fmt.Fprintf(console.Out, "Valid: %s, %s.\n",
				plural(result.Packages, "package"), plural(result.Applications, "Application"))
		}
		return err
	}
	return command
}
