package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// reportFlags say what is shown of a run that has ended.
type reportFlags struct {
	output  *choice
	timings bool
	trace   string
	// told is the last notice of what is remembered, which dev does not repeat at each save.
	told string
}

func addReportFlags(command *cobra.Command) *reportFlags {
	f := &reportFlags{}
	command.Flags().BoolVar(&f.timings, "timings", false, "print where the run's time went")
	command.Flags().StringVar(&f.trace, "trace", "", "write the run's steps to this `file`, for ui.perfetto.dev")
	f.output = addOutput(command, "text", "json")
	return f
}

func (f *reportFlags) check(problems *problem.List) {
	if faults, ok := errors.AsType[problem.List](checkWritable("--trace", f.trace)); ok {
		problems.Add(faults)
	}
}

// print shows how a run ended, and returns its error.
func (f *reportFlags) print(console *console, cluster *clusterFlags, detail slog.Level, o outcome, err error) error {
	if f.trace != "" {
		text, _ := json.Marshal(o.trace()) // It has only strings and whole numbers.
		err = cmp.Or(err, os.WriteFile(f.trace, text, 0o644))
	}
	if f.timings {
		lines := [][]string{{"STEP", "START", "TOOK"}}
		for _, step := range o.Steps {
			lines = append(lines, []string{step.Name, fmt.Sprintf("%5.1fs", step.Start), fmt.Sprintf("%5.1fs", step.Seconds)})
		}
		err = cmp.Or(err, printColumns(console.Err, lines))
	}
	if notice := remembered(o.remembered, cluster); notice != "" && notice != f.told {
		console.note(notice)
		f.told = notice
	}
	for _, notice := range heldBack(o.Applications) {
		console.say("note: %s", notice)
	}
	switch {
	case f.output.value == "json":
		return cmp.Or(err, printData(console.Out, "json", o))
	case err != nil:
		return err
	case detail == inFull:
		return printSummary(console.Out, o, cluster)
	}
	console.say("%s %s after %.1fs", time.Now().Format(time.TimeOnly), tally(o), o.took.Seconds())
	return nil
}

// heldBack returns a notice for each Application whose change is applied and not running.
func heldBack(apps []workflow.Application) (notices []string) {
	for _, app := range apps {
		if workflow.IsHeldBack(app) {
			notices = append(notices, fmt.Sprintf("%s %s is applied, and not all of it is running: %s",
				app.Kind, app.Name, app.Message))
		}
	}
	return notices
}

// tally counts the Applications for which the outcome is true.
func tally(o outcome) string {
	count := 0
	for _, app := range o.Applications {
		if o.Outcome == outcomeApplied && !workflow.IsSkipped(app) || workflow.IsHealthy(app) {
			count++
		}
	}
	return plural(count, "Application") + " " + o.Outcome
}

func printSummary(out io.Writer, o outcome, cluster *clusterFlags) error {
	headline := "The platform is ready."
	if slices.ContainsFunc(o.Applications, workflow.IsUnready) {
		headline = "What this run is about is ready. `" + cluster.commandLine("status") + "` says why the rest is not."
	}
	if o.Outcome == outcomeApplied {
		headline = "Everything is applied. `" + cluster.commandLine("status") + "` shows what is healthy."
	}
	if o.forwardPort != 0 {
		headline += fmt.Sprintf("\nNo port is published. The links work while this runs:\n\n"+
			"  kubectl --context %s -n %s port-forward service/%s %d",
			cluster.Context, core.NamespaceOf(core.Ingress), core.IngressService, o.forwardPort)
	}
	if _, err := fmt.Fprintf(out, "\n%s\n\n", headline); err != nil {
		return err
	}
	var lines [][]string
	for _, link := range o.URLs {
		at := len(lines)
		if link.Name == workflow.FrontDoor {
			at = 0
		}
		lines = slices.Insert(lines, at, []string{"  " + link.Name, link.URL})
	}
	return printColumns(out, append(lines, nil, []string{"Passwords: " + cluster.commandLine("get secrets")}))
}
