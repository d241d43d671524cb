package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newReference is for the project's build, and so is hidden.
func newReference() *cobra.Command {
	command := &cobra.Command{
		Use:     "reference FILE",
		Short:   "Write the command reference, as Markdown",
		Example: examples("idpbuilder reference docs/commands.md --check"),
		Args:    cobra.ExactArgs(1),
		Hidden:  true,
	}
	check := command.Flags().Bool("check", false, "write nothing, and fail unless the file is current")
	command.RunE = func(command *cobra.Command, args []string) error {
		text := reference(command.Root())
		if !*check {
			return os.WriteFile(args[0], []byte(text), 0o666)
		}
		written, err := os.ReadFile(args[0])
		if err == nil && strings.ReplaceAll(string(written), "\r\n", "\n") != text {
			return fmt.Errorf("%s is not current: run `go run ./cmd/idpbuilder reference %[1]s`", args[0])
		}
		return err
	}
	return command
}

func reference(root *cobra.Command) string {
	page := &strings.Builder{}
	page.WriteString("# Commands\n\n")
	page.WriteString("<!-- Generated from the help by `go run ./cmd/idpbuilder reference docs/commands.md`. -->\n\n")
	fmt.Fprintf(page, "%s\n\n| Command | What it does |\n|---|---|\n", root.Long)
	commands := commandsBelow(root)
	for _, command := range commands {
		name := strings.TrimPrefix(command.CommandPath(), root.Name()+" ")
		fmt.Fprintf(page, "| [%s](#%s) | %s |\n", name, strings.ReplaceAll(command.CommandPath(), " ", "-"), command.Short)
	}
	fmt.Fprintf(page, "\nEvery command takes these flags:\n\n%s", flagTable(root.PersistentFlags()))

	// Commands with the same flags, such as dev and sync, share one table.
	shownAt := map[string]string{}
	for _, command := range commands {
		about := cmp.Or(strings.TrimSpace(command.Long), command.Short+".")
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n", command.CommandPath(), about)
		if !command.HasSubCommands() {
			fmt.Fprintf(page, "Usage: `%s`\n\n", command.UseLine())
		}
		fmt.Fprintf(page, "```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n"))
		if parent := command.Parent(); parent != root && parent.HasAvailablePersistentFlags() {
			fmt.Fprintf(page, "\nIt takes the flags of `%s`.\n", parent.CommandPath())
		}
		if table := flagTable(command.LocalFlags()); shownAt[table] != "" {
			fmt.Fprintf(page, "\nIt takes the same flags as `%s`.\n", shownAt[table])
		} else if command.HasAvailableLocalFlags() {
			shownAt[table] = command.CommandPath()
			page.WriteString("\n" + table)
		}
	}
	return page.String()
}

// commandsBelow returns the commands that the help lists, each before its own. Cobra's one for each shell is left out.
func commandsBelow(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() && parent.Name() != "completion" {
			commands = slices.Concat(commands, []*cobra.Command{command}, commandsBelow(command))
		}
	}
	return commands
}

func flagTable(flags *pflag.FlagSet) string {
	table := "| Flag | Default | Meaning |\n|---|---|---|\n"
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		argument, usage := pflag.UnquoteUsage(flag)
		spelling := strings.TrimSpace("--" + flag.Name + " " + argument)
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + ", " + spelling
		}
		standard := "`" + flag.DefValue + "`"
		if slices.Contains([]string{"", "false", "[]", "0", "0s"}, flag.DefValue) {
			standard = ""
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", spelling, standard, usage)
	})
	return table
}
