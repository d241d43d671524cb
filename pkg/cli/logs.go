package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newLogs(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "logs APP...",
		Short: "Follow the output of an Application's pods and hooks",
		Long: `Print the output of every container of an Application, with the pod's name before each line.
Pods that start later are followed too, until Ctrl-C. APP may also be an ApplicationSet or a package.`,
		Example: examples("idpbuilder logs shop-staging", "idpbuilder logs shop --follow=false --since 10m"),
		Args:    cobra.MinimumNArgs(1),
	}
	cluster, how := addReadingFlags(command.Flags()), newLogPrinter(console)
	command.Flags().BoolVarP(&how.Follow, "follow", "f", true, "go on until Ctrl-C")
	command.Flags().Int64Var(&how.Tail, "tail", 100, "show this `number` of each container's earlier lines, or -1 for all")
	command.Flags().DurationVar(&how.Since, "since", 0, "show no line that is older than this")
	command.RunE = func(command *cobra.Command, names []string) error {
		if how.Since < 0 {
			return problem.New("--since cannot be negative")
		}
		ctx := command.Context()
		limited, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		platform, err := cluster.open(limited, console)
		if err != nil {
			return err
		} else if !how.Follow {
			ctx = limited
		}
		containers, err := platform.Logs(ctx, names, how)
		if err == nil && !how.Follow {
			if err = context.Cause(ctx); containers == 0 {
				console.note("no container of " + strings.Join(names, ", ") + " has started")
			}
		}
		return err
	}
	return command
}

func newLogPrinter(console *console) workflow.Logs {
	return workflow.Logs{
		Follow: true, Tail: 10,
		Warn: func(text string) { console.say("warning: %s", text) },
		Print: func(line workflow.LogLine) {
			// A closed pipe ends the process by itself.
			_, _ = fmt.Fprintf(console.Out, "[%s %s/%s] %s\n", line.Application, line.Pod, line.Container, line.Text)
		},
	}
}
