// Package cli is the idpbuilder command. Its commands parse flags and print.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// Main runs the command with the process's arguments and streams, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	if render.IsHelmCall(os.Args[1:]) {
		if render.Helm(ctx, os.Args[1:], os.Stdout, os.Stderr) != nil {
			return exitFailed
		}
		return 0
	}
	global := &globalOptions{}
	command, err := newRoot(global).ExecuteContextC(ctx)
	_, badInput := errors.AsType[problem.List](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "interrupted: the same command finishes the job")
		return exitInterrupted
	case !global.parsed:
		fmt.Fprintf(os.Stderr, "error: %v\n\nSee `%s --help`.\n", err, command.CommandPath())
		return exitBadInput
	}
	if fmt.Fprintln(os.Stderr, "error:", err); badInput {
		return exitBadInput
	}
	return exitFailed
}

type globalOptions struct {
	logLevel *choice
	color    bool
	// parsed says that cobra has accepted the command line, so an error is not about usage.
	parsed bool
}

func newRoot(global *globalOptions) *cobra.Command {
	root := &cobra.Command{
		Use:           "idpbuilder",
		Short:         "Turn a machine with Docker into an internal developer platform",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := checkOneCluster(command.Flags()); err != nil {
				return err
			}
			global.parsed = true
			// client-go and Helm would write their logs over the progress.
			klog.SetSlogLogger(slog.New(slog.DiscardHandler))
			log.SetOutput(io.Discard)
			return nil
		},
	}
	global.logLevel = addChoice(root, root.PersistentFlags(), "log-level", "l", "how much to say", "info", "debug", "warn", "error")
	root.PersistentFlags().BoolVar(&global.color, "color", false, "use colour (default: on a terminal, unless NO_COLOR is set)")
	root.AddCommand(newCreate(global), newDev(global), newSync(global), newDelete(global), newStatus(), newDoctor(), newLoad(global), newCache(), newOpen(), newGet(), newPackage(global), newValidate(), newRender(), newVersion())
	return root
}

// group returns a command that only holds others, and refuses a name that is none of theirs.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(commands...)
	return command
}

// display starts to show progress on stderr, from the least level up unless the user asks for everything.
func (g *globalOptions) display(command *cobra.Command, least slog.Level) *progress.Display {
	terminal := term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	options := progress.Options{Live: terminal, Color: terminal && os.Getenv("NO_COLOR") == ""}
	if command.Flags().Changed("color") {
		options.Color = g.color
	}
	_ = options.Level.UnmarshalText([]byte(g.logLevel.value)) // the flag allows only slog's names
	if options.Level != slog.LevelDebug {
		options.Level = max(options.Level, least)
	}
	return progress.NewDisplay(os.Stderr, options)
}
