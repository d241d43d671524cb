package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newOpen(console *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "open [NAME]",
		Short:   "Open the platform's front door, or another of its links, in a browser",
		Example: examples("idpbuilder open", "idpbuilder open argocd"),
		Args:    cobra.MaximumNArgs(1),
	}
	cluster := addReadingFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
		defer cancel()
		platform, err := cluster.open(ctx, console)
		if err != nil {
			return err
		}
		url, err := platform.Link(ctx, append(args, workflow.FrontDoor)[0])
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(console.Out, url); err != nil {
			return err
		}
		// A package's link could otherwise start any program that has registered a scheme.
		if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
			return errors.New("only http and https links are opened: open this one yourself")
		}
		browser.Stdout, browser.Stderr = console.Out, console.Err
		if err := browser.OpenURL(url); err != nil {
			return fmt.Errorf("starting a browser: %w", err)
		}
		return nil
	}
	return command
}
