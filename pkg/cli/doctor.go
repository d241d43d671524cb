package cli

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpproxy"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/doctor"
)

func newDoctor() *cobra.Command {
	p := settings.Default()
	var port string
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can hold a platform",
		Long:  "Check the engine, memory, disk, cgroup version, port, inotify limits, DNS and proxy, and give the fix for each. The exit code is 1 if any fails.",
		Args:  cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringVar(&p.Name, "name", p.Name, "the cluster's name")
	flags.StringVar(&p.Host, "host", p.Host, "the platform's host name")
	flags.StringVar(&port, "port", strconv.Itoa(p.Port), "the platform's port")
	flags.BoolVar(&p.PathRouting, "use-path-routing", false, "serve HOST/argocd in place of argocd.HOST")
	output := addOutput(command, "table", "json")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		problems := p.Check()
		if p.Port, err = settings.ParsePort(port); err != nil {
			problems.Errorf(problem.Place{File: "--port"}, "%v", err)
		}
		if err := problems.Err(); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
		defer cancel()
		checks := doctor.Machine{Proc: os.DirFS("/proc"), Lookup: net.DefaultResolver.LookupHost, Proxy: httpproxy.FromEnvironment()}.Examine(ctx, p)
		err = printRows(command.OutOrStdout(), output.value, checks, "CHECK RESULT DETAIL", func(c doctor.Check) []string {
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
	return command
}
