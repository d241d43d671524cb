package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func newCache(console *console) *cobra.Command {
	var output *choice
	var unused time.Duration
	list := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "Show the cached images, Git repositories and charts",
		Example: examples("idpbuilder cache list"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			rows, err := workflow.ListCache()
			if err != nil {
				return err
			}
			return printCached(console, output.value, rows, "the cache holds")
		},
	}
	prune := &cobra.Command{
		Use:   "prune [WORD...]",
		Short: "Empty the cache, or remove what has one of the words in its name",
		Example: examples(
			"idpbuilder cache prune",
			"idpbuilder cache prune backstage",
			"idpbuilder cache prune --unused-for 168h"),
		RunE: func(command *cobra.Command, words []string) error {
			if unused < 0 {
				return problem.New("--unused-for cannot be less than zero")
			}
			ctx, cancel := context.WithTimeout(command.Context(), 10*time.Minute)
			defer cancel()
			rows, err := workflow.PruneCache(ctx, unused, words)
			if err != nil {
				return err
			}
			return printCached(console, output.value, rows, "freed")
		},
	}
	prune.Flags().DurationVar(&unused, "unused-for", 0, "remove only what has not been used for this long")
	command := group(&cobra.Command{
		Use: "cache", Short: "Show or free what is kept for later clusters", Example: examples("idpbuilder cache list"),
	}, list, prune)
	output = addChoice(command, command.PersistentFlags(), "output", "o", "format", "table", "json", "yaml")
	return command
}

func printCached(console *console, format string, rows []workflow.Cached, summary string) error {
	var total int64
	err := printRows(console.Out, format, rows, "KIND NAME SIZE LAST-USED", func(row workflow.Cached) []string {
		total += row.Bytes
		age := duration.ShortHumanDuration(time.Since(row.Used))
		return []string{row.Kind, row.Name, byteSize(row.Bytes), age + " ago"}
	})
	if err == nil && format == "table" {
		console.say("%s %s", summary, byteSize(total))
	}
	return err
}

func byteSize(bytes int64) string {
	switch size := float64(bytes); {
	case size >= 1e9:
		return fmt.Sprintf("%.1f GB", size/1e9)
	case size >= 1e6:
		return fmt.Sprintf("%.1f MB", size/1e6)
	case size >= 1e3:
		return fmt.Sprintf("%.1f kB", size/1e3)
	}
	return fmt.Sprintf("%d B", bytes)
}
