package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff/format"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

type diffOptions struct {
	*requestFlags
	workflow.Comparing
	base                   string
	live                   bool
	output                 *choice
	reports                []string
	maxSize                int
	exitCode, failOnDanger bool
}

// differences ends a command with exit code 1, and has nothing more to say.
type differences struct{}

func (differences) Error() string { return "there are differences" }

func newDiff(console *console, args []string) *cobra.Command {
	o := &diffOptions{}
	command := &cobra.Command{
		Use:   "diff",
		Short: "Show what a change does to the cluster, and what is dangerous in it",
		Long: `Render the working copy and a base revision, and compare their Applications and objects as data. This needs no
cluster. The report opens with the dangers, and never shows a Secret's values.
The exit code is 0 whether or not anything has changed.`,
		Example: examples(
			"idpbuilder diff --repo .",
			"idpbuilder diff -p ./platform --base v1.4.0 -o markdown --report diff.html",
			"idpbuilder diff -p ./platform --live"),
		Args: packagesNeedAFlag,
	}
	o.requestFlags, o.Tell = addRequestFlags(command), console.report
	o.addContext()
	flags := command.Flags()
	flags.StringVar(&o.base, "base", "",
		"compare with this `revision`, or by REF... with its merge base (default: the merge base with the default branch)")
	flags.BoolVar(&o.live, "live", false, "compare with the running cluster")
	flags.BoolVar(&o.All, "all", false, "also render and check the Applications that the change cannot reach")
	o.output = addOutput(command, "text", "json", "markdown", "html")
	flags.StringArrayVar(&o.reports, "report", nil,
		"also write a `file` that ends in .txt, .json, .md or .html (repeatable)")
	flags.IntVarP(&o.Context, "unified", "U", 3, "the `number` of unchanged lines around each change")
	flags.IntVar(&o.maxSize, "max-size", format.CommentSize, "the most `characters` that Markdown may have")
	flags.BoolVar(&o.exitCode, "exit-code", false,
		"exit 1 if anything differs or could not be compared, and 2 on any error")
	flags.BoolVar(&o.failOnDanger, "fail-on-danger", false, "exit 1 if there is a danger, and 2 on any error")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), offlineTimeout)
		defer cancel()
		report, err := o.compare(ctx, console, args)
		if err == nil {
			err = o.write(console, report)
		}
		_, badInput := errors.AsType[problem.List](err)
		switch {
		case err != nil && !badInput && (o.exitCode || o.failOnDanger): // For these, 1 is an answer.
			return problem.New("%v", err)
		case err != nil:
			return o.config.blame(err)
		case o.failOnDanger && len(report.Dangers) > 0:
			return fmt.Errorf("the change has %s", plural(len(report.Dangers), "danger"))
		case o.exitCode && report.Changed:
			return differences{}
		}
		return nil
	}
	return command
}

func (o *diffOptions) check() (problems problem.List) {
	refuse := func(wrong bool, flag, format string, args ...any) {
		if wrong {
			problems.Errorf(problem.Place{File: "--" + flag}, format, args...)
		}
	}
	refuse(o.live && o.flags.Changed("base"), "base", "--live compares with the cluster: give one of the two")
	refuse(o.base == "" && o.flags.Changed("base"), "base", "name a revision, or leave the flag out")
	refuse(!o.live && o.flags.Changed("kube-context"), "kube-context", "only --live looks at a cluster")
	refuse(o.Context < 0, "unified", "must not be negative")
	refuse(o.maxSize < format.LeastSize, "max-size", "must be at least %d", format.LeastSize)
	for _, name := range o.reports {
		refuse(formatOf(name) == "", "report", "%q does not end in .txt, .json, .md or .html", name)
		info, err := os.Stat(filepath.Dir(name))
		refuse(err != nil || !info.IsDir(), "report", "there is no directory %s", filepath.Dir(name))
	}
	return problems
}

func formatOf(file string) string {
	formats := map[string]string{".txt": "text", ".json": "json", ".md": "markdown", ".html": "html"}
	return formats[strings.ToLower(filepath.Ext(file))]
}

func (o *diffOptions) compare(ctx context.Context, console *console, args []string) (*workflow.Difference, error) {
	request := o.build(ctx)
	if err := append(o.check(), request.Problems...).Err(); err != nil {
		return nil, err
	}
	if o.live || o.config.path != "" {
		console.note(o.notice())
	}
	if o.live {
		return request.DiffLive(ctx, o.Comparing)
	}
	base := &workflow.Base{Ref: o.base}
	defer base.Close()
	request, err := request.WithoutDeleted(ctx, base, o.isInFile)
	if err != nil {
		return nil, err
	}
	earlier := func(ctx context.Context) (workflow.Request, error) { return o.buildAt(ctx, args, base) }
	return request.Diff(ctx, base, earlier, o.Comparing)
}

// isInFile reports whether the file of flags names a package.
func (o *diffOptions) isInFile(source string) bool {
	return slices.ContainsFunc(o.config.applied, func(value configValue) bool { return value.text == source })
}

func (o *diffOptions) write(console *console, report *workflow.Difference) error {
	for _, name := range o.reports {
		file, err := os.Create(name)
		if err == nil {
			err = cmp.Or(o.print(file, formatOf(name), report, false), file.Close())
		}
		if err != nil {
			return fmt.Errorf("writing the report: %w", err)
		}
	}
	file, isFile := console.Out.(*os.File)
	color := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == ""
	if console.flags.Changed("color") {
		color = console.color
	}
	return o.print(console.Out, o.output.value, report, color)
}

func (o *diffOptions) print(out io.Writer, as string, report *workflow.Difference, color bool) error {
	switch as {
	case "json":
		return printData(out, as, report)
	case "markdown":
		return format.Markdown(out, report, o.maxSize)
	case "html":
		return format.HTML(out, report)
	}
	return format.Text(out, report, color)
}
