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
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// Streams are where a command writes. Both must be set.
type Streams struct {
	// Out gets data, and Err gets progress, notices and errors.
	Out, Err io.Writer
}

// Main runs the command with the process's arguments and streams, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return Run(ctx, os.Args[1:], Streams{Out: os.Stdout, Err: os.Stderr})
}

// Run runs the command that args name, without the program's own name, and returns its exit code.
// The end of ctx interrupts it, as Ctrl-C does.
//
// It turns off the process's log and klog packages, so calls must not overlap. To render packages it may start
// the running executable again, whose main function must then pass its arguments to Run or Main.
func Run(ctx context.Context, args []string, streams Streams) int {
	if render.IsSubprocess(args) {
		return render.RunSubprocess(args)
	}
	// client-go and Helm would write their logs to the process's stderr, over the progress.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	log.SetOutput(io.Discard)

	console := &console{Streams: streams}
	parsed := false
	root := newRoot(console, args)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := checkOneCluster(command.Flags())
		parsed = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.As(err, &differences{}):
		return exitFailed
	case ctx.Err() != nil:
		console.say("interrupted: the same command finishes the job")
		return exitInterrupted
	case !parsed:
		console.say("error: %v\n\nSee `%s --help`.", err, command.CommandPath())
		return exitBadInput
	}
	console.say("error: %v", err)
	if _, badInput := errors.AsType[problem.List](err); badInput {
		return exitBadInput
	}
	return exitFailed
}

func newRoot(console *console, args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "idpbuilder",
		Short: "Turn a machine with Docker into an internal developer platform",
		Long: `Turn a machine with Docker into an internal developer platform.

Every command takes its cluster from --kube-context or --name, or else from the name in idpbuilder.yaml.
That file is looked for in the current directory, and in those above it up to the root of the Git repository.
With no name at all, a command that changes or deletes a platform uses localdev. The others, and load, use the
cluster of the current context, or else localdev, or else the only one.`,
		Example: examples(
			"idpbuilder create",
			"idpbuilder package init shop && idpbuilder dev -p shop",
			"idpbuilder delete"),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for the process's arguments
	root.SetOut(console.Out)
	root.SetErr(console.Err)
	console.addFlags(root)
	root.AddCommand(
		newCreate(console, args), newDev(console, args), newSync(console), newDelete(console),
		newStop(console), newStart(console), newSnapshot(console),
		newStatus(console), newDoctor(console), newOpen(console), newGet(console), newLoad(console),
		newLogs(console), newReset(console),
		newPackage(console), newValidate(console), newTest(console, args), newRender(console), newCache(console),
		newDiff(console, args), newVersion(console), newReference(),
	)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example = examples("source <(idpbuilder completion bash)")
	return root
}

// group makes a command that only holds others, and refuses a name that is none of theirs.
func group(command *cobra.Command, members ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(members...)
	return command
}

// examples indents command lines as cobra indents the rest of the help.
func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

// packagesNeedAFlag refuses arguments, and says how to give what they most likely are.
func packagesNeedAFlag(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes no argument: give a package with -p %[2]q, or the cluster with --name %[2]q",
		command.Name(), args[0])
}
