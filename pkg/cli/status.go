package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newStatus(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what is healthy, and why the rest is not",
		Long: `Show the core, each package and Application, the links, and the cause of anything unhealthy.
The exit code is 1 if there is any. Services, which are Applications that no package has, are shown and do not count.`,
		Example: examples("idpbuilder status", "idpbuilder status --bundle artifacts/idpbuilder"),
		Args:    cobra.NoArgs,
	}
	cluster := addReadingFlags(command.Flags())
	bundle := command.Flags().String("bundle", "",
		"also save logs, events and states, without secrets, in this `directory`")
	output := addOutput(command, "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), 3*readTimeout) // a bundle reads every pod's log
		defer cancel()
		platform, err := cluster.open(ctx, console)
		if err != nil {
			return err
		}
		status, err := platform.Status(ctx)
		if err != nil {
			return err
		}
		for _, warning := range status.Warnings {
			console.say("warning: %s", warning)
		}
		if output.value == "json" {
			err = printData(console.Out, "json", status)
		} else {
			err = printStatus(console.Out, status)
		}
		if err == nil && *bundle != "" {
			err = platform.Bundle(ctx, status, *bundle)
		}
		if err == nil && !status.Healthy {
			return errors.New("the platform is not healthy")
		}
		return err
	}
	return command
}

func printStatus(out io.Writer, status *workflow.Status) error {
	lines := [][]string{{"PACKAGE", "NAME", "STATE"}}
	health := map[bool]string{true: "healthy", false: "not healthy"}
	for _, component := range status.Core {
		lines = append(lines, []string{"core", component.Name, health[component.Healthy]})
	}
	for _, pkg := range status.Packages {
		before := len(lines)
		apps := slices.DeleteFunc(slices.Clone(status.Applications), func(app workflow.Application) bool {
			return app.Package != pkg
		})
		if slices.Contains(status.Repositories, pkg) {
			apps = drawTree(apps)
		}
		for _, app := range apps {
			if workflow.IsHeldBack(app) || workflow.IsSkipped(app) { // which has no diagnosis below
				app.State += ": " + app.Message
			}
			lines = append(lines, []string{pkg, app.Name, app.State})
		}
		if len(lines) == before {
			lines = append(lines, []string{pkg, "-", "applied"})
		}
	}
	for _, app := range status.Services {
		lines = append(lines, []string{"(service)", app.Name, app.State})
	}
	lines = append(lines, nil)
	for _, link := range status.URLs {
		lines = append(lines, []string{link.Name, link.URL})
	}
	for _, diagnosis := range slices.Concat(status.Diagnoses, status.ServiceDiagnoses) {
		lines = append(lines, nil, []string{diagnosis.Name})
		for line := range strings.Lines(diagnosis.Text) {
			lines = append(lines, []string{"  " + strings.TrimSuffix(line, "\n")})
		}
	}
	return printColumns(out, lines)
}

// drawTree puts each Application after its parent, with the branch that leads to it before its name.
func drawTree(apps []workflow.Application) (drawn []workflow.Application) {
	below, names := map[string][]workflow.Application{}, map[string]bool{}
	for _, app := range apps {
		if !names[app.Parent] { // as when that has not been synced yet
			app.Parent = ""
		}
		below[app.Parent], names[app.Kind+"/"+app.Name] = append(below[app.Parent], app), true
	}
	var draw func(parent, indent string)
	draw = func(parent, indent string) {
		children := below[parent]
		delete(below, parent) // Two may have one name.
		for i, app := range children {
			key, branch, trunk := app.Kind+"/"+app.Name, "├─ ", "│  "
			if parent == "" {
				branch, trunk = "", ""
			} else if i == len(children)-1 {
				branch, trunk = "└─ ", "   "
			}
			if app.Name = indent + branch + app.Name; app.Kind == "ApplicationSet" {
				app.Name += " (set)"
			}
			drawn = append(drawn, app)
			draw(key, indent+trunk)
		}
	}
	draw("", "")
	return drawn
}
