package cli

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpproxy"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/doctor"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newDoctor(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can hold a platform",
		Long: `Check the engine, memory, disk, cgroup version, port, inotify limits, DNS and proxy, and give the fix for each.
The exit code is 1 if any fails.`,
		Example: examples("idpbuilder doctor", "idpbuilder doctor --port 9443 -o json"),
		Args:    cobra.NoArgs,
	}
	cluster := addClusterFlags(command.Flags())
	var address settingsFlags
	address.addAddressFlags(command.Flags())
	output := addOutput(command, "table", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
		defer cancel()
		problems := cluster.readConfig(configKeys()...)
		console.note(cluster.notice())
		wanted := workflow.Settings{Platform: settings.Default()}
		wanted.Platform.Name = cluster.Name
		for _, edit := range address.edits(ctx, command.Flags(), &problems) {
			edit(&wanted)
		}
		if problems.Add(wanted.Platform.Check()); problems.Err() != nil {
			return cluster.config.blame(problems.Err())
		}
		machine := doctor.Machine{
			Proc: os.DirFS("/proc"), Lookup: net.DefaultResolver.LookupHost, Proxy: httpproxy.FromEnvironment(),
		}
		return printChecks(console, output.value, machine.Examine(ctx, wanted.Platform))
	}
	return command
}

func printChecks(console *console, format string, checks []doctor.Check) error {
	err := printRows(console.Out, format, checks, "CHECK RESULT DETAIL", func(c doctor.Check) []string {
		if c.Fix != "" {
			c.Detail += ". Fix: " + c.Fix
		}
		return []string{c.Name, c.Result, c.Detail}
	})
	if err == nil && slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Result == doctor.Failed }) {
		return errors.New("this machine is not ready for a platform")
	}
	return err
}
