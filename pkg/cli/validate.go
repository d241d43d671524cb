package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check/report"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// offlineTimeout bounds validate and render, which may fetch repositories and charts.
const offlineTimeout = 10 * time.Minute

// verdict is what validate -o json prints. Its lists are never null.
type verdict struct {
	Valid    bool `json:"valid"`
	Packages int  `json:"packages"`
	// Applications counts those that idpbuilder itself applies, ApplicationSets included.
	Applications int              `json:"applications"`
	Problems     problem.List     `json:"problems"`
	Silenced     int              `json:"silenced"`
	Checked      check.Counts     `json:"checked"`
	NotChecked   []check.Omission `json:"notChecked"`
}

type validateOptions struct {
	*requestFlags
	strict, fetch bool
	output        *choice
}

func newValidate(console *console) *cobra.Command {
	o := &validateOptions{}
	command := &cobra.Command{
		Use:   "validate",
		Short: "Check packages, with no cluster",
		Long: `Plan as create would for a new cluster, and report every problem with its file, its line and its rule.
Objects get the API server's verdict, Applications get Argo CD's, and what an object refers to must be made
by something. The result says how much was checked, and what was not.`,
		Example: examples(
			"idpbuilder validate -p ./platform --strict",
			"idpbuilder validate -p ./platform --ignore missing-secret:Secret/shop/db",
			"idpbuilder validate -p ./platform --fetch -o sarif > validate.sarif"),
		Args: packagesNeedAFlag,
		RunE: func(command *cobra.Command, _ []string) error { return o.validate(command.Context(), console) },
	}
	o.requestFlags = addRequestFlags(command)
	command.Flags().BoolVar(&o.strict, "strict", false, "count warnings, such as unknown fields, as errors")
	command.Flags().BoolVar(&o.fetch, "fetch", false,
		"also render outside charts and repositories, and check against their CRDs")
	o.output = addOutput(command, "text", "json", "junit", "sarif", "github")
	return command
}

func (o *validateOptions) validate(ctx context.Context, console *console) error {
	ctx, cancel := context.WithTimeout(ctx, offlineTimeout)
	defer cancel()
	request := o.buildOffline(ctx, console)
	request.Fetch = o.fetch
	draft, err := request.Draft(ctx)
	if err != nil {
		return err
	}
	rendered := draft.Tree(ctx, o.fetch)
	found := draft.Check(rendered, o.fetch)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if o.config.relocate(found.Problems); o.strict {
		found.Strict()
	}
	invalid := found.Problems.Err()
	result := verdict{
		Valid: invalid == nil, Packages: len(draft.Packages), Problems: append(problem.List{}, found.Problems...),
		Silenced: found.Silenced, Checked: found.Checked, NotChecked: append([]check.Omission{}, found.NotChecked...),
	}
	for _, pkg := range draft.Packages {
		result.Applications += len(pkg.Applications)
	}
	if o.output.value == "json" {
		console.report(draft.Notes, nil)
		return cmp.Or(invalid, printData(console.Out, "json", result))
	}
	console.report(draft.Notes, found.Problems)
	coverage := report.Coverage(found)
	if !o.fetch && slices.ContainsFunc(rendered, needsTheNetwork) {
		coverage += "\nAdd --fetch to check outside charts and repositories too."
	}
	if err := o.print(console.Out, found, result, coverage); invalid == nil {
		return err
	}
	return advice{invalid, coverage}
}

func needsTheNetwork(app tree.Application) bool {
	return strings.HasSuffix(app.Skipped, "needs the network")
}

func (o *validateOptions) print(out io.Writer, found check.Verdict, result verdict, coverage string) (err error) {
	switch {
	case o.output.value == "junit":
		return report.JUnit(out, found)
	case o.output.value == "sarif":
		return report.SARIF(out, found, currentVersion().IdpbuilderVersion)
	case o.output.value == "github":
		return report.GitHub(out, found)
	case result.Valid:
		applications := slices.DeleteFunc(found.Results, func(r check.Result) bool { return r.Kind != "Application" })
		_, err = fmt.Fprintf(out, "Valid: %s, %s.\n%s\n",
			plural(result.Packages, "package"), plural(len(applications), "Application"), coverage)
	}
	return err
}
