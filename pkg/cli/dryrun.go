package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"
)

func addDryRun(command *cobra.Command) *bool {
	return command.Flags().Bool("dry-run", false, "say what would be added, changed and removed, and change nothing")
}

// dryRun prints what runOnce would do.
func (f *createFlags) dryRun(ctx context.Context, console *console) error {
	pass := f.buildPass(ctx)
	console.note(f.notice())
	display := console.display(slog.LevelInfo)
	pass.Reporter = display
	forecast, err := pass.DryRun(ctx)
	if display.Close(); err != nil {
		return f.config.blame(err)
	}
	if notice := remembered(forecast.Remembered, f.clusterFlags); notice != "" {
		console.note(notice)
	}
	if f.report.output.value == "json" {
		return printData(console.Out, "json", forecast)
	}
	var lines [][]string
	for _, one := range forecast.Changes {
		verb := map[string]string{"added": "add", "changed": "change", "removed": "remove", "moved": "move"}
		lines = append(lines, []string{verb[string(one.Change)], one.Kind, one.Name, one.Detail})
	}
	if err := printColumns(console.Out, lines); err != nil {
		return err
	}
	for _, warning := range forecast.Warnings {
		console.say("warning: %s", warning)
	}
	console.say("A run would make %s. Nothing was changed.", plural(len(lines), "change"))
	return nil
}
