package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func addLocator(flags *pflag.FlagSet, locator *workflow.Locator) {
	flags.StringVar(&locator.Name, "name", "", "the cluster (default: the current context's, or localdev, or the only one)")
	flags.StringVar(&locator.Kubeconfig, "kubeconfig", "", "find the cluster in this `file`, without the container engine")
	addContext(flags, &locator.Context)
}

func newStatus() *cobra.Command {
	var locator workflow.Locator
	var bundle string
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show what is healthy, and why the rest is not",
		Long:    "Show the core, each package and Application, the links, and the cause of anything unhealthy. The exit code is 1 if there is any.",
		Example: "  idpbuilder status --bundle artifacts/idpbuilder",
		Args:    cobra.NoArgs,
	}
	addLocator(command.Flags(), &locator)
	command.Flags().StringVar(&bundle, "bundle", "", "also save logs, events and states, without secrets, in this `directory`")
	output := addOutput(command, "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), 3*readTimeout)
		defer cancel()
		p, err := locator.Open(ctx)
		if err != nil {
			return err
		}
		status, err := p.Status(ctx)
		if err != nil {
			return err
		}
		if output.value == "json" {
			err = printData(command.OutOrStdout(), "json", status)
		} else {
			err = printStatus(command.OutOrStdout(), status)
		}
		if err == nil && bundle != "" {
			err = p.Bundle(ctx, status, bundle)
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
	for _, component := range status.Core {
		lines = append(lines, []string{"core", component.Name, map[bool]string{true: deploy.StateHealthy, false: "not healthy"}[component.Healthy]})
	}
	for _, pkg := range status.Packages {
		before := len(lines)
		for _, app := range status.Applications {
			if app.Package == pkg {
				lines = append(lines, []string{pkg, app.Name, app.State})
			}
		}
		if len(lines) == before {
			lines = append(lines, []string{pkg, "-", "applied"})
		}
	}
	lines = append(lines, nil)
	for _, link := range status.URLs {
		lines = append(lines, []string{link.Name, link.URL})
	}
	for _, diagnosis := range status.Diagnoses {
		lines = append(lines, nil, []string{diagnosis.Name})
		for line := range strings.Lines(diagnosis.Text) {
			lines = append(lines, []string{"  " + strings.TrimSuffix(line, "\n")})
		}
	}
	return printColumns(out, lines)
}

func newOpen() *cobra.Command {
	var locator workflow.Locator
	command := &cobra.Command{Use: "open NAME", Short: "Open one of the platform's links in a browser", Example: "  idpbuilder open argocd", Args: cobra.ExactArgs(1)}
	addLocator(command.Flags(), &locator)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
		defer cancel()
		p, err := locator.Open(ctx)
		if err != nil {
			return err
		}
		url, err := p.Link(ctx, args[0])
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(command.OutOrStdout(), url); err != nil {
			return err
		}
		// A package's link could otherwise start any program that has registered a scheme.
		if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
			return errors.New("only http and https links are opened: open this one yourself")
		}
		if err := browser.OpenURL(url); err != nil {
			return fmt.Errorf("starting a browser: %w", err)
		}
		return nil
	}
	return command
}
