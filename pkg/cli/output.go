package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"
)

// choice is a flag with a few possible values, the first of which is its default.
type choice struct {
	value   string
	allowed []string
}

func addChoice(command *cobra.Command, flags *pflag.FlagSet, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{allowed[0], allowed}
	flags.VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	completions := cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc(name, completions) // the flag exists
	return c
}

func addOutput(command *cobra.Command, formats ...string) *choice {
	return addChoice(command, command.Flags(), "output", "o", "format", formats...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.allowed, c.value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	return nil
}

// printData writes a value as JSON or YAML.
func printData(out io.Writer, format string, value any) error {
	if format == "yaml" {
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printRows writes rows as JSON, as YAML, or as a table whose header has its columns separated by spaces.
func printRows[T any](out io.Writer, format string, rows []T, header string, cells func(T) []string) error {
	if format != "table" {
		return printData(out, format, rows)
	}
	lines := [][]string{strings.Fields(header)}
	for _, row := range rows {
		lines = append(lines, cells(row))
	}
	return printColumns(out, lines)
}

// printColumns aligns the cells of neighbouring lines.
func printColumns(out io.Writer, lines [][]string) error {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 3, ' ', 0)
	escape := strings.NewReplacer("\n", `\n`, "\t", `\t`)
	for _, line := range lines {
		for i, cell := range line {
			line[i] = escape.Replace(cell)
		}
		// Empty cells keep their tabs, since a line that lacks a column ends that column.
		_, _ = fmt.Fprintln(table, strings.Join(line, "\t")) // a Builder cannot fail
	}
	_ = table.Flush()
	_, err := io.WriteString(out, regexp.MustCompile(`(?m) +$`).ReplaceAllString(padded.String(), ""))
	return err
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
