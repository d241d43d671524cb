package cli

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newDev(console *console, args []string) *cobra.Command {
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run create, then deploy each saved change",
		Long: `Run create, then watch the local packages, the sources of their images, idpbuilder.yaml,
and the files of --values, --patch and -c. Each change is checked, built, pushed and synced, and one line reports it.
With no package named, it takes the installed packages that came from this machine.`,
		Example: examples("idpbuilder dev -p ./shop"),
		Args:    packagesNeedAFlag,
	}
	flags := addCreateFlags(command)
	flags.pass.OrInstalled = true
	withLogs := command.Flags().Bool("logs", false, "print the output of the packages' pods and hooks, as logs does")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !*withLogs {
			return develop(command, args, console, flags, nil)
		} else if flags.report.output.value == "json" {
			return problem.New("--logs and -o json would both write to stdout: run `idpbuilder logs` beside dev")
		}
		return develop(command, args, console, flags, new(newLogPrinter(console)))
	}
	return command
}

// develop runs dev. args is the whole command line.
func develop(command *cobra.Command, args []string, console *console, flags *createFlags, logs *workflow.Logs) error {
	ctx := command.Context()
	view := &devView{ctx: ctx, command: command, args: args, console: console, flags: flags, detail: inFull}
	dev := workflow.Dev{First: flags.buildPass(ctx), Reload: view.reload, Printer: view, Logs: logs}
	if flags.config.path != "" {
		dev.FlagsFiles = []string{flags.config.path}
	} else if !flags.flags.Changed("config") {
		dev.FlagsFiles = configPlaces()
	}
	// It is printed at any log level, since it is how the watcher knows a log of this process.
	dev.Signature = "note: " + flags.notice()
	console.say("%s", dev.Signature)
	return dev.Execute(ctx)
}

// devView implements workflow.DevPrinter, with the flags as they were last read.
type devView struct {
	ctx     context.Context
	command *cobra.Command
	args    []string
	console *console
	flags   *createFlags
	// detail is inFull until a pass has ended by itself.
	detail slog.Level
	run    runView
}

func (v *devView) Begin() progress.Reporter {
	v.run = beginRun(v.console, v.flags.clusterFlags, v.flags.pass.NoWait, v.detail)
	return v.run
}

func (v *devView) End(result *workflow.Result, err error) error {
	outcome, err := v.run.end(v.ctx, result, err)
	if errors.Is(err, workflow.ErrSuperseded) {
		v.console.note(err.Error())
	}
	return v.flags.report.print(v.console, v.flags.clusterFlags, v.detail, outcome, err)
}

func (v *devView) Idle(err error) {
	if v.detail == inFull {
		v.console.say("Watching the packages for changes. Ctrl-C ends that, and leaves the cluster running.")
		v.detail = inOneLine
	}
	if err != nil {
		v.console.say("error: %v", err)
	}
}

func (v *devView) Retrying(reason string) { v.console.note(reason + ": trying again") }

// reload returns the pass that the flags ask for now, or nil if the file of flags is as it was.
func (v *devView) reload(ctx context.Context) *workflow.Pass {
	old := v.flags
	path := old.config.path
	if path == "" && !old.flags.Changed("config") {
		path = findConfig()
	}
	if data, _ := os.ReadFile(path); bytes.Equal(data, old.config.data) && (data == nil) == (old.config.data == nil) {
		return nil
	}
	// A flag cannot be unset, so the command line is parsed again, into new ones.
	again := &cobra.Command{}
	v.flags = addCreateFlags(again)
	v.flags.pass.OrInstalled = old.pass.OrInstalled
	again.Flags().AddFlagSet(v.command.Flags())
	// Both have been accepted before. Naming the file makes its loss an error, and not a return to the defaults.
	_ = again.Flags().Parse(v.args)
	_ = again.Flags().Set("config", path)

	pass := v.flags.buildPass(ctx)
	if pass.Name != old.Name && pass.Problems.Err() == nil {
		pass.Problems.Errorf(problem.Place{File: path},
			"now means the cluster %s, and dev stays on %s: start it again to change over", pass.Name, old.Name)
	}
	pass.Name, v.flags.Name = old.Name, old.Name
	return pass
}
