package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newDev(global *globalOptions) *cobra.Command {
	o := &createOptions{}
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run create, then deploy each saved change",
		Long: `Run create, then watch the local packages. Each change is checked, pushed and synced, and one line reports it.
With no package named, those are the installed packages whose directories are on this machine.`,
		Example: "  idpbuilder dev -p ./shop",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return o.watch(command, o.withInstalled(command.Context()))
		},
	}
	o.addFlags(command, global)
	return command
}

func newSync(global *globalOptions) *cobra.Command {
	o := &createOptions{}
	command := &cobra.Command{
		Use:   "sync",
		Short: "Deploy the local packages' changes once",
		Long:  "Do one pass of dev on a cluster that exists, and exit.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			o.run.Existing, o.least = true, slog.LevelWarn
			_, err := o.pass(command, o.withInstalled(command.Context()))
			return err
		},
	}
	o.addFlags(command, global)
	return command
}

// withInstalled returns the request, with the cluster's own local packages if it names none.
func (o *createOptions) withInstalled(ctx context.Context) workflow.Request {
	request := o.build(ctx)
	if len(request.Packages) == 0 && !o.run.Prune && !o.run.Recreate {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		// The run itself says what is wrong with the cluster.
		if p, err := locatorOf(request).Open(ctx); err == nil {
			request.Packages = p.LocalSources()
		}
	}
	return request
}

func locatorOf(request workflow.Request) workflow.Locator {
	if request.Context != "" {
		return workflow.Locator{Context: request.Context}
	}
	return workflow.Locator{Name: request.Name}
}

// pass is a run that reports in one line.
func (o *createOptions) pass(command *cobra.Command, request workflow.Request) (outcome, error) {
	if o.output.value == "json" {
		return o.once(command, request)
	}
	began := time.Now()
	result, err := o.execute(command, request)
	if err == nil {
		fmt.Fprintf(os.Stderr, "%s %s %s after %.1fs\n", time.Now().Format(time.TimeOnly),
			plural(len(result.Applications), "Application"), result.Outcome, time.Since(began).Seconds())
	}
	return result, err
}

// watch runs once in full, and then again at each change, until Ctrl-C.
func (o *createOptions) watch(command *cobra.Command, request workflow.Request) error {
	ctx := command.Context()
	watcher, err := workflow.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	o.run.Session, o.run.Watcher = &workflow.Session{}, watcher
	o.run.Connection = &deploy.Connection{}
	defer o.run.Connection.Close()
	result, err := o.once(command, request)
	if result.Outcome == "invalid" || len(result.Applications) == 0 && err != nil || ctx.Err() != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Watching the packages for changes. Ctrl-C ends that, and leaves the cluster running.")
	o.run.Recreate, o.run.Existing, o.least = false, true, slog.LevelWarn
	for {
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "error:", err)
		}
		if waitErr := watcher.Wait(ctx); ctx.Err() != nil {
			return err
		} else if waitErr != nil {
			return waitErr
		}
		_, err = o.pass(command, request)
	}
}
