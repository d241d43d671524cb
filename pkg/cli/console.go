package cli

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
)

// console is the streams, with the flags that say how to write to them.
type console struct {
	Streams
	flags    *pflag.FlagSet
	logLevel *choice
	color    bool
}

func (c *console) addFlags(root *cobra.Command) {
	c.flags = root.PersistentFlags()
	c.logLevel = addChoice(root, c.flags, "log-level", "l", "how much to say", "info", "debug", "warn", "error")
	c.flags.BoolVar(&c.color, "color", false, "use colour (default: on a terminal, unless NO_COLOR is set)")
}

func (c *console) level() (level slog.Level) {
	_ = level.UnmarshalText([]byte(c.logLevel.value)) // the flag allows only slog's names
	return level
}

// say writes a line to stderr, whatever the log level.
func (c *console) say(format string, args ...any) {
	_, _ = fmt.Fprintf(c.Err, format+"\n", args...) // there is nowhere else to report a failure
}

func (c *console) note(text string) {
	if c.level() <= slog.LevelInfo {
		c.say("note: %s", text)
	}
}

// report shows what planning has to say, beside its errors.
func (c *console) report(notes []string, problems problem.List) {
	for _, note := range notes {
		c.note(note)
	}
	for _, warning := range problems.Of(problem.Warning) {
		c.say("warning: %s", warning)
	}
}

// display starts to show progress, from the least level up unless the user asks for everything.
func (c *console) display(least slog.Level) *progress.Display {
	file, isFile := c.Err.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	options := progress.Options{Live: terminal, Color: terminal && os.Getenv("NO_COLOR") == "", Level: c.level()}
	if c.flags.Changed("color") {
		options.Color = c.color
	}
	if options.Level != slog.LevelDebug {
		options.Level = max(options.Level, least)
	}
	return progress.NewDisplay(c.Err, options)
}
